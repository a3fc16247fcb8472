// The CUDA runtime's calls for memory and errors. "Device" memory is the heap's.
#pragma once

#include <cb/core/runtime/backend.cuh>
#include <cb/emulator/cuda_api/runtime_declarations.cuh>

#include <map>
#include <mutex>

namespace cb::detail {

inline thread_local cudaError_t last_runtime_error = cudaSuccess;

inline cudaError_t remember(cudaError_t failure) { return last_runtime_error = failure; }

/// What `cudaMalloc` and its kin have given out.
class allocations {
 public:
  static allocations& instance() {
    static auto& only = *new allocations;  // a static may free its memory at exit
    return only;
  }

  cudaError_t allocate(void** data, std::size_t bytes) {
    if (data == nullptr) return remember(cudaErrorInvalidValue);
    *data = nullptr;
    if (bytes == 0) return cudaSuccess;
    if (bytes > device_info().memory_bytes || posix_memalign(data, 256, bytes) != 0)
      return remember(cudaErrorMemoryAllocation);
    std::memset(*data, 0xff, bytes);  // as for shared memory: nothing says that it starts as zeros
    const std::scoped_lock lock(guard_);
    sizes_[static_cast<const char*>(*data)] = bytes;
    return cudaSuccess;
  }

  cudaError_t free(void* data) {
    const std::scoped_lock lock(guard_);
    if (data != nullptr && sizes_.erase(static_cast<const char*>(data)) == 0)
      return remember(cudaErrorInvalidValue);
    std::free(data);
    return cudaSuccess;
  }

  /// Of other memory nothing is known, so it never overflows.
  bool overflows(const void* data, std::size_t bytes) {
    const std::scoped_lock lock(guard_);
    const auto* const start = static_cast<const char*>(data);
    const auto found = sizes_.lower_bound(start);
    if (found == sizes_.end()) return false;
    const auto offset = static_cast<std::size_t>(start - found->first);
    return offset < found->second && bytes > found->second - offset;
  }

 private:
  std::mutex guard_;
  std::map<const char*, std::size_t, std::greater<>> sizes_;
};

inline bool has_room(const void* data, std::size_t bytes) {
  return data != nullptr && !allocations::instance().overflows(data, bytes);
}

inline cudaError_t checked_copy(void* to, const void* from, std::size_t bytes) {
  if (bytes == 0) return cudaSuccess;
  if (!has_room(to, bytes) || !has_room(from, bytes)) return remember(cudaErrorInvalidValue);
  std::memmove(to, from, bytes);
  return cudaSuccess;
}

inline cudaError_t checked_fill(void* to, int byte, std::size_t bytes) {
  if (bytes == 0) return cudaSuccess;
  if (!has_room(to, bytes)) return remember(cudaErrorInvalidValue);
  std::memset(to, byte, bytes);
  return cudaSuccess;
}

/// Null if the variable is too short.
template <class T>
void* part_of(const T& variable, std::size_t offset, std::size_t bytes) {
  if (offset > sizeof(T) || bytes > sizeof(T) - offset) return nullptr;
  return static_cast<char*>(const_cast<void*>(static_cast<const volatile void*>(&variable))) +
         offset;
}

struct error_words {
  const char *name, *meaning;
};

inline error_words words_for(cudaError_t code) {
  if (code == cudaSuccess) return {"cudaSuccess", "no error"};
  if (code == cudaErrorInvalidValue) return {"cudaErrorInvalidValue", "invalid argument"};
  if (code == cudaErrorMemoryAllocation) return {"cudaErrorMemoryAllocation", "out of memory"};
  return {"unrecognized error code", "unrecognized error code"};
}

}  // namespace cb::detail

// Always inlined, these never stand in for the real ones in a program that has those too.
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
#define CB_RUNTIME_CALL extern "C" [[gnu::always_inline]] inline

CB_RUNTIME_CALL cudaError_t cudaMalloc(void** data, std::size_t bytes) {
  return cb::detail::allocations::instance().allocate(data, bytes);
}
CB_RUNTIME_CALL cudaError_t cudaMallocManaged(void** data, std::size_t bytes, unsigned /*flags*/) {
  return cudaMalloc(data, bytes);
}
CB_RUNTIME_CALL cudaError_t cudaMallocHost(void** data, std::size_t bytes) {
  return cudaMalloc(data, bytes);
}
CB_RUNTIME_CALL cudaError_t cudaHostAlloc(void** data, std::size_t bytes, unsigned /*flags*/) {
  return cudaMalloc(data, bytes);
}
CB_RUNTIME_CALL cudaError_t cudaFree(void* data) {
  return cb::detail::allocations::instance().free(data);
}
CB_RUNTIME_CALL cudaError_t cudaFreeHost(void* data) { return cudaFree(data); }

CB_RUNTIME_CALL cudaError_t cudaMemset(void* to, int byte, std::size_t bytes) {
  return cb::detail::checked_fill(to, byte, bytes);
}
CB_RUNTIME_CALL cudaError_t cudaMemcpy(void* to, const void* from, std::size_t bytes,
                                       cudaMemcpyKind /*kind*/) {
  return cb::detail::checked_copy(to, from, bytes);
}

template <class T>
cudaError_t cudaMemcpyToSymbol(const T& symbol, const void* from, std::size_t bytes,
                               std::size_t offset = 0,
                               cudaMemcpyKind /*kind*/ = cudaMemcpyHostToDevice) {
  return cb::detail::checked_copy(cb::detail::part_of(symbol, offset, bytes), from, bytes);
}
template <class T>
cudaError_t cudaMemcpyFromSymbol(void* to, const T& symbol, std::size_t bytes,
                                 std::size_t offset = 0,
                                 cudaMemcpyKind /*kind*/ = cudaMemcpyDeviceToHost) {
  return cb::detail::checked_copy(to, cb::detail::part_of(symbol, offset, bytes), bytes);
}

/// A launch has ended when it returns, and throws if it fails.
CB_RUNTIME_CALL cudaError_t cudaDeviceSynchronize() { return cudaSuccess; }

CB_RUNTIME_CALL cudaError_t cudaPeekAtLastError() { return cb::detail::last_runtime_error; }
CB_RUNTIME_CALL cudaError_t cudaGetLastError() {
  return std::exchange(cb::detail::last_runtime_error, cudaSuccess);
}
CB_RUNTIME_CALL const char* cudaGetErrorName(cudaError_t code) {
  return cb::detail::words_for(code).name;
}
CB_RUNTIME_CALL const char* cudaGetErrorString(cudaError_t code) {
  return cb::detail::words_for(code).meaning;
}

#undef CB_RUNTIME_CALL
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
