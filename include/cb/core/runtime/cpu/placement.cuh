// On the CPU back end all memory is in one place, and there is nothing to move.
#pragma once

#include <cb/core/runtime/cpu/memory.cuh>
#include <cb/emulator/device.cuh>

namespace cb::detail {

inline int current_device(const char* /*call*/) { return 0; }
inline void use_device(const char* /*call*/, int /*device*/) {}
inline memory_kind kind_of(const char* /*call*/, const void* /*data*/) {
  return memory_kind::pinned;
}
inline void* allocate_pinned(const char* /*call*/, std::size_t bytes) {
  return ::operator new(bytes);
}
inline void free_pinned(void* data) noexcept { ::operator delete(data); }
inline void* allocate_device(const char* /*call*/, std::size_t bytes) {
  return heap::allocate({}, bytes, scratch_alignment);
}
inline void free_device(void* data) noexcept { heap::deallocate({}, data, 0, scratch_alignment); }
inline std::size_t free_device_bytes() { return device_info().memory_bytes; }
inline void prefetch_bytes(const context& /*ctx*/, const void* /*data*/, std::size_t /*bytes*/,
                           location /*where*/) {}
inline void advise_bytes(const char* /*call*/, const void* /*data*/, std::size_t /*bytes*/,
                         advice /*hint*/, location /*where*/) {}

}  // namespace cb::detail
