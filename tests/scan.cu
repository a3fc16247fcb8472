#include <cb/memory.cuh>
#include <cb/scan.cuh>

#include <optional>

#include "support/testing.cuh"

using namespace testing;
TEST_SUITE_BEGIN("scan");

namespace {

/// A stretch of indices. It has no identity, and joining any but neighbours, left one first, spoils
/// it.
template <int Words>
struct stretch {
  index_t first, last;
  record<Words> total;
};

template <int Words>
struct join {
  template <class T>
  __host__ __device__ stretch<Words> lift(T x, index_t index) const {
    return {index, index, record<Words>(x)};
  }
  __host__ __device__ static stretch<Words> combine(const stretch<Words>& a,
                                                    const stretch<Words>& b) {
    return {a.last + 1 == b.first && b.first >= 0 ? a.first : -1, b.last, a.total + b.total};
  }
  __host__ __device__ static int finish(const stretch<Words>& all) {
    return all.first == 0 ? static_cast<int>(all.last + all.total.words[Words - 1]) : -1;
  }
};

/// Whether `out` holds what a plain loop gives.
template <bool Exclusive = false, class T, class Out, int Rank, class Reducer>
bool holds_scan(const mirrored<T, Rank>& x, const mirrored<Out, Rank>& out,
                const Reducer& reducer) {
  std::optional<cb::reducer_state_t<Reducer, T>> total;
  index_t index = 0;
  for_each_point(x.host.shape(), [&](const auto& at) {
    const auto next = reducer.lift(x.host[at], index++);
    if constexpr (Exclusive)
      out.host[at] = convert<Out>(total ? reducer.finish(*total) : reducer.template empty<T>());
    total.emplace(total ? reducer.combine(*total, next) : next);
    if constexpr (!Exclusive) out.host[at] = convert<Out>(reducer.finish(*total));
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
    const index_t n = cb::on_gpu ? 9000001 : picks_kernels(via) ? 18000 : 140001;
    dice die(1);
    const mirrored<std::uint8_t> x(dense(n), [&] { return die.roll(0, 255); });
    const mirrored<int> out(dense(n));
    const auto seen = cb::explain([&] { cb::scan(via, x.device, out.device, join<40>{}); });
    CHECK(holds_scan(x, out, join<40>{}));
    if (picks_kernels(via)) CHECK(seen.kernels.back().grid.count() > 2 * cb::warp_size);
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
  constexpr index_t n = 3000001, streams = 6;
  const mirrored<int, 2> x(dense(streams, n), [] { return 1; });
  const auto count_up = [&](const cb::stream& on, index_t row) {
    const auto ones = cb::select(x.device, 0, row);
    cb::scan(cb::on(on), ones, ones, cb::exclusive(cb::sum));
  };
  const std::array<cb::stream, streams> all;
  for (index_t row = 1; row < streams; ++row) count_up(all[row], row);
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t replay = nullptr;
  REQUIRE(cudaStreamBeginCapture(all[0], cudaStreamCaptureModeGlobal) == cudaSuccess);
  count_up(all[0], 0);
  REQUIRE(cudaStreamEndCapture(all[0], &graph) == cudaSuccess);
  REQUIRE(cudaGraphInstantiate(&replay, graph) == cudaSuccess);
  for (int run = 0; run < 2; ++run) REQUIRE(cudaGraphLaunch(replay, all[0]) == cudaSuccess);
  for (const cb::stream& stream : all) stream.synchronize();
  cudaGraphExecDestroy(replay);
  cudaGraphDestroy(graph);
  for_each_point(x.host.shape(), [&](const auto& at) {
    x.host[at] = static_cast<int>(at[0] == 0 ? at[1] * (at[1] - 1) / 2 : at[1]);
  });
  CHECK(x.matches());
}
#endif
