// Thrust, beside a program's own kernels and allocations.
#include <thrust/count.h>
#include <thrust/device_free.h>
#include <thrust/device_malloc.h>
#include <thrust/device_vector.h>
#include <thrust/sequence.h>
#include <thrust/sort.h>

#include "support.cuh"

TEST_SUITE_BEGIN("thrust");

namespace {

__global__ void negate(int* x) { x[threadIdx.x] = -x[threadIdx.x]; }

struct is_odd {
  __host__ __device__ bool operator()(int x) const { return x % 2 != 0; }
};

}  // namespace

TEST_CASE("a device_vector is device memory") {
  thrust::device_vector<int> x(4);
  thrust::sequence(x.begin(), x.end(), 1);
  x[3] = 10;
  negate<<<1, 4>>>(thrust::raw_pointer_cast(x.data()));
  thrust::sort(x.begin(), x.end());
  ints seen(4);
  OK(cudaMemcpy(seen.data(), x.data().get(), 4 * sizeof(int), cudaMemcpyDeviceToHost));
  CHECK(seen == ints{-10, -3, -2, -1});
  CHECK(int(x.back()) == -1);
}

TEST_CASE("Thrust takes memory from cudaMalloc") {
  const on_device<int> x(ints{3, 1, 2});
  const thrust::device_ptr<int> first(x.get());
  CHECK(thrust::reduce(first, first + 3) == 6);
  CHECK(thrust::count_if(thrust::device, x.get(), x.get() + 3, is_odd{}) == 2);
  thrust::sort(thrust::cuda::par.on(cudaStreamPerThread), x.get(), x.get() + 3);
  CHECK(x.read() == ints{1, 2, 3});

  const thrust::device_ptr<int> one = thrust::device_malloc<int>(1);
  *one = first[2];
  negate<<<1, 1>>>(one.get());
  CHECK(int(*one) == -3);
  thrust::device_free(one);
}
