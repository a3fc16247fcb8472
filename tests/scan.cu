#include <cb/memory.cuh>
#include <cb/scan.cuh>

#include "support/scans.cuh"

using namespace testing;
TEST_SUITE_BEGIN("scan");

namespace {

/// Whether `out` holds what a plain loop gives.
template <bool Exclusive = false, class T, class Out, int Rank, class Reducer>
bool holds_scan(const mirrored<T, Rank>& x, const mirrored<Out, Rank>& out,
                const Reducer& reducer) {
  const cb::detail::flat in(x.host);
  const cb::detail::flat results(out.host);
  scan_by_hand<Exclusive>(
      in.size(), reducer, [&](index_t i) { return in[i]; },
      [&](index_t i, const auto& result) { results[i] = convert<Out>(result); });
  return out.matches();
}

template <bool Exclusive = false, class T, class Out, int Rank, class Reducer>
bool holds_scan_along(int axis, const mirrored<T, Rank>& x, const mirrored<Out, Rank>& out,
                      const Reducer& reducer) {
  for_each_point(x.host.shape().with(axis, 1), [&](const auto& at) {
    scan_by_hand<Exclusive>(
        x.host.extent(axis), reducer, [&](index_t i) { return x.host[at.with(axis, i)]; },
        [&](index_t i, const auto& result) { out.host[at.with(axis, i)] = convert<Out>(result); });
  });
  return out.matches();
}

}  // namespace

TEST_CASE("scans keep order, and need no identity") {
  for_each_runnable(cb::scan_strategies, [](auto via) {
    for (const index_t n : {0, 1, 2, 31, 33, 256, 257, 1000, 8192, 9001}) {
      CAPTURE(n);
      dice die(n);
      const mirrored<int> x(layout<1>::random(die, {n}), [&] { return die.roll(0, 9); }),
          out(layout<1>::random(die, {n}));
      cb::scan(via, x.device, out.device, join<2>{});
      REQUIRE(holds_scan(x, out, join<2>{}));
    }
  });
}

TEST_CASE("exclusive sums, in place") {
  for_each_runnable(cb::scan_strategies, [](auto via) {
    for (const index_t n : {1, 70, 16385}) {
      dice die(n);
      const mirrored<int> x(dense(n), [&] { return die.roll(-(1 << 15), 1 << 15); });
      cb::scan(via, x.device, x.device, cb::exclusive(cb::sum));
      REQUIRE(holds_scan<true>(x, x, cb::sum));
    }
  });
}

TEST_CASE("the textbook rungs take any block") {
  for_each_runnable(std::tuple{cb::via::hillis_steele, cb::via::blelloch, cb::via::warp_shuffle},
                    [](auto via) {
                      const mirrored<int> x(dense(1100), [] { return 3; });
                      for (const int threads : {1, 7, 48, 1024}) {
                        const mirrored<int> out(dense(1100));
                        cb::scan(via.threads(threads), x.device, out.device, join<2>{});
                        REQUIRE(holds_scan(x, out, join<2>{}));
                      }
                    });
}

TEST_CASE("look-back climbs its tree, with wide states, whichever block starts first") {
  for_each_runnable(only_best, [](auto via) {
    const index_t n = cb::on_gpu ? 9000001 : 140001;
    dice die(1);
    const mirrored<std::uint8_t> x(dense(n), [&] { return die.roll(0, 255); });
    const mirrored<int> out(dense(n));
    const auto seen = cb::explain([&] { cb::scan(via, x.device, out.device, join<40>{}); });
    CHECK(holds_scan(x, out, join<40>{}));
    if (picks_kernels(via)) CHECK(seen.kernels.back().grid.count() > cb::warp_size);
  });
}

TEST_CASE("bytes add up modulo the output's size, in row-major order") {
  for_each_runnable(only_best, [](auto via) {
    for (int seed = 0; seed < 6; ++seed) {
      dice die(seed);
      const coords<2> shape{die.pick({1, 3, 90}), die.pick({5, 96, 301})};
      const mirrored<std::int8_t, 2> x(layout<2>::random(die, shape),
                                       [&] { return die.roll(-128, 127); });
      const mirrored<std::int8_t, 2> out(layout<2>::random(die, shape));
      cb::scan(via, x.device, out.device, cb::sum);
      REQUIRE(holds_scan(x, out, cb::sum));
    }
  });
}

TEST_CASE("an expression is scanned into a zip, and NaN stays the greatest") {
  for_each_runnable(only_best, [](auto via) {
    const mirrored<float> x{-3, -1, -5, -5, not_a_number, -9};
    mirrored<int> places(dense(6));
    cb::scan(via, -x.device, cb::zip(cb::discard, places.device), cb::argmax);
    CHECK(places.values() == std::vector{0, 0, 2, 2, 4, 4});
  });
}

TEST_CASE("sums of floats repeat their bits") {
  const index_t n = cb::on_gpu ? 30000001 : 50000;
  dice die(2);
  const mirrored<float> x(dense(n), [&] { return die.real(); });
  mirrored<float> out(dense(n));
  cb::scan(kernels_best, x.device, out.device, cb::sum);
  CHECK(out.values().back() ==
        doctest::Approx(std::accumulate(&x.host(0), &x.host(n), 0.0)).epsilon(1e-6));
  for (int run = 0; run < 2; ++run) {
    out.wipe_device();
    cb::scan(kernels_best, x.device, out.device, cb::sum);
    CHECK(out.matches());
  }
}

TEST_CASE("any axis of any layout is scanned in order") {
  for_each_runnable(cb::scan_axis_strategies, [](auto via) {
    for (int seed = 0; seed < (cb::on_gpu ? 200 : 18); ++seed) {
      dice die(seed);
      const coords<3> shape{die.pick({1, 2, 7}), die.pick({0, 1, 3, 34, 150}),
                            die.pick({1, 2, 5, 33, 70})};
      const int axis = seed % 3;
      INFO(shape.text(), ", axis ", axis);
      const bool is_dense = die.one_in(2);
      const auto any_layout = [&] {
        return is_dense ? layout<3>{shape} : layout<3>::random(die, shape);
      };
      const mirrored<int, 3> x(any_layout(), [&] { return die.roll(0, 9); }), out(any_layout());
      cb::scan_axis(via, x.device, axis - 3, out.device, join<2>{});
      REQUIRE(holds_scan_along(axis, x, out, join<2>{}));
    }
  });
}

TEST_CASE("a scan's input may lie across its output") {
  dice die(4);
  const mirrored<int, 3> x(layout<3>{{1, 90, 70}, {0, 1, 90}}, [&] { return die.roll(-99, 99); }),
      out(dense(1, 90, 70));
  for (const int axis : {1, 2}) {
    cb::scan_axis(kernels_best, x.device, axis, out.device, cb::sum);
    CHECK(holds_scan_along<false>(axis, x, out, cb::sum));
  }
}

TEST_CASE("long and short lines are scanned in place") {
  for_each_runnable(only_best, [](auto via) {
    const index_t scale = cb::on_gpu ? 40 : 1;
    for (const auto& [shape, kernel] : {std::pair{coords<3>{2, 18000 * scale, 1}, "scan_lookback"},
                                        {{1, 4500 * scale, 53}, "scan_axis_lookback"},
                                        {{2, 300 * scale, 67}, "scan_axis_lookback"},
                                        {{2, 3, 4101}, "scan_axis_lookback"},
                                        {{1, 9, 5000}, "scan_axis_lookback"},
                                        {{1, 37, 1025}, "scan_axis_lookback"}}) {
      dice die(3);
      const mirrored<int, 3> x(layout<3>{shape}, [&] { return die.roll(-99, 99); });
      const auto seen =
          cb::explain([&] { cb::scan_axis(via, x.device, 1, x.device, cb::exclusive(cb::sum)); });
      REQUIRE(holds_scan_along<true>(1, x, x, cb::sum));
      if (picks_kernels(via)) CHECK(ran(seen, kernel));
    }
  });
}

TEST_CASE("scan_axis takes wide states, and does without scratch") {
  const mirrored<std::uint8_t, 2> x(dense(2300, 3), [] { return 7; });
  mirrored<int, 2> out(dense(2300, 3));
  cb::scan_axis(kernels_best, x.device, 0, out.device, join<40>{});
  CHECK(holds_scan_along(0, x, out, join<40>{}));
  out.wipe_device();
  cb::arena none(0);
  cb::scan_axis(kernels_best.scratch_from(none), x.device, 0, out.device, join<40>{});
  CHECK(out.matches());
  CHECK_THROWS_AS(cb::scan_axis(kernels_best, x.device, 2, out.device, join<40>{}),
                  cb::argument_error);
}

TEST_CASE("bad scans, and those with no scratch, write nothing") {
  const mirrored<int> x(dense(50000));
  const auto part = [&](index_t first, index_t last) {
    return cb::slice(x.device, 0, first, last);
  };
  const auto sum = cb::exclusive(cb::sum);
  CHECK_THROWS_WITH_AS(cb::scan(part(0, 3), part(3, 7), sum), "cb::scan: x is 3 but out is 4",
                       cb::argument_error);
  CHECK_THROWS_AS(cb::scan(part(0, 3), part(1, 4), sum), cb::argument_error);
  cb::arena none(0);
  CHECK_THROWS_AS(cb::scan(kernels_best.scratch_from(none), x.device, x.device, sum),
                  cb::cuda_error);
  CHECK(x.matches());
}

#if CB_CUDA
TEST_CASE("scans run on many streams at once, and replay from a graph") {
  const mirrored<int, 2> x(dense(streams, 3000001), [] { return 1; });
  on_many_streams([&](auto via, index_t row) {
    const auto ones = cb::select(x.device, 0, row);
    const auto sum = cb::exclusive(cb::sum);
    if (row % 2 == 0) cb::scan(via, ones, ones, sum);
    if (row % 2 == 1) cb::scan_axis(via, ones, 0, ones, sum);
  });
  for_each_point(x.host.shape(), [&](const auto& at) {
    x.host[at] = static_cast<int>(at[0] == 0 ? at[1] * (at[1] - 1) / 2 : at[1]);
  });
  CHECK(x.matches());
}
#endif
