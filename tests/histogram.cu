#include <cb/histogram.cuh>

#include "support/testing.cuh"

using namespace testing;
TEST_SUITE_BEGIN("histogram");

namespace {

template <class T>
std::vector<int> counts_of(auto via, const mirrored<T>& x, index_t bins, auto lo, auto hi) {
  mirrored<int> counts(dense(bins));
  cb::histogram(via, x.device, counts.device, lo, hi);
  return counts.values();
}

struct exclusive_or {
  __host__ __device__ int operator()(int a, int b) const { return a ^ b; }
};

template <class T, class Op>
void check_scatter(const Op& op) {
  for_each_runnable(cb::scatter_reduce_strategies, [&](auto via) {
    dice die(14);
    for (const auto& [n, k, d] :
         {std::tuple{0, 3, 1}, {1, 1, 1}, {9000, 1, 1}, {5000, 7, 3}, {900, 300, 5}}) {
      const auto any = [&] { return die.roll(0, 99); };
      const mirrored<T, 2> values(layout<2>::random(die, {n, d}), any),
          out(layout<2>::random(die, {k, d}), any);
      const mirrored<int> keys(dense(n), [&, rows = k] { return die.roll(-1, rows); });
      if (is_one_of(via, cb::via::shared_atomic) && sizeof(T) != 4 && sizeof(T) != 8 && n > 0) {
        CHECK_THROWS_AS(cb::scatter_reduce(via, values.device, keys.device, out.device, op),
                        cb::unsupported_error);
        continue;
      }
      cb::scatter_reduce(via, values.device, keys.device, out.device, op);
      for_each_point(values.host.shape(), [&, rows = k](const auto& at) {
        const int key = keys.host(at[0]);
        if (key >= 0 && key < rows)
          out.host(key, at[1]) = convert<T>(op(out.host(key, at[1]), values.host[at]));
      });
      REQUIRE(out.matches());
    }
  });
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
    CHECK(counts_of(via, x, 10, -1, 1) == std::vector{1, 0, 0, 0, 1, 1, 0, 0, 0, 1});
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
        cb::histogram(via, x.device, counts.device, 0, 1);
        std::fill_n(counts.host.data(), bins, 0);
        for (index_t i = 0; i < x.host.size(); ++i)
          ++counts.host(static_cast<index_t>(double{x.host(i)} * double(bins)));
      }
      REQUIRE(counts.matches());
    }
  });
}

TEST_CASE("scatter_reduce combines into rows, and skips keys out of range") {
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
