#include <cb/reduce.cuh>

#include <bit>

#include "support/testing.cuh"

using namespace testing;
TEST_SUITE_BEGIN("reduce");

namespace {

constexpr auto sizes = {1, 2, 31, 33, 256, 257, 4096, 4097, 8191, 16383, 16384, 40001};

constexpr bool keeps_order(auto via) {
  return is_one_of(via, cb::via::best, gpu_best, cb::via::divergent_tree, cb::via::warp_shuffle,
                   cb::via::reproducible);
}

/// A count that proves where it came from: `check` is 7 times it in every real value.
struct tally {
  int count, check, strays;
};

struct add_tallies {
  __host__ __device__ tally operator()(const tally& a, const tally& b) const {
    const auto stray = [](const tally& t) { return t.count > 0 && t.check == 7 * t.count ? 0 : 1; };
    return {a.count + b.count, a.check + b.check, a.strays + b.strays + stray(a) + stray(b)};
  }
};

/// The grouping that `via::reproducible` promises.
float tree_sum(const float* x, index_t n) {
  if (n == 1) return x[0];
  const auto left = static_cast<index_t>(std::bit_floor(static_cast<std::uint64_t>(n - 1)));
  return tree_sum(x, left) + tree_sum(x + left, n - left);
}

}  // namespace

TEST_CASE("sum is right at every size and in any layout") {
  for_each_runnable(cb::reduce_strategies, [](auto via) {
    dice die(5);
    const auto check = [&](const layout<2>& where) {
      CAPTURE(where.shape.text());
      const mirrored<std::int16_t, 2> x(where, [&] { return die.roll(-30000, 32000); });
      std::int64_t expected = 0;
      for_each_point(where.shape, [&](const auto& at) { expected += x.host[at]; });
      REQUIRE(cb::sum(via, x.device) == expected);
    };
    check(dense(3, 0));
    for (const index_t n : sizes) check(dense(1, n));
    for (int trial = 0; trial < 12; ++trial)
      check(layout<2>::random(die, {die.roll(1, 70), die.pick({1, 7, 64, 136})}));
  });
}

TEST_CASE("max finds a NaN first, last, or on a tile's edge") {
  for_each_runnable(cb::reduce_strategies, [](auto via) {
    dice die(6);
    mirrored<float> x(dense(4100), [&] { return -1 - die.real(); }), out(dense(1));
    cb::reduce_into(via, x.device, out.device, cb::max);
    out.host(0) = *std::max_element(x.host.data(), x.host.data() + 4100);
    CHECK(out.matches());
    for (const index_t place : {0, 255, 256, 4095, 4096, 4099}) {
      const float was = std::exchange(x.host(place), not_a_number);
      x.upload();
      CHECK(std::isnan(cb::max(via, x.device)));
      x.host(place) = was;
    }
    CHECK_THROWS_AS(cb::max(via, cb::slice(x.device, 0, 0, 0)), cb::argument_error);
  });
}

TEST_CASE("an operator that doesn't commute is kept in order, or refused") {
  dice die(7);
  const mirrored<affine> maps(dense(100003), [&] { return affine::random(die); });
  const affine first = affine::random(die);
  for_each_runnable(cb::reduce_strategies, [&](auto via) {
    for (const index_t n : {1, 100, 2049, 100003}) {
      const auto some = cb::slice(maps.device, 0, n % 2 == 0 ? 1 : 0, n);
      if (keeps_order(via)) {
        CHECK(cb::reduce(via, some, first, compose{}) ==
              std::accumulate(&maps.host(n - some.size()), &maps.host(n), first, compose{}));
      } else {
        CHECK_THROWS_AS(cb::reduce(via, some, first, compose{}), cb::unsupported_error);
      }
    }
  });
}

TEST_CASE("an operator never sees padding, and init counts once") {
  const mirrored<tally> ones(dense(8193), [] { return tally{1, 7, 0}; });
  for_each_runnable(cb::reduce_strategies, [&](auto via) {
    if (is_one_of(via, cb::via::system_atomic)) return;  // it takes states of 4 or 8 bytes
    for (const int n : {1, 33, 257, 1025, 4097, 8193}) {
      const tally total = cb::reduce(via, cb::slice(ones.device, 0, 0, n), tally{5, 35, 0},
                                     cb::commutative(add_tallies{}));
      CHECK(total.count == n + 5);
      CHECK(total.strays == 0);
    }
  });
}

TEST_CASE("the textbook rungs work at any block size") {
  const mirrored<std::int16_t, 2> ones(dense(1, 5000), [] { return 1; });
  for_each_runnable(std::tuple{cb::via::atomic, cb::via::system_atomic, cb::via::divergent_tree,
                               cb::via::shared_tree, cb::via::warp_shuffle},
                    [&](auto via) {
                      for (const int threads : {1, 7, 48, 1024})
                        CHECK(cb::sum(via.threads(threads), ones.device) == 5000);
                    });
}

TEST_CASE("reproducible sums have the same bits on every back end, at any alignment") {
  for (const index_t n : {1, 3, 1000, 4097, 70001, 1000003}) {
    for (const index_t offset : {0, 1}) {
      dice die(8);
      const mirrored<float> x({{n}, {1}, offset}, [&] { return die.real() - 0.25F; });
      const float sum = cb::sum(cb::via::reproducible, x.device);
      CHECK(sum == tree_sum(x.host.data(), n));
      if (!cb::on_gpu) CHECK(cb::sum(x.device) == sum);
      if (n == 1000003) CHECK(std::bit_cast<std::uint32_t>(sum) == 0x4873db68U);
    }
  }
}
