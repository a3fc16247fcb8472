// Ragged products on tensor cores. With no GPU, the emulator runs them as each generation.
#if __has_include(<cuda_bf16.h>)
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

#include "support/ragged_products.cuh"

using namespace testing;
TEST_SUITE_BEGIN("ragged_tiles");

namespace {

/// Calls `test(die)` for a few seeds, as each generation that takes T.
template <class T, class Test>
void for_each_seed(index_t count, const Test& test) {
  for_each_architecture([&] {
    if (!has_tensor_cores_for<T>()) return;
    const index_t first = from_environment("CB_SEED", 0);
    for (index_t seed = first;
         seed < first + from_environment("CB_TRIALS", cb::on_gpu ? 20 * count : count); ++seed) {
      INFO("to repeat this, set CB_SEED=", seed, " CB_TRIALS=1");
      trial die(seed);
      test(die);
    }
  });
}

template <class T, class Out, class B = T>
void check_any_shapes(index_t count) {
  for_each_seed<T>(count, [](trial& t) {
    const ragged_operands<T, Out, B> p(t, any_lengths(t, 300), t.extent(cb::on_gpu ? 700 : 140),
                                       t.extent(cb::on_gpu ? 300 : 70));
    cb::matmul_segments(cb::via::tensor_core, p.a.device, p.offsets.device, p.b.device, p.c.device);
    CHECK(p.holds());
  });
}

/// So many groups and columns that the larger tile is chosen, even on a GPU.
template <class Out>
ragged_operands<__half, Out> large_operands(dice& die) {
  const index_t groups = 2 * cb::device_info().multiprocessors / 3 + 1;
  std::vector<index_t> lengths(static_cast<std::size_t>(groups));
  for (index_t& length : lengths) length = die.roll(66, 130);
  lengths.front() = cb::on_gpu ? 5000 : 300;
  return {die, lengths, 392, 8, /*is_dense=*/true};
}

}  // namespace

TEST_CASE("groups of any lengths and layouts are right") {
  check_any_shapes<__half, __half>(6);
  check_any_shapes<std::int8_t, int>(2);
  check_any_shapes<double, double>(2);
#if CB_CUDA
  check_any_shapes<__nv_bfloat16, float>(2);
  check_any_shapes<__nv_bfloat16, __nv_bfloat16, std::int8_t>(2);
  check_any_shapes<__nv_fp8_e4m3, __nv_bfloat16, __nv_fp8_e5m2>(2);
#endif
}

TEST_CASE("on Hopper, blocks share a long group's rows, and store only its own") {
  for_each_seed<__half>(1, [](trial& t) {
    if (cb::detail::tensor_generation() != cb::detail::generation::hopper) return;
    const auto p = large_operands<__half>(t);
    const auto seen = cb::explain([&] {
      cb::matmul_segments(cb::via::tensor_core, p.a.device, p.offsets.device, p.b.device,
                          p.c.device);
    });
    CHECK(p.holds());
    CHECK(seen.kernels.back().tile.ends_with("x128x64"));

    const auto with_epilogue = cb::explain([&] {
      cb::matmul_segments(cb::via::tensor_core, p.a.device, p.offsets.device, p.b.device,
                          p.c.device, cb::epilogue(cb::plus{}, p.c.device));
    });
    CHECK(p.holds([&](double sum, index_t /*g*/, index_t i, index_t j) {
      return sum + convert<double>(p.c.host(i, j));
    }));
    CHECK(with_epilogue.kernels.back().tile == "128x256x64");
  });
}

TEST_CASE("an epilogue's operands may lie in any way") {
  for_each_seed<__half>(4, [](trial& t) {
    const ragged_operands<__half> p(t, any_lengths(t, 200), t.extent(140), t.extent(70));
    const auto bias = t.input<__half>(p.c.host.shape());
    cb::matmul_segments(cb::via::tensor_core, p.a.device, p.offsets.device, p.b.device, p.c.device,
                        cb::epilogue(cb::plus{}, bias.device));
    CHECK(p.holds([&](double sum, index_t /*g*/, index_t i, index_t j) {
      return sum + convert<double>(bias.host(i, j));
    }));
  });
}

TEST_SUITE_END();
#endif
