#include <cb/kernel.cuh>

#include <set>

#include "../support/testing.cuh"

using namespace testing;
TEST_SUITE_BEGIN("emulator");

namespace {

template <bool WithBarrier>
__global__ void pass_left(int* out) {
  int* const staged = cb::dynamic_shared<int>();
  staged[threadIdx.x] = static_cast<int>(threadIdx.x);
  if (WithBarrier) __syncthreads();
  if (threadIdx.x == 63) *out = staged[0];
}

__global__ void leave_early() {
  if (threadIdx.x >= 40) return;
  __syncthreads();
}

__global__ void wait_apart(int* out) {
  if (threadIdx.x % 2 == 0) {
    __syncthreads();
    *out = 1;
  } else {
    __syncthreads();
  }
}

__global__ void miss_a_shuffle() {
  if (threadIdx.x != 3) __shfl_sync(~0U, 1, 0);
  __syncthreads();
}

__global__ void write_own_slot(int* out) { out[threadIdx.x] = 1; }

template <int Slots>
__global__ void write_own_shared_slot(int* out) {
  __shared__ int slots[Slots];
  slots[threadIdx.x] = 1;
  __syncthreads();
  *out = slots[0];
}

std::set<int> results_of(void (*kernel)(int*)) {
  std::set<int> results;
  for (int seed = 0; seed < 16; ++seed) {
    int out = 0;
    cb::seed_emulator(seed);
    cb::launch({1, 64, 64 * sizeof(int)}, kernel, &out);
    results.insert(out);
  }
  return results;
}

}  // namespace

TEST_CASE("a missing barrier gives a wrong result in some thread orders") {
  CHECK(results_of(pass_left<true>) == std::set{0});
  CHECK(results_of(pass_left<false>) == std::set{-1, 0});
}

TEST_CASE("a divergent barrier or shuffle is an error, and the emulator goes on") {
  int out = 0;
  CHECK_THROWS_WITH_AS(cb::launch({1, 64}, leave_early),
                       doctest::Contains("divergent barrier: thread 40"), cb::error);
  CHECK_THROWS_WITH_AS(cb::launch({1, 64}, wait_apart, &out),
                       doctest::Contains("divergent barrier"), cb::error);
  CHECK_THROWS_WITH_AS(cb::launch({1, 32}, miss_a_shuffle), doctest::Contains("divergent warp"),
                       cb::error);
  CHECK(results_of(pass_left<true>) == std::set{0});
}

// These end the process, so CTest runs each alone, and looks for the sanitizer's report.

TEST_CASE("overflow global" * doctest::skip()) {
  std::vector<int> out(32);
  cb::launch({1, 33}, write_own_slot, out.data());
  FAIL("the write past the end went unnoticed");
}

TEST_CASE("overflow shared" * doctest::skip()) {
  int out = 0;
  cb::launch({1, 33}, write_own_shared_slot<32>, &out);
  FAIL("the write past the end went unnoticed");
}
