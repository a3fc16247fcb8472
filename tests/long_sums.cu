// A running float total stalls at 2^24, and drifts long before. These sums are too long for a build
// with sanitizers, so they are a program of their own.
#include <cb/matmul.cuh>
#include <cb/memory.cuh>
#include <cb/reduce.cuh>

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

#if CB_CUDA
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
