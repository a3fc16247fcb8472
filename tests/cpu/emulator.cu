#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN
#include <cb/cuda_api.cuh>

#include <doctest/doctest.h>

#include <set>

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

__global__ void reverse_with_no_barrier(int* out) {
  __shared__ int staged[64];
  staged[threadIdx.x] = 1;
  atomicAnd(out, staged[63 - threadIdx.x] == 1 ? ~0 : 0);
}

__global__ void broadcast_with_no_barrier(int* out) {
  __shared__ int value;
  if (threadIdx.x == 0) value = 1;
  atomicAnd(out, value == 1 ? ~0 : 0);
}

__device__ int count_with_no_clearing() {
  __shared__ int count;
  atomicAdd(&count, 1);
  __syncthreads();
  return count;
}

__global__ void count_threads(int* out) { atomicAnd(out, count_with_no_clearing() == 64 ? ~0 : 0); }

__global__ void shuffle_or_vote() {
  if (threadIdx.x < 16) {
    __shfl_sync(~0U, 1, 0);
  } else {
    __ballot_sync(~0U, 1);
  }
}

__global__ void reduce_apart() {
  if (threadIdx.x < 32) {
    cb::block_reduce(1, cb::plus{});
  } else {
    cb::block_reduce(2, cb::plus{});
  }
}

__global__ void shuffle_after_return(unsigned mask, int source, int width) noexcept {
  if (threadIdx.x < 16) __shfl_sync(mask, 1, source, width);
}

__global__ void fill_dynamic() { cb::dynamic_shared<int>()[threadIdx.x] = 1; }

__device__ int recurse(const volatile int* caller) {
  const volatile int own[64] = {*caller};
  return own[0] < 0 ? 0 : recurse(own) + own[1];
}

__global__ void recurse_for_ever(int* out) { *out = recurse(out); }

__global__ void use_huge_array(int* out) {
  volatile int huge[1 << 23];
  huge[*out] = 1;
  *out = huge[0];
}

[[maybe_unused, gnu::no_sanitize("undefined")]] __global__ void divide(int* out) {
  *out = 12 / *out;
}

__global__ void launch_another() { cb::launch({1, 1}, leave_early); }

template <int Floats>
__global__ void use_static_shared() {
  __shared__ float first[Floats], second[Floats];
  first[threadIdx.x] = second[threadIdx.x] = 1;
}

/// What the emulator says to a launch.
template <class... Params>
std::string complaint(const cb::config& shape, void (*kernel)(Params...), auto... args) {
  try {
    cb::launch(shape, kernel, args...);
  } catch (const cb::error& failure) {
    return failure.what();
  }
  return "none";
}

/// Whether `text` has these parts, in this order.
bool says(std::string_view text, std::initializer_list<std::string_view> parts) {
  for (const std::string_view part : parts) {
    if (text.find(part) == text.npos) return false;
    text.remove_prefix(text.find(part) + part.size());
  }
  return true;
}

#define CHECK_SAYS(text, ...) CHECK_MESSAGE(says(text, {__VA_ARGS__}), text)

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

TEST_CASE("shared memory that is read too early, or never cleared, is wrong every time") {
  for (auto* const kernel : {reverse_with_no_barrier, broadcast_with_no_barrier, count_threads}) {
    for (int seed = 0; seed < 100; ++seed) {
      int all_were_right = 1;
      cb::seed_emulator(seed);
      cb::launch({1, 64}, kernel, &all_were_right);
      REQUIRE(all_were_right == 0);
    }
  }
}

TEST_CASE("threads in different operations don't pair up") {
  CHECK_SAYS(complaint({1, 32}, shuffle_or_vote), "divergent warp: lane 0 waits in __shfl_sync at ",
             "emulator.cu:", "lane 16, which waits in __ballot_sync at ",
             "emulator.cu:", "of shuffle_or_vote");
  CHECK_SAYS(complaint({1, 64}, reduce_apart),
             "divergent barrier: thread 32 waits in block_reduce at ",
             "emulator.cu:", "thread 0 waits in block_reduce at ", "emulator.cu:");
}

TEST_CASE("a shuffle needs a source that hasn't returned, a width, and its own lane") {
  CHECK(complaint({1, 32}, shuffle_after_return, ~0U, 15, 32) == "none");
  CHECK_SAYS(complaint({1, 32}, shuffle_after_return, ~0U, 16, 32), "__shfl_sync at ",
             "emulator.cu:", "reads lane 16, which has returned");
  CHECK_SAYS(complaint({1, 32}, shuffle_after_return, ~0U, 0, 0), "the width of __shfl_sync",
             "is 0,");
  CHECK_SAYS(complaint({1, 32}, shuffle_after_return, ~0U, 0, 12), "is 12,");
  CHECK_SAYS(complaint({1, 32}, shuffle_after_return, 0xfff7U, 0, 32),
             "leaves out the lane that calls, in thread (3, 0, 0)");
}

TEST_CASE("what would be a signal is an error, and the emulator goes on") {
  int zero = 0;
  for (int twice = 0; twice < 2; ++twice) {
    CHECK_SAYS(complaint({1, 32}, fill_dynamic), "outside dynamic shared memory",
               "shared_bytes is 0", "of fill_dynamic");
    CHECK_SAYS(complaint({1, 256, 256}, fill_dynamic), "shared_bytes is 256");
    CHECK_SAYS(complaint({1, 1}, recurse_for_ever, &zero), "a stack overflow",
               "of recurse_for_ever");
    CHECK_SAYS(complaint({1, 1}, use_huge_array, &zero), "a stack overflow");
    CHECK_SAYS(complaint({1, 1}, write_own_slot, nullptr), "an illegal or misaligned address");
#ifdef __x86_64__  // Arm has no such signal
    CHECK_SAYS(complaint({1, 1}, divide, &zero), "division by zero");
#endif
    CHECK(results_of(pass_left<true>) == std::set{0});
  }
}

TEST_CASE("a kernel can't be called as a function, or launch another") {
  int out = 0;
  const doctest::Contains advice("start a kernel with cb::launch");
  CHECK_THROWS_WITH_AS(write_own_slot(&out), advice, cb::error);
  CHECK_THROWS_WITH_AS(__syncthreads(), advice, cb::error);
  CHECK_THROWS_WITH_AS(__shfl_sync(~0U, 1, 0), advice, cb::error);
  CHECK_THROWS_WITH_AS(cb::grid_stride(1), advice, cb::error);
  CHECK_THROWS_WITH_AS(cb::dynamic_shared<int>(), advice, cb::error);
  CHECK_SAYS(complaint({1, 1}, launch_another), "cb::launch can't be called from within a kernel",
             "of launch_another");
}

TEST_CASE("a kernel has at most 48 KiB of __shared__ variables") {
  CHECK(complaint({2, 32}, use_static_shared<6144>) == "none");
  CHECK_SAYS(complaint({2, 32}, use_static_shared<6145>), "use_static_shared has 49160 bytes");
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
