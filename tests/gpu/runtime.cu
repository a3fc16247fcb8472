// Launch limits, host memory of every kind, and devices that lack a feature.
#include <cb/cb.cuh>

#include <cstdlib>
#include <span>

#include "../support/testing.cuh"

using namespace testing;
TEST_SUITE_BEGIN("runtime");

namespace {

__global__ void fill_slowly(float* x, index_t n, float value) {
  for (const auto start = clock64(); clock64() - start < 200000000;) {
  }
  for (const index_t i : cb::grid_stride(n)) x[i] = value;
}

__global__ void use_both_shared_memories(int* out) {
  constexpr int count = 11000;
  __shared__ int fixed[count];
  int* const dynamic = cb::dynamic_shared<int>();
  for (const index_t i : cb::grid_stride(count)) fixed[i] = dynamic[i % 2048] = 1;
  __syncthreads();
  *out = fixed[*out] + dynamic[*out];
}

/// Keeps some hundred values alive at once.
struct hungry {
  __device__ double operator()(double x) const {
    double powers[48];
    CB_UNROLL
    for (double& power : powers) power = x = x * x;
    for (int round = 0; round < x; ++round) {
      CB_UNROLL
      for (int i = 0; i < 48; ++i) powers[i] *= powers[(i + 7) % 48];
    }
    return powers[0];
  }
};

}  // namespace

TEST_CASE("a pipeline follows work on the default stream") {
  constexpr index_t n = 100000;
  cb::pinned_vector<float> x(n, 0.0F);
  std::vector<float> y(n);
  for (const float value : {1.0F, 2.0F}) {  // loading a kernel waits for the device
    cb::launch(cb::on(nullptr), {1, 256}, fill_slowly, x.data().get(), n, value);
    CHECK(cb::pipelined_reduce(x, cb::sum) == n * value);
    cb::launch(cb::on(nullptr), {1, 256}, fill_slowly, x.data().get(), n, -value);
    cb::pipelined_transform(x, y, cb::identity{});
    CHECK(y.front() == -value);
  }
}

// The sanitizer would report the copies that CUDA refuses.
TEST_CASE("a pipeline takes an array that is pinned only in places" *
          doctest::test_suite("large")) {
  constexpr index_t quarter = 1 << 16, n = 4 * quarter;
  const std::unique_ptr<float, decltype(&std::free)> storage(
      static_cast<float*>(std::aligned_alloc(1 << 16, n * sizeof(float))), std::free);
  const std::span x(storage.get(), n);
  for (const index_t first : {index_t{0}, quarter, 3 * quarter})
    REQUIRE(cudaHostRegister(&x[first], quarter * sizeof(float), 0) == cudaSuccess);
  for (const std::size_t chunk_bytes : {100000, 1 << 23}) {
    std::ranges::fill(x, 3.0F);
    cb::pipelined_transform(x, x, cb::square{}, {.chunk_bytes = chunk_bytes});
    CHECK(cb::pipelined_reduce(x, cb::sum, {.chunk_bytes = chunk_bytes}) == 9 * n);
  }
  for (const index_t first : {index_t{0}, quarter, 3 * quarter}) cudaHostUnregister(&x[first]);
}

TEST_CASE("static and dynamic shared memory may pass 48 KiB together") {
  mirrored<int> out{0};
  cb::launch({1, 1, 8 << 10}, use_both_shared_memories, out.device.data());
  CHECK(out.values()[0] == 2);
}

TEST_CASE("every textbook rung launches with 1024 threads, however many registers it would like") {
  const mirrored<double, 3> ones(dense(3, 50, 40), [] { return 1; });
  mirrored<double, 2> out(dense(3, 40));
  const auto for_each_textbook = [](const auto& strategies, auto f) {
    for_each_runnable(strategies, [&]<class S>(S via) {
      if constexpr (std::derived_from<typename S::tag, cb::kind::textbook>) f(via.threads(1024));
    });
  };
  for_each_textbook(cb::reduce_axis_strategies, [&](auto via) {
    cb::reduce_axis(via, ones.device, 1, out.device, cb::variance);
    CHECK(out.values().back() == 0);
  });

  const auto heavy = cb::map(hungry{}, cb::view(ones.device, 3, 40));
  for_each_textbook(cb::reduce_strategies, [&](auto via) { CHECK(cb::sum(via, heavy) == 120); });
  const auto stores = [&](double value, auto call) {
    cb::fill(out.device, 0);
    call();
    CHECK(out.values().back() == value);
  };
  for_each_textbook(cb::transform_strategies,
                    [&](auto via) { stores(1, [&] { cb::copy(via, heavy, out.device); }); });
  for_each_textbook(cb::transpose_strategies, [&](auto via) {
    stores(1, [&] { cb::transpose(via, heavy, cb::view(out.device, 40, 3)); });
  });
  for_each_textbook(cb::scatter_reduce_strategies, [&](auto via) {
    stores(1, [&] { cb::scatter_reduce(via, heavy, cb::iota(3), out.device, cb::plus{}); });
  });
  for_each_textbook(cb::matmul_strategies, [&](auto via) {
    stores(40, [&] { cb::matmul(via, heavy, cb::view(ones.device, 40, 40), out.device); });
  });
}

TEST_CASE("without memory pools, a block changes streams only when its work has ended") {
  cb::detail::device_pool pool(cb::detail::current_device("test"), false);
  const cb::stream first, second;
  const auto x = cb::iota(1000000);
  CHECK(cb::sum(cb::on(first).scratch_from(pool), x) == 499999500000);

  void* const block = pool.allocate(first, 4000000);
  cb::launch(cb::on(first), {1, 32}, fill_slowly, static_cast<float*>(block), 1, 1.0F);
  pool.deallocate(first, block);
  CHECK(pool.allocate(first, 4000000) == block);
  pool.deallocate(first, block);
  void* const another = pool.allocate(second, 4000000);
  CHECK(another != block);
  first.synchronize();
  CHECK(pool.allocate(second, 4000000) == block);
  pool.deallocate(second, block);
  pool.deallocate(second, another);
  second.synchronize();
  pool.release();
}
