#include <cb/reduce.cuh>

#include "support/scans.cuh"

using namespace testing;
TEST_SUITE_BEGIN("reduce_axis");

namespace {

/// Short and long rows, few huge ones, and narrow and wide columns.
std::vector<coords<2>> matrices() {
  return {{1, 1},    {700, 2},  {300, 3},   {70, 4},   {50, 33},  {9, 128},  {9, 129},  {5, 260},
          {3, 1500}, {2, 9001}, {1, 40000}, {5000, 1}, {3000, 5}, {131, 64}, {64, 8200}};
}

template <class Out, class T, int Rank, class Reducer>
bool reduces(auto via, const mirrored<T, Rank>& x, int axis, const layout<Rank>& where,
             const Reducer& reducer) {
  const mirrored<Out, Rank> out(where);
  cb::reduce_axis(via, x.device, axis, out.device, reducer);
  for_each_point(where.shape, [&](const auto& at) {
    auto state = reducer.lift(x.host[at], 0);
    for (index_t i = 1; i < x.host.extent(axis); ++i)
      state = reducer.combine(state, reducer.lift(x.host[at.with(axis, i)], i));
    out.host[at] = convert<Out>(reducer.finish(state));
  });
  return out.matches();
}

/// `matrices()` is to reach every kernel that `best` picks from.
void check_every_kernel_ran(const cb::explanation& seen) {
  CHECK(ran(seen, "reduce_short_axis"));
  CHECK(ran(seen, "reduce_boxes"));
  CHECK(ran_in_slices(seen, "reduce_rows_by_groups"));
  CHECK(ran_in_slices(seen, "reduce_columns"));
}

/// Reduces two of four axes, `first` before `second`.
template <class Reducer>
cb::explanation check_two_axes(auto via, const layout<4>& where, int first, int second,
                               const Reducer& reducer) {
  INFO(where.shape.text(), " with strides ", where.strides.text(), ", axes ", first, " and ",
       second);
  dice die(1);
  const mirrored<int, 4> x(where, [&] { return die.roll(0, 99); });
  const mirrored<int, 4> out(layout<4>::random(die, where.shape.with(first, 1).with(second, 1)));
  auto seen = cb::explain(
      [&] { cb::reduce_axis(via, x.device, {second - 4, first}, out.device, reducer); });
  const index_t inner = where.shape[second];
  for_each_point(out.host.shape(), [&](const auto& at) {
    scan_by_hand(
        where.shape[first] * inner, reducer,
        [&](index_t i) { return x.host[at.with(first, i / inner).with(second, i % inner)]; },
        [&](index_t /*i*/, auto so_far) { out.host[at] = static_cast<int>(so_far); });
  });
  REQUIRE(out.matches());
  return seen;
}

}  // namespace

TEST_CASE("sums along any axis, in any layout") {
  for_each_runnable(cb::reduce_axis_strategies, [](auto via) {
    dice die(11);
    const auto check = [&](const layout<3>& where, int axis) {
      INFO(where.shape.text(), " with strides ", where.strides.text(), ", axis ", axis);
      const mirrored<float, 3> x(where, [&] { return die.roll(-99, 99); });
      REQUIRE(
          reduces<float>(via, x, axis, layout<3>::random(die, where.shape.with(axis, 1)), cb::sum));
    };
    const cb::explanation seen = cb::explain([&] {
      for (const auto& shape : matrices())
        for (const int axis : {1, 2}) check(dense(1, shape[0], shape[1]), axis);
    });
    if (picks_kernels(via)) check_every_kernel_ran(seen);
    for (int trial = 0; trial < 24; ++trial)
      check(layout<3>::random(die,
                              {die.roll(1, 5), die.pick({1, 4, 7, 40}), die.pick({2, 9, 16, 150})}),
            trial % 3);
  });
}

TEST_CASE("order is kept along an axis") {
  for_each_runnable(std::tuple{cb::via::warp_shuffle, cb::via::best}, [](auto via) {
    dice die(12);
    const cb::explanation seen = cb::explain([&] {
      for (const auto& shape : matrices()) {
        const mirrored<affine, 2> x({shape}, [&] { return affine::random(die); });
        for (const int axis : {0, 1}) {
          INFO(shape.text(), ", axis ", axis);
          REQUIRE(reduces<affine>(via, x, axis, {shape.with(axis, 1)},
                                  cb::fold(affine{3, 4}, compose{})));
        }
      }
    });
    if (picks_kernels(via)) check_every_kernel_ran(seen);
  });
}

TEST_CASE("argmax counts along the axis, which may be dropped") {
  for_each_runnable(std::tuple{cb::via::cub, cb::via::best}, [](auto via) {
    dice die(13);
    for (const auto& shape : matrices()) {
      const mirrored<std::int16_t, 2> x({shape}, [&] { return die.roll(0, 300); });
      for (const int axis : {0, 1}) {
        const mirrored<int> places(dense(shape[1 - axis]));
        cb::reduce_axis(via, x.device, axis - 2, cb::zip(cb::discard, places.device), cb::argmax);
        const auto rows = axis == 1 ? x.host : cb::transposed(x.host);
        for (index_t r = 0; r < rows.extent(0); ++r) {
          places.host(r) = 0;
          for (int i = 0; i < rows.extent(1); ++i)
            if (rows(r, i) > rows(r, places.host(r))) places.host(r) = i;
        }
        REQUIRE(places.matches());
      }
    }
    const mirrored<std::int16_t, 2> no_rows(dense(0, 1)), empty_rows(dense(3, 0));
    const mirrored<int> none(dense(0)), three(dense(3));
    cb::reduce_axis(via, no_rows.device, 1, cb::zip(cb::discard, none.device), cb::argmax);
    CHECK_THROWS_AS(
        cb::reduce_axis(via, empty_rows.device, 1, cb::zip(cb::discard, three.device), cb::argmax),
        cb::argument_error);
    CHECK((none.matches() && three.matches()));
  });
}

TEST_CASE("short aligned rows go in patches, or to as few lanes as one, and keep their order") {
  for (const index_t vectors : {1, 2, 3, 5, 6, 9, 16, 25, 30, 32}) {
    INFO(vectors, " vectors");
    dice die(vectors);
    const index_t rows = cb::on_gpu ? 3000001 / vectors : 1100 / vectors;
    const mirrored<std::uint8_t, 2> bytes(dense(rows, 16 * vectors),
                                          [&] { return die.roll(0, 255); });
    const mirrored<affine, 2> maps(dense(rows, 16 / sizeof(affine) * vectors),
                                   [&] { return affine::random(die); });
    const auto seen = cb::explain([&] {
      CHECK(reduces<int>(kernels_best, bytes, 1, dense(rows, 1), cb::sum));
      CHECK(reduces<affine>(kernels_best, maps, 1, dense(rows, 1),
                            cb::fold(affine{1, 0}, compose{})));
    });
    const bool fill_lanes = vectors != 5 && vectors != 9 && vectors != 25;
    CHECK(ran(seen, fill_lanes ? "reduce_short_rows" : "reduce_rows_by_groups"));
  }
}

TEST_CASE("large states go down single columns, and their slices meet in one block") {
  for (const index_t width : {32, 600}) {
    dice die(width);
    const index_t rows = cb::on_gpu ? 100003 : width == 32 ? 9000 : 90;
    const mirrored<int, 2> x(dense(rows, width), [&] { return die.roll(0, 99); });
    const auto seen =
        cb::explain([&] { CHECK(reduces<double>(kernels_best, x, 0, dense(1, width), cb::mean)); });
    CHECK(ran(seen, "reduce_columns"));
    if (cb::on_gpu && width == 32) CHECK(ran(seen, "reduce_rows_by_groups"));
  }
}

TEST_CASE("several axes reduce as one, with a row-major index, and in order") {
  for_each_runnable(std::tuple{cb::via::naive, cb::via::best}, [](auto via) {
    for (int seed = 0; seed < (cb::on_gpu ? 200 : 16); ++seed) {
      dice die(seed);
      const auto first = static_cast<int>(die.roll(0, 2)),
                 second = static_cast<int>(die.roll(first + 1, 3));
      const auto shape =
          coords<4>{die.roll(1, 3), die.roll(1, 3), die.roll(1, 3), die.roll(1, 3)}.with(
              die.one_in(2) ? first : second, die.pick({2, 70, 300}));
      const auto where = die.one_in(2) ? layout<4>{shape} : layout<4>::random(die, shape);
      check_two_axes(via, where, first, second, join<1>{});
      check_two_axes(via, where, first, second, cb::sum);
    }
  });
}

TEST_CASE("where results are many and short, each has one thread") {
  const coords<4> shape{20, 3, 15, 3};
  dice die(1);
  for (const layout<4>& where : {layout<4>{shape}, layout<4>::random(die, shape)})
    CHECK(ran(cb::explain([&] { check_two_axes(kernels_best, where, 1, 3, join<1>{}); }),
              "reduce_few"));
}

TEST_CASE("rows that are gathered are read along their length") {
  constexpr index_t width = 603;
  const mirrored<int, 2> table(dense(5, width), [i = 0]() mutable { return i++; });
  const mirrored<int, 2> rows(dense(3, 2), [i = 0]() mutable { return i++ * 3 % 5; }),
      sums(dense(3, width));
  const auto seen = cb::explain([&] {
    cb::reduce_axis(kernels_best, cb::take(table.device, 0, rows.device), 1, sums.device, cb::sum);
  });
  CHECK(ran(seen, "reduce_columns"));
  for_each_point(sums.host.shape(), [&](const auto& at) {
    sums.host[at] = table.host(rows.host(at[0], 0), at[1]) + table.host(rows.host(at[0], 1), at[1]);
  });
  CHECK(sums.matches());
}

TEST_CASE("each channel has its mean and variance, with the channels second or last") {
  for (const int channel_axis : {1, 3}) {
    const auto shape =
        coords<4>{cb::on_gpu ? 3000 : 400, 1, 300, 1}.with(channel_axis, cb::on_gpu ? 17 : 2);
    const index_t channels = shape[channel_axis];
    mirrored<float, 4> x({shape});
    for_each_point(shape,
                   [&](const auto& at) { x.host[at] = float(at[channel_axis] + at[0] % 2 * 4); });
    x.upload();
    mirrored<float> means(dense(channels)), variances(dense(channels));
    cb::reduce_axis(kernels_best, x.device, {0, 2, 4 - channel_axis},
                    cb::zip(means.device, variances.device), cb::together(cb::mean, cb::variance));
    for (index_t c = 0; c < channels; ++c) {
      CHECK(means.values()[c] == doctest::Approx(c + 2));
      CHECK(variances.values()[c] == doctest::Approx(4));
    }
  }
}

TEST_CASE("several axes take little scratch, may be dropped, and are checked") {
  for (const layout<4>& where : {dense(400, 3, 2, 5), dense(2, 30, 2, 50)})
    for (const auto& kernel : check_two_axes(kernels_best, where, 0, 2, cb::sum).kernels)
      CHECK(kernel.scratch_bytes * 8 <= where.shape.product() * sizeof(int));

  const mirrored<int, 4> x(dense(1, 2, 2, 3), [i = 0]() mutable { return i++; });
  mirrored<int, 2> out(dense(1, 2));
  cb::reduce_axis(cb::via::naive, x.device, {1, 3}, out.device, cb::sum);
  CHECK(out.values() == std::vector{24, 42});
  cb::reduce_axis(cb::via::naive, cb::slice(x.device, 3, 0, 0), {1, 3}, out.device, cb::sum);
  CHECK(out.values() == std::vector{0, 0});
  cb::reduce_axis(cb::via::naive, x.device, {0, 1, 2, 3}, cb::view(out.device, 1), cb::sum);
  CHECK(out.values() == std::vector{66, 0});
  CHECK_THROWS_WITH_AS(cb::reduce_axis(cb::via::naive, x.device, {1, -3}, out.device, cb::sum),
                       "cb::reduce_axis: axis 1 is named twice", cb::argument_error);
  CHECK_THROWS_AS(cb::reduce_axis(cb::via::naive, x.device, {1, 2}, out.device, cb::sum),
                  cb::argument_error);
  CHECK_THROWS_AS(
      cb::reduce_axis(cb::via::naive, x.device, {1, 3}, cb::transposed(out.device), cb::sum),
      cb::argument_error);
}

TEST_CASE("empty rows sum to zero, and bad shapes are refused") {
  const mirrored<float, 3> empty(dense(1, 3, 0)), x(dense(1, 3, 2));
  mirrored<float, 3> out(dense(1, 3, 1));
  CHECK_THROWS_AS(cb::reduce_axis(x.device, 1, out.device, cb::sum), cb::argument_error);
  CHECK_THROWS_AS(cb::reduce_axis(x.device, 3, out.device, cb::sum), cb::argument_error);
  CHECK_THROWS_AS(cb::reduce_axis(x.device, 2, cb::slice(x.device, 2, 0, 1), cb::sum),
                  cb::argument_error);
  CHECK(out.matches());
  cb::reduce_axis(empty.device, 2, out.device, cb::sum);
  CHECK(out.values() == std::vector<float>{0, 0, 0});
  cb::reduce_axis(cb::via::naive, cb::iota(5), 0, cb::view(out.device, 1), cb::mean);
  CHECK(out.values()[0] == 2);
}
