#include <cb/kernel.cuh>
#include <cb/matmul.cuh>
#include <cb/memory.cuh>

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <future>

#include "../support/products.cuh"

using namespace testing;
TEST_SUITE_BEGIN("tensor_cores");

namespace {

using cb::detail::generation;

/// Each plan of this build's kernel, with each layout of the operands, and ragged at its edges.
template <class T, class Out, class Multiply, class... Finish>
void check_tiles(Multiply multiply, Finish... finish) {
  std::set<std::string> words;
  for (const coords<4>& size :
       {coords<4>{1, 328, 2000, 144}, {1, 2000, 200, 80}, {3, 24, 72, 1040}}) {
    for (int layouts = 0; layouts < 4; ++layouts) {
      operands<T, Out> f(size);
      if (layouts % 2 != 0) f.a.read_by_columns();
      if (layouts / 2 != 0) f.b.read_by_columns();
      words.merge(check_every_plan(f, multiply, finish...));
    }
    dice die(size.product());
    operands<T, Out> untidy(die, {size[0], size[1] / 2 + 1, size[2] / 2 + 1, size[3] - 3});
    check_every_plan(untidy, multiply, finish...);
  }
  if (cb::detail::tensor_generation() == generation::hopper && sizeof(T) < 8) {
    check_that_all_ran(words, {"matmul_hopper", "128x256", "128x224", "128x64", "64x128", "64x32",
                               "swapped", "down", "across", "split-K"});
    if (sizeof...(Finish) == 0) check_that_all_ran(words, {"128x208", "64x16"});
  } else if (has_tensor_cores_for<T>()) {
    check_that_all_ran(words, {"matmul_ampere", sizeof(T) < 8 ? "128x128" : "32x32", "64x128",
                               "64x64", "split-K"});
  }
}

/// Those, then many shapes in random layouts: odd tiles out of a cluster, and several tiles for a
/// block.
template <class T, class Out, class Multiply, class... Finish>
void check_shapes(Multiply multiply, Finish... finish) {
  check_tiles<T, Out>(multiply, finish...);
  const std::vector<coords<4>> sizes{{1, 2, 4, 3},        {1, 1, 105, 107},   {3, 64, 128, 64},
                                     {1, 129, 257, 200},  {2, 256, 256, 136}, {1, 16, 1000, 520},
                                     {1, 40, 72, 9000},   {150, 72, 40, 32},  {1, 2200, 2056, 24},
                                     {1, 1500, 1530, 16}, {70, 256, 128, 16}};
  for (std::size_t trial = 0; trial < 6 * sizes.size(); ++trial) {
    const coords<4>& size = sizes[trial % sizes.size()];
    if (size.product() > 30000000 && trial >= 2 * sizes.size()) continue;
    dice die(trial);
    const operands<T, Out> f(die, size);
    INFO(f.text());
    multiply(f.a.device, f.b.device, f.c.device);
    REQUIRE(f.holds_product(finish...));
  }
}

/// Stands for another host thread's kernel: it lets the next one start, and goes on reading zeros.
__global__ void watch_zeros(const volatile unsigned* words, index_t count, int* changed) {
  cb::detail::let_next_kernel_start();
  for (const auto start = clock64(); clock64() - start < 4000000;)
    for (const index_t i : cb::grid_stride(count))
      if (words[i] != 0) *changed = 1;
}

/// Hands out memory that a kernel just ahead in the stream is still reading, as a pool may.
struct memory_still_in_use {
  cb::uninitialized_vector<unsigned> words{12 << 20};
  mirrored<int> changed{0};
  int requests = 0;

  void* allocate(cudaStream_t stream, std::size_t bytes, std::size_t /*alignment*/) {
    ++requests;
    cudaMemsetAsync(words.data().get(), 0, bytes, stream);
    cb::launch(cb::on(stream), {4, 256}, watch_zeros, words.data().get(), bytes / 4,
               changed.device.data());
    return words.data().get();
  }
  void deallocate(cudaStream_t /*stream*/, void* /*data*/, std::size_t /*bytes*/,
                  std::size_t /*alignment*/) {}
};

/// Multiplies matrices of ones.
bool counts_to_k(auto via, index_t m, index_t n, index_t k) {
  const mirrored<__half, 2> a(dense(m, k), [one = __half(1)] { return one; }),
      b(dense(k, n), [] { return 1; });
  mirrored<float, 2> c(dense(m, n));
  cb::matmul(via, a.device, b.device, c.device);
  cudaDeviceSynchronize();
  return c.values() == std::vector<float>(m * n, float(k));
}

}  // namespace

TEST_CASE("bf16, with an epilogue") {
  check_shapes<__nv_bfloat16, __nv_bfloat16>(
      [](auto a, auto b, auto c) { cb::matmul(a, b, c, cb::epilogue(stamp{})); }, stamp{});
}

TEST_CASE("bf16, with none") {
  check_shapes<__nv_bfloat16, __nv_bfloat16>([](auto a, auto b, auto c) { cb::matmul(a, b, c); });
}

TEST_CASE_TEMPLATE("a short k takes tiles only if they would be full enough", T, __nv_bfloat16,
                   double) {
  const auto explained = [](const coords<4>& size) {
    const operands<T> f(size);
    cb::explanation seen =
        cb::explain([&] { cb::matmul(f.a.device, f.b.device, f.c.device, cb::epilogue(stamp{})); });
    CHECK(f.holds_product(stamp{}));
    return seen;
  };
  CHECK(ran(explained({300, 24, 24, 4}), "matmul_thin"));
  CHECK(ran(explained({2, 1500, 1400, 1}), "matmul_thin"));
  CHECK(ran(explained({2, 1500, 1400, 15}),
            !has_tensor_cores_for<T>() ? "matmul_register_tiled"
            : sizeof(T) < 8 && cb::detail::tensor_generation() == generation::hopper
                ? "matmul_hopper"
                : "matmul_ampere"));
}

TEST_CASE("f16 accumulates in float") {
  check_shapes<__half, float>(
      [](auto a, auto b, auto c) { cb::matmul(cb::via::tensor_core, a, b, c); });
}

TEST_CASE("a long k loses none of its last terms, where cuBLAS 13.1 does") {
  CHECK(counts_to_k(cb::via::best, 184, 72, 11528));
}

TEST_CASE("i8, from an expression") {
  check_shapes<std::int8_t, std::int32_t>(
      [](auto a, auto b, auto c) { cb::matmul(cb::map(cb::identity{}, a), b, c); });
}

TEST_CASE("f64") {
  check_shapes<double, double>([](auto a, auto b, auto c) { cb::matmul(a, b, c); });
}

TEST_CASE_TEMPLATE("mma is exact in any shape and layout", T, __half, __nv_bfloat16) {
  if (!has_tensor_cores_for<T>()) return;
  for_each_runnable(std::tuple{cb::via::mma}, [](auto via) {
    for (const coords<4>& size :
         {coords<4>{1, 1, 1, 1}, {1, 64, 64, 16}, {3, 17, 33, 9}, {2, 130, 71, 50}}) {
      dice die(size.product());
      const operands<T, float> f(die, size);
      INFO(f.text());
      cb::matmul(via, f.a.device, f.b.device, f.c.device, cb::epilogue(stamp{}));
      REQUIRE(f.holds_product(stamp{}));
    }
  });
}

TEST_CASE("explain says when the build, or a layout, slows a product") {
  const auto explained = [](index_t k) {
    const operands<__half, float> f({1, 1024, 512, k});
    return cb::explain([&] { cb::matmul(f.a.device, f.b.device, f.c.device); });
  };
  const generation built = cb::detail::tensor_generation();
  const bool on_hopper = cb::device_info().compute_capability == 90;
  CHECK(hints_at(explained(64), "built without sm_90a") ==
        (on_hopper && built != generation::hopper));
  CHECK(!hints_at(explained(64), "copied first"));
  CHECK(hints_at(explained(65), "copied first"));
}

TEST_CASE("a block may take more tiles than its warps work out at once") {
  const operands<__nv_bfloat16, __nv_bfloat16> f(
      {70 * cb::device_info().multiprocessors, 40, 40, 16});
  cb::matmul(f.a.device, f.b.device, f.c.device, cb::epilogue(stamp{}));
  CHECK(f.holds_product(stamp{}));
}

TEST_CASE("the cost model fills the last wave, and cuts a long k") {
  if (cb::detail::tensor_generation() != generation::hopper) return;
  const index_t wave = cb::device_info().multiprocessors;
  const auto first_kernel = [](index_t m, index_t n, index_t k) {
    operands<__nv_bfloat16, __nv_bfloat16> f({1, m, n, k});
    f.b.read_by_columns();
    return cb::explain([&] { cb::matmul(f.a.device, f.b.device, f.c.device); }).kernels.at(0);
  };
  CHECK(first_kernel(128 * wave, 208, 512).grid.count() == wave);
  CHECK(first_kernel(64, 64, 65536).slices > 8);
}

TEST_CASE("a programmatic dependent launch doesn't write while the kernel ahead runs" *
          doctest::test_suite("large")) {
  const cb::stream stream;
  memory_still_in_use memory;
  for (int trial = 0; trial < 2; ++trial)  // loading a kernel waits for the device
    CHECK(counts_to_k(cb::on(stream).scratch_from(memory), 64, 64, 65536));
  CHECK(memory.changed.matches());
  CHECK(memory.requests == 2);
}

TEST_CASE("a product sees what the one just ahead of it stored") {
  // Each step moves every row of x up by one, and the last row to the top.
  constexpr index_t n = 512, steps = 200;
  const mirrored<__half, 2> shift(dense(n, n), [e = index_t{0}]() mutable {
    const index_t at = e++;
    return at % n == (at / n + 1) % n ? 1 : 0;
  });
  mirrored<__half, 2> x(dense(n, n), [e = index_t{0}]() mutable { return e++ / n; }),
      y(dense(n, n));
  const cb::stream stream;
  for (index_t step = 0; step < steps; step += 2) {
    cb::matmul(cb::on(stream), shift.device, x.device, y.device);
    cb::matmul(cb::on(stream), shift.device, y.device, x.device);
  }
  stream.synchronize();
  for_each_point(x.host.shape(), [&](const auto& at) { x.host[at] = float((at[0] + steps) % n); });
  CHECK(x.matches());
}

TEST_CASE("a product can be a host thread's first call") {
  const cb::stream stream;
  const mirrored<__half, 2> a(dense(256, 256), [] { return 1; });
  mirrored<float, 2> c(dense(256, 256));
  const auto multiply = [&] { cb::matmul(cb::on(stream), a.device, a.device, c.device); };
  multiply();
  CHECK_NOTHROW(std::async(std::launch::async, multiply).get());
  stream.synchronize();
  CHECK(c.values().back() == 256);
}

TEST_CASE("best does without the scratch for a copy of an operand, or for split-K") {
  cb::arena empty(0);
  CHECK(counts_to_k(cb::via::best.scratch_from(empty), 100, 101, 103));
  CHECK(counts_to_k(cb::via::best.scratch_from(empty), 64, 64, 8192));
}

TEST_CASE("sums of i8 go past 32 bits" * doctest::test_suite("large")) {
  constexpr index_t k = 400000;
  const mirrored<std::int8_t, 2> a(dense(24, k), [] { return -128; });
  mirrored<std::int64_t, 2> c(dense(24, 24));
  for_each_runnable(std::tuple{cb::via::tensor_core}, [&](auto via) {
    cb::matmul(via, a.device, cb::transposed(a.device), c.device);
    CHECK(c.values() == std::vector<std::int64_t>(24 * 24, k * 128 * 128));
  });
}
