#include <cb/histogram.cuh>

#include "support/testing.cuh"

#if __has_include(<cuda_fp16.h>)
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#endif

using namespace testing;
TEST_SUITE_BEGIN("histogram");

namespace {

template <class T>
std::vector<int> counts_of(auto via, const mirrored<T>& x, index_t bins, auto lo, auto hi) {
  mirrored<int> counts(dense(bins));
  cb::histogram(via, x.device, counts.device, lo, hi);
  return counts.values();
}

template <class T, class Op>
void check_scatter(const Op& op) {
  for_each_runnable(cb::scatter_reduce_strategies, [&](auto via) {
    dice die(14);
    for (const auto& [n, k, d] : {std::tuple{0, 3, 1},
                                  {1, 1, 1},
                                  {9000, 1, 1},
                                  {5000, 7, 3},
                                  {900, 300, 5},
                                  {3000, 150, 1},
                                  {700, 40, 67}}) {
      const auto any = [&] { return die.roll(0, 99); };
      const mirrored<T, 2> values(layout<2>::random(die, {n, d}), any),
          out(layout<2>::random(die, {k, d}), any);
      const mirrored<int> keys(dense(n), [&, rows = k] { return die.roll(-1, rows - 1); });
      if (is_one_of(via, cb::via::shared_atomic) && sizeof(T) != 4 && sizeof(T) != 8 && n > 0) {
        CHECK_THROWS_AS(cb::scatter_reduce(via, values.device, keys.device, out.device, op),
                        cb::unsupported_error);
        continue;
      }
      const auto seen =
          cb::explain([&] { cb::scatter_reduce(via, values.device, keys.device, out.device, op); });
      if (picks_kernels(via) && std::floating_point<T> && n >= 16 * k)
        CHECK(ran(seen, "scatter_replicated"));
      for_each_point(values.host.shape(), [&](const auto& at) {
        if (const int key = keys.host(at[0]); key >= 0)
          out.host(key, at[1]) = convert<T>(op(out.host(key, at[1]), values.host[at]));
      });
      REQUIRE(out.matches());
    }
  });
}

/// What `out` holds after all the values have gone to its first element.
template <class T, class Values>
std::vector<T> scattered(auto via, const Values& values, mirrored<T> out, auto op) {
  const mirrored<int> key{0};
  cb::scatter_reduce(via, values, cb::strided(key.device, {values.size()}, {0}), out.device, op);
  return out.values();
}

}  // namespace

TEST_CASE("integers are binned exactly") {
  for_each_runnable(cb::histogram_strategies, [](auto via) {
    CHECK(counts_of(via, mirrored<int>{1, 5, 6, 1, 3, 0, 11, 500}, 7, 0, 12) ==
          std::vector{3, 1, 1, 1, 0, 0, 1});
    CHECK(counts_of(via, mirrored<int>{INT32_MIN, -1, 0, INT32_MAX}, 2, INT64_MIN, INT64_MAX) ==
          std::vector{2, 2});
    CHECK(counts_of(via, mirrored<int>(dense(0)), 2, 0, 1) == std::vector{0, 0});
  });
  for_each_runnable(only_best, [](auto via) {
    int next = 0;
    CHECK(counts_of(via, mirrored<std::uint8_t>(dense(256 * 300), [&] { return next++; }), 256, 0,
                    256) == std::vector(256, 300));
  });
}

TEST_CASE("floats at the edges land where they should") {
  for_each_runnable(cb::histogram_strategies, [](auto via) {
    const mirrored<float> x{std::nextafter(1.0F, 0.0F),
                            1,
                            -1,
                            std::nextafter(-1.0F, -2.0F),
                            not_a_number,
                            infinity,
                            0,
                            -1e-9F};
    CHECK(counts_of(via, x, 10, -1, 1) == std::vector{1, 0, 0, 0, 1, 1, 0, 0, 0, 2});
    CHECK(counts_of(via, mirrored<float>{49, std::nextafter(49.0F, 0.0F)}, 2, 0, 98) ==
          std::vector{1, 1});
    CHECK_THROWS_AS(counts_of(via, x, 10, 1, 1), cb::argument_error);
    CHECK_THROWS_AS(counts_of(via, x, 10, 0.0F, infinity), cb::argument_error);
  });
}

TEST_CASE("random samples, in few bins or more than shared memory holds") {
  for_each_runnable(cb::histogram_strategies, [](auto via) {
    for (const index_t bins : {1, 100, 8192, 100000}) {
      dice die(bins);
      const mirrored<float> x({{50001}, {1}, bins % 3}, [&] { return die.real(); });
      const mirrored<int> counts(dense(bins));
      if (bins == 100000 && is_one_of(via, cb::via::shared_atomic, cb::via::cub)) {
        CHECK_THROWS_AS(cb::histogram(via, x.device, counts.device, 0, 1), cb::unsupported_error);
      } else {
        const auto seen = cb::explain([&] { cb::histogram(via, x.device, counts.device, 0, 1); });
        if (picks_kernels(via))
          CHECK(ran(seen, bins == 100000 ? "histogram_atomic" : "histogram_shared_atomic"));
        std::fill_n(counts.host.data(), bins, 0);
        for (index_t i = 0; i < x.host.size(); ++i)
          ++counts.host(static_cast<index_t>(double{x.host(i)} * double(bins)));
      }
      REQUIRE(counts.matches());
    }
  });
}

TEST_CASE("bytes are counted by value, and then binned") {
  for_each_runnable(only_best, [](auto via) {
    dice die(8);
    for (const index_t offset : {0, 3}) {
      const mirrored<std::int8_t> x({{40001}, {1}, offset}, [&] { return die.roll(-128, 127); });
      std::vector<int> right(20);
      for (index_t i = 0; i < x.host.size(); ++i)
        if (x.host(i) >= -100 && x.host(i) < 40) ++right[(x.host(i) + 100) / 7];
      const auto seen = cb::explain([&] { CHECK(counts_of(via, x, 20, -100, 40) == right); });
      if (picks_kernels(via)) CHECK(ran(seen, "histogram_of_bytes"));
    }
  });
}

TEST_CASE("many samples are counted in parts, if one block has no room for the bins") {
  for_each_runnable(only_best, [](auto via) {
    const auto bins = static_cast<index_t>(cb::device_info().shared_bytes_per_block / 4 + 1) | 1;
    const mirrored<int> x(dense(bins + 2), [next = -1]() mutable { return next++; }),
        counts(dense(bins));
    const auto seen = cb::explain([&] {
      cb::histogram(via, cb::strided(x.device, {64, bins + 2}, {0, 1}), counts.device, 0, bins);
    });
    if (picks_kernels(via)) CHECK(ran(seen, "histogram_shared_atomic"));
    std::fill_n(counts.host.data(), bins, 64);
    CHECK(counts.matches());
  });
}

TEST_CASE("many samples in very many bins are combined before they meet the output") {
  for_each_runnable(only_best, [](auto via) {
    constexpr int bins = 600000;
    dice die(9);
    const mirrored<int, 2> x(layout<2>::random(die, {7, 10001}), [&] {
      return die.roll(0, 1) == 0 ? die.roll(-1, 3) : die.roll(0, bins + 999);
    });
    const mirrored<std::int64_t> counts(layout<1>{{bins}, {2}, 1});
    const auto seen = cb::explain([&] { cb::histogram(via, x.device, counts.device, 0, bins); });
    if (picks_kernels(via)) CHECK(ran(seen, "scatter_aggregated"));
    for (int bin = 0; bin < bins; ++bin) counts.host(bin) = 0;
    for_each_point(x.host.shape(), [&](const auto& at) {
      if (x.host[at] >= 0 && x.host[at] < bins) ++counts.host(x.host[at]);
    });
    CHECK(counts.matches());
  });
}

#if __has_include(<cuda_fp16.h>)
TEST_CASE_TEMPLATE("each 16-bit float lands where it would as a double", T, __half, __nv_bfloat16) {
  std::uint16_t bits = 0;
  const mirrored<T> x(dense(1 << 16), [&] { return std::bit_cast<T>(bits++); });
  const mirrored<double> wide(dense(1 << 16), [&] { return float(x.host(bits++)); });
  for_each_runnable(only_best, [&](auto via) {
    for (const auto& [lo, hi, bins] : {std::tuple{0.0, 1.0, 100},
                                       {-3.0, 4.0, 7 * 1024},
                                       {1000.0, 1007.0, 98},
                                       {-0x1p-120, 0x1p-119, 3},
                                       {0.0, 0x1p-130, 4},
                                       {-0x1p126, 0x1p127, 6},
                                       {0.1, 0.7, 30}}) {
      INFO(bins, " bins from ", lo, " to ", hi);
      CHECK(counts_of(via, x, bins, lo, hi) == counts_of(via, wide, bins, lo, hi));
    }
  });
}
#endif

TEST_CASE("scatter_reduce combines into rows, and skips the key -1") {
  check_scatter<float>(cb::plus{});
  check_scatter<double>(cb::maximum{});
  check_scatter<int>(cb::commutative(exclusive_or{}));
  check_scatter<std::uint8_t>(cb::plus{});
  check_scatter<record<3>>(cb::plus{});
}

TEST_CASE("scatter_reduce checks its operator and shapes") {
  const mirrored<int> values{1, 2, 3}, keys{0, 1, 0};
  mirrored<int> out{10, 20};
  CHECK_THROWS_AS(cb::scatter_reduce(values.device, keys.device, out.device, exclusive_or{}),
                  cb::unsupported_error);
  CHECK_THROWS_AS(
      cb::scatter_reduce(values.device, cb::slice(keys.device, 0, 0, 2), out.device, cb::plus{}),
      cb::argument_error);
  CHECK_THROWS_AS(cb::scatter_reduce(values.device, keys.device, keys.device, cb::plus{}),
                  cb::argument_error);
  cb::scatter_reduce(values.device, keys.device, out.device, cb::plus{});
  CHECK(out.values() == std::vector{14, 22});
}

TEST_CASE("an edge that a double holds is exact, to the last bit on either side") {
  const auto check_edge = [](auto via, double lo, double hi, index_t bins, double edge, int bin) {
    INFO(bins, " bins on [", lo, ", ", hi, "), edge ", edge);
    std::vector<int> right(bins);
    right[bin - 1] = 1;
    right[bin] = 2;
    const mirrored<double> x{std::nextafter(edge, lo), edge, std::nextafter(edge, hi)};
    CHECK(counts_of(via, x, bins, lo, hi) == right);
  };
  for_each_runnable(cb::histogram_strategies, [&](auto via) {
    check_edge(via, 0, 1, 2, 0.5, 1);
    check_edge(via, 0, 1, 98, 0.5, 49);
    check_edge(via, -1, 1, 10, 0, 5);
    check_edge(via, -1, 1, 10, -0.0, 5);
    CHECK(counts_of(via, mirrored<double>{-0.0}, 1, 0, 1) == std::vector{1});
    check_edge(via, -0.1, 0.2, 21, 0, 7);
    check_edge(via, 0, 0.7, 98, 0.35, 49);
    check_edge(via, -0.7, 0, 28, -0.175, 21);
    check_edge(via, -8e307, 8e307, 1000, 0, 500);
    dice die(3);
    for (int trial = 0; trial < 50; ++trial) {
      // Every `between` bins there is an edge at a whole number.
      const index_t lo = die.roll(-1000, 1000), step = die.roll(1, 99), between = die.roll(1, 30),
                    edge = die.roll(1, 6);
      check_edge(via, double(lo), double(lo + 7 * step), 7 * between, double(lo + edge * step),
                 static_cast<int>(edge * between));
    }
    for (const auto& [lo, hi] : {std::pair{0.1, 0.7}, {-2.0, 5.0}}) {
      const mirrored<double> ends{lo,
                                  std::nextafter(hi, lo),
                                  std::nextafter(lo, -9.0),
                                  hi,
                                  -1e300,
                                  1e300,
                                  -0x1p60,
                                  0x1p53,
                                  NAN,
                                  -NAN,
                                  -HUGE_VAL};
      CHECK(counts_of(via, ends, 3, lo, hi) == std::vector{1, 0, 2});
    }
  });
  constexpr std::int64_t half = std::int64_t{1} << 61;
  CHECK(counts_of(cb::via::best, mirrored<std::int64_t>{half - 1, half}, 2, 0.0, 0x1p62) ==
        std::vector{1, 1});
}

TEST_CASE("scatter_reduce converts once, after the operator") {
  const mirrored<float> halves{0.5F, 0.5F, 8, 0.25F};
  const mirrored<std::int64_t> wide{259, -1};
  for_each_runnable(cb::scatter_reduce_strategies, [&](auto via) {
    CHECK(scattered<std::int64_t>(via, halves.device, {10, INT64_MAX}, cb::multiplies{}) ==
          std::vector<std::int64_t>{5, INT64_MAX});
  });
  CHECK(scattered<int>(cb::via::best, cb::slice(halves.device, 0, 0, 1), {10},
                       cb::multiplies{})[0] == 5);
  CHECK(scattered<std::uint8_t>(cb::via::best, wide.device, {10}, cb::maximum{})[0] == 3);
  CHECK(scattered<std::uint8_t>(cb::via::best, cb::slice(wide.device, 0, 1, 2), {10},
                                cb::maximum{})[0] == 10);
}

#if __has_include(<cuda_fp16.h>)
TEST_CASE("a scatter of 16-bit floats doesn't stall") {
  const mirrored<__half> ones(dense(3000), [] { return 1.0F; });
  for_each_runnable(cb::scatter_reduce_strategies, [&](auto via) {
    CHECK(float(scattered<__half>(via, ones.device, {__half(0.0F)}, cb::plus{})[0]) == 3000);
  });
}
#endif

TEST_CASE("a long scatter of floats doesn't stall, and leaves other keys alone") {
  const mirrored<float> one{1};
  const mirrored<int> key{0};
  for_each_runnable(only_best, [&](auto via) {
    const index_t n = cb::emulated(via) ? 200000 : cb::on_gpu ? 30000000 : 1000000;
    for (const index_t bins : {2, 100000}) {  // in shared memory, and too many for it
      const mirrored<float> out(dense(bins),
                                [next = 0]() mutable { return next++ == 0 ? 0x1p24F : -1e-42F; });
      cb::scatter_reduce(via, cb::strided(one.device, {n}, {0}), cb::strided(key.device, {n}, {0}),
                         out.device, cb::plus{});
      out.host(0) += float(n);
      CHECK(out.matches());
    }
  });
}

TEST_CASE("with a reducer, a scatter overwrites, and a key with no values is as an empty segment") {
  const mirrored<float> values{3, -1, 8, 8, not_a_number, 5, 100};
  const mirrored<int> keys{0, 2, 0, 0, 3, 3, -1};
  for_each_runnable(cb::scatter_reduce_strategies, [&](auto via) {
    mirrored<float> out{9, 9, 9};
    cb::scatter_reduce(via, cb::view(values.device, 4), cb::view(keys.device, 4), out.device,
                       cb::sum);
    CHECK(out.values() == std::vector<float>{19, 0, -1});
    cb::scatter_reduce(via, cb::slice(values.device, 0, 0, 2), cb::slice(keys.device, 0, 1, 3),
                       out.device, cb::max);
    CHECK(out.values() == std::vector<float>{-1, 0, 3});
  });
  mirrored<int> places{-1, -1, -1, -1};
  cb::scatter_reduce(values.device, keys.device, cb::zip(cb::discard, places.device), cb::argmax);
  CHECK(places.values() == std::vector{2, -1, 1, 4});
  mirrored<int> means{9, 9, 9, 9};
  cb::scatter_reduce(cb::iota(7) * 6, keys.device, means.device, cb::mean);
  CHECK(means.values() == std::vector{10, 0, 6, 27});
}

TEST_CASE("many rows go to few keys, by a reducer with a large state") {
  for_each_runnable(only_best, [](auto via) {
    const index_t n = cb::on_gpu ? 3000000 : 3000;
    dice die(5);
    const mirrored<float, 2> values(dense(n, 2), [&] { return die.roll(0, 1 << 20); });
    const mirrored<int> keys(dense(n), [&] { return die.roll(-1, 2); });
    const mirrored<int, 2> places(dense(3, 2), [] { return -1; });
    cb::scatter_reduce(via, values.device, keys.device, cb::zip(cb::discard, places.device),
                       cb::argmax);
    for_each_point(values.host.shape(), [&](const auto& at) {
      if (keys.host(at[0]) == -1) return;
      int& place = places.host(keys.host(at[0]), at[1]);
      if (place < 0 || values.host[at] > values.host(place, at[1])) place = static_cast<int>(at[0]);
    });
    CHECK(places.matches());
  });
}
