// The types and overloads of the CUDA runtime that `runtime.cuh` needs. With a toolkit they are its
// own, so that a program may include its headers too.
#pragma once

#include <cb/core/runtime/config.cuh>

#ifdef CB_HAS_TOOLKIT
#include <cuda_runtime.h>
#else

enum cudaError { cudaSuccess = 0, cudaErrorInvalidValue = 1, cudaErrorMemoryAllocation = 2 };
using cudaError_t = cudaError;

enum cudaMemcpyKind {
  cudaMemcpyHostToHost,
  cudaMemcpyHostToDevice,
  cudaMemcpyDeviceToHost,
  cudaMemcpyDeviceToDevice,
  cudaMemcpyDefault
};
inline constexpr unsigned cudaMemAttachGlobal = 1, cudaMemAttachHost = 2;

extern "C" {
inline cudaError_t cudaMalloc(void** data, std::size_t bytes);
inline cudaError_t cudaMallocHost(void** data, std::size_t bytes);
inline cudaError_t cudaMallocManaged(void** data, std::size_t bytes,
                                     unsigned flags = cudaMemAttachGlobal);
}

template <class T>
cudaError_t cudaMalloc(T** data, std::size_t bytes) {
  return cudaMalloc(reinterpret_cast<void**>(data), bytes);
}
template <class T>
cudaError_t cudaMallocHost(T** data, std::size_t bytes) {
  return cudaMallocHost(reinterpret_cast<void**>(data), bytes);
}
template <class T>
cudaError_t cudaMallocManaged(T** data, std::size_t bytes, unsigned flags = cudaMemAttachGlobal) {
  return cudaMallocManaged(reinterpret_cast<void**>(data), bytes, flags);
}
#endif
