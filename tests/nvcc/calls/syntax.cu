// CUDA's own syntax, in the forms that programs write it.
#include <cooperative_groups.h>

#include <string>
#include <type_traits>

#include "support.cuh"

TEST_SUITE_BEGIN("syntax");

// The name of the emulator's namespace is free for a program.
int cb = 10;

namespace kernels {

__global__ void set(int* out, int value = 7) { out[blockIdx.x * blockDim.x + threadIdx.x] = value; }

template <class T, int Step = 1>
__global__ void add(T* out, T value) {
  out[threadIdx.x] += Step * value;
}

template __global__ void add<float, 2>(float*, float);

}  // namespace kernels

__global__ void overloaded(int* out) { *out = 1; }
__global__ void overloaded(float* out) { *out = 2; }

template <int Count, std::enable_if_t<Count >= 1 && Count<9, int> Offset = 1> __global__ void
                         constrained(int* out) {
  *out = Count + Offset;
}

struct pair_of_ints {
  int first, second;
};
__global__ void take_anything(int* out, pair_of_ints pair, const float* none, double widened) {
  pair.first += static_cast<int>(threadIdx.x);  // each thread has its own
  out[threadIdx.x] = pair.first + pair.second + (none == nullptr ? 10 : 0) + int(widened);
}

template <class T>
__device__ T five = 5;

__global__ void __launch_bounds__(32)
    take_reference(int& value, void (*none)(int unused) = nullptr) {
  value += none == nullptr ? five<int> : 0;
}

template <class... Values>
__global__ void sum_all(int* out, Values... values) {
  *out = (values + ...);
}

template <class F>
__global__ void apply(int* out, F f) {
  out[threadIdx.x] = f(static_cast<int>(threadIdx.x));
}

extern "C" __global__ void spell_own_name(char* out) {
  __shared__ char letter;
  letter = __func__[0];
  *out = letter;
}

#define LAUNCH(kernel, threads, ...) kernel<<<1, (threads)>>>(__VA_ARGS__)

TEST_CASE("a launch has up to four arguments, over any lines") {
  const on_device<int> out(4);
  cudaStream_t stream = nullptr;
  OK(cudaStreamCreate(&stream));
  // clang-format off
  ::kernels::set<<<dim3(2, 1),
                   8 >> 2,
                   0, stream
                >>>(out.get(),
                    3);
  // clang-format on
  OK(cudaStreamDestroy(stream));
  CHECK(out.read() == ints{3, 3, 3, 3});
  LAUNCH(kernels::set, 2, out.get());
  CHECK(out.read() == ints{7, 7, 3, 3});
  CHECK(std::string("k<<<1, 2>>>(x)").size() == 14);
  CHECK(std::string(R"(a")"
                    "k<<<1, 2>>>(x)")[3] == '<');
  CHECK(cb == 10);
}

TEST_CASE("a launch picks its kernel as a call would") {
  const on_device<int> out(2);
  const on_device<float> real(1);
  kernels::add<<<1, 2>>>(out.get(), 1);
  kernels::add<int, (3 > 2 ? 10 : 0)><<<1, 1>>>(out.get(), 2);
  CHECK(out.read() == ints{21, 1});
  overloaded<<<1, 1>>>(out.get());
  overloaded<<<1, 1>>>(real.get());
  CHECK(out.read()[0] == 1);
  CHECK(real.read()[0] == 2);

  void (*const table[])(int*, int) = {kernels::set, kernels::add<int>};
  for (const int which : {0, 1}) table[which]<<<1, 1>>>(out.get(), 4);
  if (out.get() != nullptr) (*table[1])<<<1, 1>>>(out.get(), 1);
  CHECK(out.read()[0] == 9);
  constrained<2><<<1, 1>>>(out.get());
  CHECK(out.read()[0] == 3);
  sum_all<<<1, 1>>>(out.get(), 1, 2, 3);
  CHECK(out.read()[0] == 6);
}

TEST_CASE("arguments are converted, and evaluated once") {
  const on_device<int> out(2);
  int evaluations = 0;
  take_anything<<<1, 2>>>(out.get(), {1, 2}, nullptr, ++evaluations * 100);
  CHECK(out.read() == ints{113, 114});
  CHECK(evaluations == 1);
  take_reference<<<1, 1>>>(*out.get());
  CHECK(out.read()[0] == 118);
}

void square_each(int* out, int offset) {
  apply<<<1, 3>>>(out, [=] __device__(int i) { return i * i + offset; });
}

TEST_CASE("kernels take lambdas, and know their names") {
  const on_device<int> out(3);
  square_each(out.get(), 1);
  CHECK(out.read() == ints{1, 2, 5});
  const on_device<char> letter(1);
  spell_own_name<<<1, 1>>>(letter.get());
  CHECK(letter.read()[0] == 's');
}

extern __shared__ int at_file_scope[];
__shared__ int static_at_file_scope;

template <class T>
__device__ T* typed_shared() {
  extern __shared__ __align__(16) unsigned char bytes[];
  return reinterpret_cast<T*>(bytes);
}

__global__ void reverse(int* x) {
  extern __shared__ int local[];
  static __shared__ int scale, shift[1];
  if (threadIdx.x == 0) scale = 2, shift[0] = 1, static_at_file_scope = 100;
  local[threadIdx.x] = x[threadIdx.x];
  __syncthreads();
  const unsigned other = blockDim.x - 1 - threadIdx.x;
  x[threadIdx.x] =
      at_file_scope[other] * scale + typed_shared<int>()[other] * shift[0] + static_at_file_scope;
}

TEST_CASE("every extern __shared__ array is the same memory") {
  const on_device<int> x(ints{1, 2, 3});
  reverse<<<1, 3, 3 * sizeof(int)>>>(x.get());
  CHECK(x.read() == ints{109, 106, 103});
}

__device__ int doubled(int x) { return 2 * x; }

__device__ int counter = 1, history[2];
__device__ int (*step)(int) = doubled;
namespace tables {
__constant__ int weights[2];
}
__managed__ int answer;
__device__ struct {
  int seen;
} of_unnamed_type;

__global__ void use_variables() {
  history[1] = of_unnamed_type.seen = counter;
  counter = step(tables::weights[0] + tables::weights[1]);
  answer += counter;
}

TEST_CASE("variables live on the device, in constant memory, or on both sides") {
  const int weights[] = {3, 4};
  OK(cudaMemcpyToSymbol(tables::weights, weights, sizeof(weights)));
  answer = 100;
  use_variables<<<1, 1>>>();
  OK(cudaDeviceSynchronize());
  CHECK(answer == 114);
  int value = 0;
  OK(cudaMemcpyFromSymbol(&value, history, sizeof(int), sizeof(int)));
  CHECK(value == 1);
  void* address = nullptr;
  OK(cudaGetSymbolAddress(&address, counter));
  OK(cudaMemcpy(&value, address, sizeof(int), cudaMemcpyDeviceToHost));
  CHECK(value == 14);
}

__host__ __device__ __forceinline__ int side() {
#ifdef __CUDA_ARCH__
  const int number = 1;
#else
  const int number = 2;
#endif
  return number;
}

__global__ void report_side(int* out) {
#if __CUDA_ARCH__ >= 700
  *out = side();
#else
  *out = -1;
#endif
}

TEST_CASE("__CUDA_ARCH__ is defined only for the device") {
  const on_device<int> out(1);
  report_side<<<1, 1>>>(out.get());
  CHECK(out.read()[0] == 1);
  CHECK(side() == 2);
#ifdef __CUDA_ARCH__
  FAIL("this is the host");
#endif
}

__global__ void rotate_some(int* x, int count) {
  __shared__ int staged[96];
  const int i = static_cast<int>(threadIdx.x);
  if (i >= count) return;
  staged[i] = x[i];
  const int present = __syncthreads_count(1);
  x[i] = staged[(i + 1) % count] + (present >= count ? 0 : 1000);
}

TEST_CASE("a barrier doesn't wait for threads that have returned") {
  const on_device<int> x(counting(40));
  rotate_some<<<1, 96>>>(x.get(), 40);
  ints expected = counting(40, 1);
  expected.back() = 0;
  CHECK(x.read() == expected);
}

__global__ void sum_in_step(int* out) {
  __shared__ int sums[64];
  sums[threadIdx.x] = static_cast<int>(threadIdx.x);
  __syncthreads();
  volatile int* const shared = sums;
  if (threadIdx.x >= 32) return;
  for (int distance = 32; distance > 0; distance /= 2)
    shared[threadIdx.x] = shared[threadIdx.x] + shared[threadIdx.x + distance];
  if (threadIdx.x == 0) *out = shared[0];
}

__global__ void wait_for_flag(int* out) {
  __shared__ volatile int flag;
  if (threadIdx.x == 0) flag = 0;
  __syncthreads();
  if (threadIdx.x == 32) flag = 5;
  while (flag == 0) {
  }
  atomicAdd(out, flag);
}

TEST_CASE("volatile memory keeps a warp in step, and lets a thread wait for another") {
  const on_device<int> sum(1), flags(1);
  sum_in_step<<<1, 64>>>(sum.get());
  CHECK(sum.read()[0] == 63 * 32);
  wait_for_flag<<<1, 96>>>(flags.get());
  CHECK(flags.read()[0] == 96 * 5);
}

__global__ void use_heap(int* out) {
  auto* const one = static_cast<int*>(malloc(sizeof(int)));
  auto* const two = new int[2]{3, 4};
  *one = two[0] + two[1];
  memcpy(out + threadIdx.x, one, sizeof(int));
  delete[] two;
  free(one);
}

TEST_CASE("kernels have a heap") {
  const on_device<int> out(2);
  use_heap<<<1, 2>>>(out.get());
  CHECK(out.read() == ints{7, 7});
}

namespace cg = cooperative_groups;

__device__ int reduce(cg::thread_group group, int* staged, int value) {
  staged[group.thread_rank()] = value;
  group.sync();
  int total = 0;
  for (unsigned rank = 0; rank < group.size(); ++rank) total += staged[rank];
  return total;
}

__global__ void use_own_reduce(int* out) {
  __shared__ int staged[8];
  const int total = reduce(cg::this_thread_block(), staged, 2);
  if (threadIdx.x == 0) *out = total;
}

TEST_CASE("a program's own reduce is the one that it calls") {
  const on_device<int> out(1);
  use_own_reduce<<<1, 8>>>(out.get());
  CHECK(out.read()[0] == 16);
}

__global__ void use_arithmetic(float* out, int one) {
  const auto unit = static_cast<float>(one);
  out[0] = sinpif(unit) + cospif(unit) + sinpif(unit / 2) * 4;
  out[1] = float(umin(one, 0) + __sad(one, 4, 10) + __dp4a(0x01ff0203 * one, 0x02020202, 1));
  out[2] =
      float(__hiloint2double(__double2hiint(2.5 * one), 0)) + float(__double2int_rd(-0.5 * one));
  out[3] = roundf(1000 * (normcdff(unit - 1) + norm3df(2 * unit, 3, 6) + rcbrtf(8 * unit)));
}

TEST_CASE("kernels have CUDA's arithmetic with no include") {
  const on_device<float> out(4);
  use_arithmetic<<<1, 1>>>(out.get(), 1);
  CHECK(out.read() == floats{3, 24, 1.5F, 8000});
}
