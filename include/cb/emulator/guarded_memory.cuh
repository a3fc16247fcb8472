// Memory with a forbidden stretch on each side, so that to run off an end is a fault, and not
// damage to something else.
#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <cstdint>
#include <new>
#include <span>

#if __has_include(<sanitizer/asan_interface.h>)
#include <sanitizer/asan_interface.h>
#if __has_feature(address_sanitizer) || defined(__SANITIZE_ADDRESS__)
#define CB_ADDRESS_SANITIZER
#endif
#endif

namespace cb::detail {

using byte_span = std::span<unsigned char>;

inline bool contains(std::span<const unsigned char> bytes, const void* address) {
  return reinterpret_cast<std::uintptr_t>(address) -
             reinterpret_cast<std::uintptr_t>(bytes.data()) <
         bytes.size();
}

class guarded_memory {
 public:
  /// `size` is whole pages.
  explicit guarded_memory(std::size_t size) {
    const std::size_t total = size + 2 * guard_bytes;
    void* const start =
        mmap(nullptr, total, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start == MAP_FAILED) throw std::bad_alloc();
    whole_ = {static_cast<unsigned char*>(start), total};
    mprotect(bytes().data(), size, PROT_READ | PROT_WRITE);
  }
  guarded_memory(const guarded_memory&) = delete;
  guarded_memory& operator=(const guarded_memory&) = delete;
  ~guarded_memory() {
    allow_only(bytes());
    munmap(whole_.data(), whole_.size());
  }

  byte_span bytes() const { return whole_.subspan(guard_bytes, whole_.size() - 2 * guard_bytes); }

  bool guards(const void* address) const {
    return contains(whole_, address) && !contains(bytes(), address);
  }

  /// Tells AddressSanitizer, if there is one, that only this part is in use.
  void allow_only([[maybe_unused]] byte_span part) const {
#ifdef CB_ADDRESS_SANITIZER
    if (part.size() < bytes().size()) ASAN_POISON_MEMORY_REGION(bytes().data(), bytes().size());
    ASAN_UNPOISON_MEMORY_REGION(part.data(), part.size());
#endif
  }

 private:
  static constexpr std::size_t guard_bytes = std::size_t{4} << 20;

  byte_span whole_;
};

}  // namespace cb::detail
