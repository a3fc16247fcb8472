// Where memory lives: telling its kinds apart, pinning it, and moving managed pages.
#pragma once

#include <cb/core/runtime/cuda/capture.cuh>

namespace CB_LOCAL cb {
namespace detail {

inline int current_device(const char* call) {
  int device = 0;
  check(cudaGetDevice(&device), call);
  return device;
}

inline void use_device(const char* call, int device) { check(cudaSetDevice(device), call); }

inline memory_kind kind_of(const char* call, const void* data) {
  cudaPointerAttributes attributes{};
  check(cudaPointerGetAttributes(&attributes, data), call);
  switch (attributes.type) {
    case cudaMemoryTypeHost: return memory_kind::pinned;
    case cudaMemoryTypeDevice: return memory_kind::device;
    case cudaMemoryTypeManaged: return memory_kind::managed;
    default: return memory_kind::pageable;
  }
}

inline void* allocate_pinned(const char* call, std::size_t bytes) {
  void* data = nullptr;
  const relaxed_capture relaxed;
  check(cudaMallocHost(&data, bytes), call);
  return data;
}

inline void* allocate_device(const char* call, std::size_t bytes) {
  void* data = nullptr;
  const relaxed_capture relaxed;
  check(cudaMalloc(&data, bytes), call);
  return data;
}

// These ignore failure: at exit CUDA may have gone first, and the memory with it.
inline void free_pinned(void* data) noexcept {
  const relaxed_capture relaxed;
  cudaFreeHost(data);
}
inline void free_device(void* data) noexcept {
  const relaxed_capture relaxed;
  cudaFree(data);
}

inline std::size_t free_device_bytes() {
  std::size_t unused = 0, total = 0;
  check(cudaMemGetInfo(&unused, &total), "free_device_bytes");
  return unused;
}

/// CUDA 13 names a processor with a struct, and CUDA 12 with a number.
inline auto processor(const char* call, location where) {
#if CUDART_VERSION >= 13000
  return where == location::host ? cudaMemLocation{cudaMemLocationTypeHost, 0}
                                 : cudaMemLocation{cudaMemLocationTypeDevice, current_device(call)};
#else
  return where == location::host ? cudaCpuDeviceId : current_device(call);
#endif
}

/// Some systems, Windows among them, move managed memory only as a whole, and take no hints.
inline bool takes_hints(const char* call, const void* data) {
  int on_demand = 0;
  check(
      cudaDeviceGetAttribute(&on_demand, cudaDevAttrConcurrentManagedAccess, current_device(call)),
      call);
  return on_demand != 0 && kind_of(call, data) == memory_kind::managed;
}

inline void prefetch_bytes(const context& ctx, const void* data, std::size_t bytes,
                           location where) {
  if (!takes_hints(ctx.call, data)) return;
#if CUDART_VERSION >= 13000
  check(cudaMemPrefetchAsync(data, bytes, processor(ctx.call, where), 0, ctx.stream), ctx.call);
#else
  check(cudaMemPrefetchAsync(data, bytes, processor(ctx.call, where), ctx.stream), ctx.call);
#endif
}

inline void advise_bytes(const char* call, const void* data, std::size_t bytes, advice hint,
                         location where) {
  if (!takes_hints(call, data)) return;
  const relaxed_capture relaxed;
  const auto tell = [&](cudaMemoryAdvise what, location whom) {
    check(cudaMemAdvise(data, bytes, what, processor(call, whom)), call);
  };
  switch (hint) {
    case advice::read_mostly: return tell(cudaMemAdviseSetReadMostly, where);
    case advice::preferred_location: return tell(cudaMemAdviseSetPreferredLocation, where);
    case advice::accessed_by: return tell(cudaMemAdviseSetAccessedBy, where);
    case advice::none:
      tell(cudaMemAdviseUnsetReadMostly, where);
      tell(cudaMemAdviseUnsetPreferredLocation, where);
      tell(cudaMemAdviseUnsetAccessedBy, location::device);
      tell(cudaMemAdviseUnsetAccessedBy, location::host);
  }
}

}  // namespace detail
}  // namespace cb
