#include <cuda_bf16.h>

#include "../support/epilogues.cuh"

using namespace testing;
TEST_SUITE_BEGIN("tensor_epilogues");

namespace {

/// Calls `check(product, run)` with products that are ragged at both edges, and have several tiles
/// for a block or slices for a tile.
template <class T, class Out, class Check>
void check_plans(const Check& check) {
  for (const coords<4>& size :
       {coords<4>{1, 328, 424, 80}, {45, 136, 168, 16}, {2, 40, 72, 1040}}) {
    for (int kind = 0; kind < 3; ++kind) {
      dice die(size.product() + kind);
      const bool untidy = kind == 2;
      fused_product<T, Out> p(die, untidy ? size.with(1, size[1] - 5).with(2, size[2] - 3) : size,
                              untidy, /*by_columns=*/kind == 1);
      if (kind == 0) p.f.b.read_by_columns();  // which has the most widths of tile
      check(p, [&](const auto& multiply, const auto& finish) {
        check_every_plan(p.f, multiply, finish);
      });
    }
  }
}

}  // namespace

TEST_CASE("each kind of epilogue, by each plan") {
  check_plans<__nv_bfloat16, __nv_bfloat16>(
      [](auto& p, const auto& run) { p.check_all(cb::via::best, run); });
}

TEST_CASE("operands of floats, by each plan") {
  check_plans<__nv_bfloat16, float>(
      [](auto& p, const auto& run) { p.check_operands(cb::via::best, run); });
}

TEST_CASE("operands of split precision") {
  for_each_runnable(std::tuple{cb::via::split_precision}, [](auto via) {
    check_plans<float, float>([&](auto& p, const auto& run) { p.check_operands(via, run); });
  });
}

TEST_CASE("gemm's operand follows several batch axes") {
  using T = __nv_bfloat16;
  const mirrored<T, 4> a(dense(2, 3, 72, 32), [] { return 1; });
  const mirrored<T, 2> b(dense(32, 80), [] { return 1; });
  const mirrored<T, 4> c(dense(2, 72, 3, 80), [e = 0]() mutable { return e++ % 101; });
  cb::gemm(2.0F, a.device, b.device, 1.0F, cb::permuted(c.device, {0, 2, 1, 3}));
  for_each_point(c.host.shape(), [&](const auto& at) { c.host[at] = T(64 + float(c.host[at])); });
  CHECK(c.matches());
}
