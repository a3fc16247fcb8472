// A histogram of bytes, with a block's own bins in shared memory.
#pragma once

#include "sample.cuh"

static __global__ void byte_histogram(const uchar4* bytes, int words, unsigned* bins) {
  __shared__ unsigned own[256];
  for (int bin = threadIdx.x; bin < 256; bin += blockDim.x) own[bin] = 0;
  __syncthreads();
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < words; i += gridDim.x * blockDim.x) {
    const uchar4 word = bytes[i];
    atomicAdd(&own[word.x], 1);
    atomicAdd(&own[word.y], 1);
    atomicAdd(&own[word.z], 1);
    atomicAdd(&own[word.w], 1);
  }
  __syncthreads();
  for (int bin = threadIdx.x; bin < 256; bin += blockDim.x) atomicAdd(&bins[bin], own[bin]);
}

static bool try_histogram() {
  constexpr int n = 20000;
  const auto bytes = sample<unsigned char>(n, 256);
  const cb::tensor d_bytes(bytes, n);
  cb::tensor<unsigned, 1> d_bins(256);
  cb::launch({4, 128}, byte_histogram, reinterpret_cast<const uchar4*>(d_bytes.data()), n / 4,
             d_bins.data());

  std::vector<unsigned> bins(256);
  for (const unsigned char byte : bytes) ++bins[byte];
  return d_bins.to_host() == bins;
}
