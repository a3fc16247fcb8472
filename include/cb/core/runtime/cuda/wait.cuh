// Waiting for a stream, and what the host needs to hear from its kernels.
#pragma once

#include <cb/core/runtime/bad_value.cuh>
#include <cb/core/runtime/cuda/placement.cuh>

namespace CB_LOCAL cb {
namespace detail {

inline void wait(const context& ctx) {
  const relaxed_capture relaxed;
  if (ctx.watch != nullptr) {
    while (cudaStreamQuery(ctx.stream) == cudaErrorNotReady) ctx.watch->throw_if_stuck(ctx.call);
  }
  check(cudaStreamSynchronize(ctx.stream), ctx.call);
}

inline bool is_capturing(const context& ctx) { return is_capturing(ctx.call, ctx.stream); }

/// Unlike a stream's handle, this is never used again.
inline std::uint64_t stream_id(const context& ctx) {
  unsigned long long id = 0;
  check(cudaStreamGetId(ctx.stream, &id), ctx.call);
  return id;
}

/// Lets every device write to this host memory, and returns their address for it.
inline void* share_with_device(const char* call, void* data, std::size_t bytes) {
  const relaxed_capture relaxed;
  if (kind_of(call, data) != memory_kind::pinned)
    check(cudaHostRegister(data, bytes, cudaHostRegisterPortable | cudaHostRegisterMapped), call);
  void* on_device = nullptr;
  check(cudaHostGetDevicePointer(&on_device, data, 0), call);
  return on_device;
}

CB_HOST_DEVICE inline void post(mailbox* to, const mailbox& letter) { *to = letter; }

}  // namespace detail
}  // namespace cb
