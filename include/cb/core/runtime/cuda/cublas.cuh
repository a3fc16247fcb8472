// cuBLAS by cb's rules: a handle that no other call has, on the call's stream, with cb's scratch.
#pragma once

#include <cb/core/runtime/scratch.cuh>

#include <cublas_v2.h>

#include <optional>

namespace CB_LOCAL cb {
namespace detail {

inline void check(cublasStatus_t status, const char* call) {
  require<unsupported_error>(status != CUBLAS_STATUS_NOT_SUPPORTED, call,
                             "cuBLAS doesn't support these operands");
  if (status == CUBLAS_STATUS_SUCCESS) return;
  throw cuda_error(
      status == CUBLAS_STATUS_ALLOC_FAILED ? cudaErrorMemoryAllocation : cudaErrorUnknown,
      message(call, "cuBLAS: ", cublasGetStatusString(status)));
}

struct cublas_handles {
  std::mutex guard;
  std::vector<cublasHandle_t> idle;
  explicit cublas_handles(int /*device*/) {
    auto& memory = for_this_device<device_memory>("cublas");
    const std::scoped_lock lock(memory.guard);
    memory.release_cublas = release;
  }

  static void release() {
    auto& handles = for_this_device<cublas_handles>("release_scratch");
    const std::scoped_lock lock(handles.guard);
    for (cublasHandle_t handle : handles.idle) cublasDestroy(handle);
    handles.idle.clear();
  }
};

/// Calls `f(handle)`, which returns a cuBLAS status.
template <class F>
void with_cublas(const context& ctx, F f) {
  constexpr index_t workspace_bytes = index_t{32} << 20;  // what NVIDIA advises for Hopper
  auto& handles = for_this_device<cublas_handles>(ctx.call);
  const auto give_back = [&](cublasHandle_t handle) {
    const std::scoped_lock lock(handles.guard);
    handles.idle.push_back(handle);
  };
  cublasHandle_t handle = nullptr;
  if (const std::scoped_lock lock(handles.guard); !handles.idle.empty()) {
    handle = handles.idle.back();
    handles.idle.pop_back();
  }
  forget_last_error();
  const relaxed_capture relaxed;  // cuBLAS allocates as it sets itself up
  if (handle == nullptr) {
    check(cublasCreate(&handle), ctx.call);
    // Partial sums stay as wide as the accumulator.
    check(cublasSetMathMode(handle, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION), ctx.call);
  }
  const std::unique_ptr<cublasContext, decltype(give_back)> loan(handle, give_back);
  const scratch<char> space(ctx, workspace_bytes);
#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
  cudaStream_t stream =
      cudaStream_t{ctx.stream} == nullptr ? cudaStreamPerThread : cudaStream_t{ctx.stream};
#else
  cudaStream_t stream = ctx.stream;
#endif
  check(cublasSetStream(handle, stream), ctx.call);
  check(cublasSetWorkspace(handle, space.data(), workspace_bytes), ctx.call);
  check(f(handle), ctx.call);
  record_launch(ctx, {"cuBLAS"});
}

/// A batch of matrices as cuBLAS sees it. It is column-major, so it sees row-major ones transposed.
struct blas_layout {
  bool row_major;
  index_t ld, batch_stride;

  cublasOperation_t to_read_as(bool wanted_row_major) const {
    return row_major == wanted_row_major ? CUBLAS_OP_N : CUBLAS_OP_T;
  }
};

template <class View>
blas_layout blas_layout_of(const context& ctx, const View& v) {
  for (const int fast : {2, 1}) {
    const int slow = 3 - fast;
    const index_t ld = v.extent(slow) > 1 ? v.stride(slow) : v.extent(fast);
    if ((v.stride(fast) == 1 || v.extent(fast) == 1) && ld >= v.extent(fast))
      return {fast == 2, ld, v.stride(0)};
  }
  throw unsupported_error(message(
      ctx.call, "via::cublas takes row- or column-major matrices, not strides ", v.strides()));
}

}  // namespace detail
}  // namespace cb
