#include <cb/matmul.cuh>

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "../support/products.cuh"

using namespace testing;
TEST_SUITE_BEGIN("tensor_cores");

namespace {

/// Each of the tiles and their edges, pairs of blocks and odd ones out, a k in parts, and several
/// tiles for a block.
template <class T, class Out, class Multiply, class... Finish>
void check_shapes(Multiply multiply, Finish... finish) {
  const std::vector<coords<4>> sizes{{1, 2, 4, 3},        {1, 1, 105, 107},   {3, 64, 128, 64},
                                     {1, 129, 257, 200},  {2, 256, 256, 136}, {1, 16, 1000, 520},
                                     {1, 40, 72, 9000},   {150, 72, 40, 32},  {1, 2200, 2056, 24},
                                     {1, 1500, 1530, 16}, {70, 256, 128, 16}};
  for (std::size_t trial = 0; trial < 6 * sizes.size(); ++trial) {
    const coords<4>& size = sizes[trial % sizes.size()];
    if (size.product() > 30000000 && trial >= 2 * sizes.size()) continue;
    dice die(trial);
    const factors<T, Out> f(die, size);
    INFO(f.text());
    multiply(f.a.device, f.b.device, f.c.device);
    REQUIRE(f.holds_product(finish...));
  }
}

}  // namespace

TEST_CASE("bf16, with an epilogue") {
  check_shapes<__nv_bfloat16, __nv_bfloat16>(
      [](auto a, auto b, auto c) { cb::matmul(a, b, c, cb::epilogue(stamp{})); }, stamp{});
}

TEST_CASE("f16 accumulates in float") {
  check_shapes<__half, float>([](auto a, auto b, auto c) {
    if (cb::available(cb::via::tensor_core)) return cb::matmul(cb::via::tensor_core, a, b, c);
    CHECK_THROWS_AS(cb::matmul(cb::via::tensor_core, a, b, c), cb::unsupported_error);
    cb::matmul(cb::via::naive, a, b, c);
  });
}

TEST_CASE("i8, from an expression") {
  check_shapes<std::int8_t, std::int32_t>(
      [](auto a, auto b, auto c) { cb::matmul(cb::map(cb::identity{}, a), b, c); });
}

TEST_CASE("f64") {
  check_shapes<double, double>([](auto a, auto b, auto c) { cb::matmul(a, b, c); });
}

TEST_CASE("the rows beyond the last whole wave of tiles keep their indices" *
          doctest::test_suite("large")) {
  dice die(1);
  const factors<__nv_bfloat16, __nv_bfloat16> f(
      die, {1, 128 * (cb::device_info().multiprocessors / 4 + 1), 1024, 768});
  cb::matmul(f.a.device, f.b.device, f.c.device, cb::epilogue(stamp{}));
  CHECK(f.holds_product(stamp{}));
}
