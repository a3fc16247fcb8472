// Where scratch comes from: cb's own pool, or a resource that the caller names.
#pragma once

#include <cb/core/runtime/config.cuh>

#include <concepts>
#include <memory>

struct CUstream_st;

namespace cb {

/// `cudaStream_t`, named without the toolkit's headers.
using native_stream = CUstream_st*;

namespace detail {

inline constexpr std::size_t scratch_alignment = 256;

template <class R>
concept scratch_resource = requires(R& r, native_stream stream, void* data, std::size_t bytes) {
  { r.allocate(stream, bytes, scratch_alignment) } -> std::convertible_to<void*>;
  r.deallocate(stream, data, bytes, scratch_alignment);
};

/// Any resource, or none. It isn't owned.
class resource_ref {
 public:
  resource_ref() = default;

  template <scratch_resource R>
  explicit resource_ref(R& resource)
      : resource_(const_cast<std::remove_const_t<R>*>(std::addressof(resource))),
        allocate_([](void* r, native_stream stream, std::size_t bytes) -> void* {
          return static_cast<R*>(r)->allocate(stream, bytes, scratch_alignment);
        }),
        deallocate_([](void* r, native_stream stream, void* data, std::size_t bytes) {
          static_cast<R*>(r)->deallocate(stream, data, bytes, scratch_alignment);
        }) {}

  explicit operator bool() const { return resource_ != nullptr; }

  void* allocate(native_stream stream, std::size_t bytes) const {
    return allocate_(resource_, stream, bytes);
  }
  void deallocate(native_stream stream, void* data, std::size_t bytes) const {
    deallocate_(resource_, stream, data, bytes);
  }

 private:
  void* resource_ = nullptr;
  void* (*allocate_)(void*, native_stream, std::size_t) = nullptr;
  void (*deallocate_)(void*, native_stream, void*, std::size_t) = nullptr;
};

}  // namespace detail
}  // namespace cb
