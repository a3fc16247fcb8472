// A running float total stalls at 2^24, and drifts long before. These sums are too long for a build
// with sanitizers, so they are a program of their own.
#include <cb/histogram.cuh>
#include <cb/matmul.cuh>
#include <cb/memory.cuh>
#include <cb/normalize.cuh>
#include <cb/reduce.cuh>
#include <cb/scan.cuh>
#include <cb/segments.cuh>

#include "support/products.cuh"

using namespace testing;
TEST_SUITE_BEGIN("long_sums");

namespace {

/// The last element of an (m x k)(k x n) product, where every term is `term`.
float repeated_sum(auto via, float term, index_t m, index_t n, index_t k) {
  const mirrored<float> a{term}, b{1};
  mirrored<float, 2> c(dense(m, n));
  cb::matmul(via, cb::strided(a.device, {m, k}, {0, 0}), cb::strided(b.device, {k, n}, {0, 0}),
             c.device);
  return c.values().back();
}

// After 2^20 tenths, a running total is out by 1%.
auto tenths(index_t count) { return doctest::Approx(0.1 * double(count)).epsilon(1e-3); }

}  // namespace

TEST_CASE("products") {
  CHECK(repeated_sum(cb::via::best, 1, 1, 1, 30000000) == 3e7F);
  constexpr index_t k = 1 << 20;
  CHECK(repeated_sum(cb::via::best, 0.1F, 2, 3, k) == tenths(k));
  cb::arena empty(0);
  CHECK(repeated_sum(gpu_best.scratch_from(empty), 0.1F, 2, 3, k) == tenths(k));
}

TEST_CASE("a k that must be cut into slices keeps the epilogue's indices") {
  dice die(1);
  const operands<float> f(die, {2, 3, 5, 70000});
  const auto seen = cb::explain(
      [&] { cb::matmul(gpu_best, f.a.device, f.b.device, f.c.device, cb::epilogue(stamp{})); });
  CHECK(ran(seen, "split_k_reduce"));
  CHECK(f.holds_product(stamp{}));
}

TEST_CASE("sums down columns, so many that they fill the device") {
  const index_t rows = 1 << 22, columns = cb::on_gpu ? 1 << 20 : 16;
  const mirrored<float> row(dense(columns), [] { return 0.1F; });
  mirrored<float> sums(dense(columns));
  cb::reduce_axis(cb::strided(row.device, {rows, columns}, {0, 1}), 0, sums.device, cb::sum);
  CHECK(sums.values().back() == tenths(rows));
}

TEST_CASE("a scatter of two million tenths to one key of many") {
  constexpr index_t n = 2000000 + 200000;  // more than are grouped at once
  const mirrored<float> tenth{0.1F};
  const mirrored<int> key{7};
  const auto values = cb::strided(tenth.device, {n}, {0});
  const auto keys = cb::strided(key.device, {n}, {0});
  for (const index_t rows : {index_t{10}, index_t{20000}, n}) {
    mirrored<float> out(dense(rows));
    const auto result_of = [&](auto reducer) {
      cb::scatter_reduce(values, keys, out.device, reducer);
      return out.values()[7];
    };
    CHECK(result_of(cb::sum) == doctest::Approx(0.1 * n).epsilon(2e-6));
    CHECK(result_of(cb::mean) == doctest::Approx(0.1).scale(0).epsilon(2e-6));
    CHECK(result_of(cb::fold(0.0F, cb::plus{})) == doctest::Approx(0.1 * n).epsilon(2e-6));
  }
}

TEST_CASE("with no scratch, a long sum is as exact as with it, or is refused") {
  constexpr index_t n = 1 << 20;
  const mirrored<float> x(dense(n), [] { return 0.1F; });
  const mirrored<int> offsets{0, n};
  mirrored<float> out(dense(n));
  cb::arena empty(0);
  const auto via = kernels_best.scratch_from(empty);
  const auto exactly = [](double right) { return doctest::Approx(right).epsilon(1e-5); };

  cb::reduce_segments(via, x.device, offsets.device, cb::view(out.device, 1), cb::sum);
  CHECK(out.values().front() == exactly(0.1 * n));
  cb::scan_segments(via, x.device, offsets.device, out.device, cb::sum);
  CHECK(out.values().back() == exactly(0.1 * n));
  cb::reduce_by_key(via, x.device, x.device, cb::discard, out.device, cb::sum);
  CHECK(out.values().front() == exactly(0.1 * n));
  cb::scan_axis(via, x.device, 0, out.device, cb::exclusive(cb::sum));
  CHECK(out.values().back() == exactly(0.1 * (n - 1)));
  cb::rms_norm(via, x.device, 1.0F, out.device, 0);
  CHECK(out.values().back() == exactly(1));

  const auto tall = cb::strided(x.device, {n, 1024}, {0, 1});
  CHECK_THROWS_AS(cb::reduce_axis(via, tall, 0, cb::view(out.device, 1024), cb::sum),
                  cb::cuda_error);
  CHECK_THROWS_AS(cb::sum(via, tall), cb::cuda_error);
}

#if CB_CUDA
TEST_CASE("a histogram's count must fit its type") {
  const mirrored<std::uint8_t> samples{0, 1};
  const auto many = cb::strided(samples.device, {2, index_t{3} << 30}, {1, 0});
  mirrored<unsigned> roomy(dense(2));
  cb::histogram(many, roomy.device, 0, 2);
  CHECK(roomy.values() == std::vector(2, 3U << 30));
  const mirrored<int> narrow(dense(2));
  CHECK_THROWS_WITH_AS(cb::histogram(many, narrow.device, 0, 2), doctest::Contains("doesn't fit"),
                       cb::argument_error);
}

TEST_CASE("products with so many tiles that they fill the device, in bounded scratch") {
  constexpr index_t k = (1 << 20) + 8;  // past split precision
  const mirrored<float> tenth{0.1F};
  const mirrored<float> row(dense(1500), [next = 0]() mutable { return next++; });
  mirrored<float, 2> c(dense(1600, 1500), [] { return 1e5F; });
  cb::arena arena(48 << 20);
  cb::gemm(cb::via::register_tiled.scratch_from(arena), 1,
           cb::strided(tenth.device, {1600, k}, {0, 0}), cb::strided(row.device, {k, 1500}, {0, 1}),
           1, c.device);
  c.download();
  double worst = 0;
  for_each_point(c.host.shape(), [&](const auto& at) {
    worst = cb::maximum{}(worst, std::abs(c.host[at] / (1e5 + 0.1 * double(k * at[1])) - 1));
  });
  CHECK(worst < 2e-3);
}
#endif
