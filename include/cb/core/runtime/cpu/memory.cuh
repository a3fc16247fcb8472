// Scratch memory on the CPU back end: the heap, which sanitizers can watch.
#pragma once

#include <cb/core/runtime/types.cuh>

#include <cstring>
#include <new>

namespace cb {
namespace detail {

struct heap {
  static void* allocate(native_stream /*stream*/, std::size_t bytes, std::size_t alignment) {
    return ::operator new(bytes, std::align_val_t{alignment});
  }
  static void deallocate(native_stream /*stream*/, void* data, std::size_t /*bytes*/,
                         std::size_t alignment) noexcept {
    ::operator delete(data, std::align_val_t{alignment});
  }
};

inline heap& default_pool(const char* /*call*/) {
  static heap only;
  return only;
}

inline void set_bytes(const context& /*ctx*/, void* data, int byte, std::size_t bytes) {
  std::memset(data, byte, bytes);
}

inline void copy_bytes(const context& /*ctx*/, void* to, const void* from, std::size_t bytes) {
  std::memcpy(to, from, bytes);
}

inline bool try_copy_bytes(const context& ctx, void* to, const void* from, std::size_t bytes) {
  copy_bytes(ctx, to, from, bytes);
  return true;
}

inline unsigned* counter_of_stream(const context& /*ctx*/) { return nullptr; }

/// Lends room for a result only: scratch costs too little here to be worth keeping.
class workspace_loan {
 public:
  explicit workspace_loan(const context& /*ctx*/) {}
  workspace_loan(const workspace_loan&) = delete;
  workspace_loan& operator=(const workspace_loan&) = delete;
  ~workspace_loan() = default;

  const workspace& get() const { return space_; }

 private:
  alignas(256) unsigned char result_[workspace::result_bytes];
  workspace space_{.result = result_};
};

}  // namespace detail

/// Waits for the device, and gives back all that cb keeps there. Call it before `cudaDeviceReset`.
/// The CPU back end keeps no scratch between calls.
///
/// ```cpp
/// cb::release_scratch();
/// assert(cb::sum(x) == n);  // cb takes what it needs again
/// ```
inline void release_scratch() {}

}  // namespace cb
