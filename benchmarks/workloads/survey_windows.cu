// The survey's reductions of windows: pooling, and the passes of a separable filter.
#include <cb/reduce.cuh>

#include "survey.cuh"

namespace bench {
namespace {

/// (images, rows, columns, channels), with channels last in memory, or else first.
struct images {
  cb::coords<4> extents;
  bool is_planar;

  template <class T>
  cb::tensor_view<T, 4> in(const cb::tensor_view<T, 1>& all) const {
    const auto [count, rows, columns, channels] = extents.values;
    return is_planar ? cb::permuted(cb::view(all, count, channels, rows, columns), {0, 2, 3, 1})
                     : cb::view(all, count, rows, columns, channels);
  }

  std::string text() const { return extents.text() + (is_planar ? " planar" : ""); }
};

/// A network's feature maps, or else pictures of one or three colours. There are about so many
/// `elements`.
images draw_images(shape_source& draw, bool are_pictures, index_t elements) {
  const index_t step = draw.one_of(2) == 0 ? (are_pictures ? 16 : 14) : 1;
  const index_t rows = are_pictures ? draw.between(256, 2048, step) : draw.between(14, 112, step),
                columns = are_pictures ? draw.between(256, 4096, step) : rows,
                channels = are_pictures ? 1 + 2 * draw.one_of(2) : draw.between(32, 512, 32);
  return {{elements / (rows * columns * channels), rows, columns, channels}, draw.one_of(2) == 0};
}

template <class T>
void race_pooling(family_races& races, const array<T>& values, int number) {
  constexpr int sizes[] = {2, 3, 3, 5}, steps[] = {2, 2, 1, 1};
  const int size = sizes[number % 4], step = steps[number % 4];
  const images x = draw_images(races.draw, races.draw.one_of(3) == 0, survey_size<T>);
  const int margin = (size - 1) / 2;
  const auto padded =
      cb::padded(cb::padded(x.in(values.all), 1, margin, margin, cb::border::constant(0)), 2,
                 margin, margin, cb::border::constant(0));
  const auto windows = cb::windows(cb::windows(padded, 1, size, step), 2, size, step);
  const images y{x.extents.with(1, windows.extent(1)).with(2, windows.extent(2)), x.is_planar};
  const auto race =
      [&, title = cb::detail::concatenate(x.text(), " ", size, " by ", step)](const auto& reducer) {
        races.beside_copy<T>(title + " " + reducer.name,
                             double(x.extents.product() + y.extents.product()) * sizeof(T),
                             y.extents.product(), cb::via::naive, [&](auto via, const auto& out) {
                               cb::reduce_axis(via, windows, {4, 5}, y.in(out), reducer);
                             });
      };
  races.draw.one_of(2) == 0 ? race(cb::max) : race(cb::mean);
}

/// Down the columns, or along the rows. Binomial weights make each sum of bytes exact.
template <class T>
void race_filter(family_races& races, const array<T>& values, int number) {
  const int axis = 1 + number % 2, radius = 1 + races.draw.one_of(3);
  std::vector<float> binomial{1};
  for (int pass = 0; pass < 2 * radius; ++pass) {
    binomial.push_back(0);
    std::adjacent_difference(binomial.begin(), binomial.end(), binomial.begin(), std::plus{});
    for (float& weight : binomial) weight /= 2;
  }
  const array<float> weights(binomial);
  const images x = draw_images(races.draw, true, survey_size<T>);
  const decltype(cb::border::clamp) borders[] = {cb::border::clamp, cb::border::wrap,
                                                 cb::border::reflect};
  const auto border = borders[races.draw.one_of(3)];
  const auto windows =
      cb::windows(cb::padded(x.in(values.all), axis, radius, radius, border), axis, 2 * radius + 1);
  races.beside_copy<T>(cb::detail::concatenate(x.text(), " ", 2 * radius + 1, " taps along ", axis),
                       2.0 * double(x.extents.product()) * sizeof(T), x.extents.product(),
                       cb::via::naive, [&](auto via, const auto& out) {
                         cb::reduce_axis(via, windows * weights.all, -1, x.in(out), cb::sum);
                       });
}

template <class T>
void race_windows(family_races& races) {
  const array<T> values(survey_size<T>, random_values<T>{1, 0});
  races.tolerance = std::same_as<T, float> ? 1e-5 : std::integral<T> ? 0 : 1e-2;
  for (int number = 0; number < 24; ++number) race_pooling(races, values, number);
  for (int number = 0; number < 16; ++number) race_filter(races, values, number);
}

}  // namespace

void survey_windows(const request& s) {
  run_family(s, "f32-windows", race_windows<float>);
  run_family(s, "bf16-windows", race_windows<__nv_bfloat16>);
  run_family(s, "u8-windows", race_windows<std::uint8_t>);
}

}  // namespace bench
