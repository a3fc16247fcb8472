// CUDA's status codes as exceptions.
#pragma once

#include <cb/runtime/types.cuh>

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

/// Lets this thread set up cb's caches while a stream is being captured.
class relaxed_capture {
 public:
  relaxed_capture() { cudaThreadExchangeStreamCaptureMode(&mode_); }
  relaxed_capture(const relaxed_capture&) = delete;
  relaxed_capture& operator=(const relaxed_capture&) = delete;
  ~relaxed_capture() { cudaThreadExchangeStreamCaptureMode(&mode_); }

 private:
  cudaStreamCaptureMode mode_ = cudaStreamCaptureModeRelaxed;
};

}  // namespace detail
}  // namespace cb
