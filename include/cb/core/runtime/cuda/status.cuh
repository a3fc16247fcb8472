// CUDA's status codes as exceptions.
#pragma once

#include <cb/core/runtime/types.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// Thrust and CUB take the runtime's last error for their own, whoever left it.
inline void forget_last_error() { static_cast<void>(cudaGetLastError()); }

inline void check(cudaError_t status, const char* call) {
  if (status == cudaSuccess) return;
  forget_last_error();
  throw cuda_error(status,
                   message(call, cudaGetErrorString(status), " (", cudaGetErrorName(status), ")"));
}

/// As `check`, but false if the device is full.
inline bool allocated(cudaError_t status, const char* call) {
  if (status == cudaErrorMemoryAllocation) {
    forget_last_error();
    return false;
  }
  check(status, call);
  return true;
}

}  // namespace detail
}  // namespace cb
