// The survey's stencils, on either back end: stars and boxes of one to three axes, with any border.
#include <cb/stencil.cuh>

#include "survey.cuh"

namespace bench {
namespace {

/// A weighted sum of all the neighbours within the radius, or else of those along an axis.
template <int Rank, int Radius, bool IsBox>
struct weighted_neighbours {
  static constexpr int side = 2 * Radius + 1, places = Rank == 1   ? side
                                                       : Rank == 2 ? side * side
                                                                   : side * side * side;

  template <class At>
  __host__ __device__ auto operator()(const At& at) const {
    return add_up(at, std::make_integer_sequence<int, places>{},
                  std::make_integer_sequence<int, Rank>{});
  }

 private:
  __host__ __device__ static constexpr int offset(int place, int axis) {
    for (; axis < Rank - 1; ++axis) place /= side;
    return place % side - Radius;
  }

  template <class At, int... Place, int... Axis>
  __host__ __device__ static auto add_up(const At& at,
                                         std::integer_sequence<int, Place...> /*places*/,
                                         std::integer_sequence<int, Axis...> axes) {
    decltype(at(0 * Axis...)) sum = 0;
    (add<Place>(sum, at, axes), ...);
    return sum;
  }

  template <int Place, class T, class At, int... Axis>
  __host__ __device__ static void add(T& sum, const At& at,
                                      std::integer_sequence<int, Axis...> /*axes*/) {
    if constexpr (IsBox || (int{offset(Place, Axis) != 0} + ...) <= 1)
      sum += T(Place + 1) / (places * places) *
             at(std::integral_constant<int, offset(Place, Axis)>::value...);
  }
};

/// The right answer with no GPU, where `via::naive` would be emulated.
template <class T, int Rank, class Border, class F>
void by_plain_loops(const cb::tensor_view<T, Rank>& x, const Border& border,
                    const cb::tensor_view<T, Rank>& out, const F& f) {
  const auto all_round = cb::detail::with_border(x, {}, border);
  const cb::detail::unravel place(x.shape());
  cb::detail::parallel_for(x.size(), [&](index_t i) {
    const auto centre = place(i);
    out[centre] = f([&](auto... offsets) {
      int axis = 0;
      return all_round[cb::coords<Rank>{centre[axis++] + offsets...}];
    });
  });
}

/// Half the cases have rows of any length, and a quarter lie by columns.
template <class T, int Rank, int Radius, bool IsBox>
void race_stencil(family_races& races, const array<T>& values) {
  const bool is_aligned = races.draw.one_of(2) == 0,
             by_columns = Rank > 1 && races.draw.one_of(4) == 0;
  index_t left = races.draw.between(survey_size<T> / 2.0, survey_size<T>), size = 1;
  cb::coords<Rank> extents{}, strides{};
  for (int from_fastest = 0; from_fastest < Rank; ++from_fastest) {
    const int axis = by_columns ? from_fastest : Rank - 1 - from_fastest;
    const double even = std::pow(double(left), 1.0 / (Rank - from_fastest)),
                 spread = Rank == 2 ? 16 : 3;
    extents[axis] = from_fastest == Rank - 1
                        ? left
                        : races.draw.between(even / spread, even * spread,
                                             from_fastest == 0 && is_aligned ? 16 : 1);
    strides[axis] = size;
    size *= extents[axis];
    left /= extents[axis];
  }
  const auto as_grid = [&](const cb::tensor_view<T, 1>& all) {
    return cb::tensor_view<T, Rank>(all.data(), extents, strides);
  };
  const auto radius = []<int... Axis>(std::integer_sequence<int, Axis...>) {
    return cb::radius<(0 * Axis + Radius)...>;
  }(std::make_integer_sequence<int, Rank>{});
  const weighted_neighbours<Rank, Radius, IsBox> f;

  const auto race_with = [&](const auto& border, const char* name) {
    const array<T> out(size), expected(size);
    if constexpr (cb::on_gpu) {
      cb::stencil(cb::via::naive, as_grid(values.all), radius, border, as_grid(expected.all), f);
    } else {
      by_plain_loops(as_grid(values.all), border, as_grid(expected.all), f);
    }
    heat race = races.start(cb::detail::concatenate(extents, IsBox ? " box " : " star ", Radius,
                                                    " ", name, by_columns ? " by columns" : ""),
                            2.0 * double(size) * sizeof(T));
    race.expect(out.all, expected.all, 1e-5);
    race.add(std::tuple{cb::via::best}, [&](auto via) {
      cb::stencil(via, as_grid(values.all), radius, border, as_grid(out.all), f);
    });
    races.finish_beside_copy(race);
  };
  switch (races.draw.one_of(4)) {
    case 0: return race_with(cb::border::clamp, "clamp");
    case 1: return race_with(cb::border::wrap, "wrap");
    case 2: return race_with(cb::border::reflect, "reflect");
    default: return race_with(cb::border::constant(T{1}), "constant");
  }
}

template <class T>
void race_stencils(family_races& races) {
  const array<T> values(survey_size<T>, random_values<T>{1, 0});
  for (int round = 0; round < (cb::on_gpu ? 5 : 2); ++round) {
    race_stencil<T, 1, 1, true>(races, values);
    race_stencil<T, 1, 2, true>(races, values);
    race_stencil<T, 2, 1, false>(races, values);
    race_stencil<T, 2, 1, true>(races, values);
    race_stencil<T, 2, 2, true>(races, values);
    race_stencil<T, 3, 1, false>(races, values);
    race_stencil<T, 3, 2, false>(races, values);
    race_stencil<T, 3, 1, true>(races, values);
  }
}

}  // namespace

void survey_stencils(const request& s) {
  run_family(s, cb::on_gpu ? "f32-stencils" : "f32-cpu-stencils", race_stencils<float>);
  run_family(s, cb::on_gpu ? "f64-stencils" : "f64-cpu-stencils", race_stencils<double>);
}

}  // namespace bench
