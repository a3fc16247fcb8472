// The memory that the runtime gives out. It all lies in one range of addresses, with a table of its
// pages, so one look tells whether an access is allowed.
#pragma once

#include <cb/core/runtime/arithmetic.cuh>

#include <sys/mman.h>

#include <cstdint>
#include <map>
#include <mutex>
#include <optional>

namespace cb::nvcc {

enum class memory_space : std::uint8_t { pageable, pinned, managed, device };

struct allocation {
  std::uintptr_t start = 0;
  std::size_t bytes = 0;
  memory_space space = memory_space::pageable;
  const char* name = nullptr;  // of a variable

  bool holds(std::uintptr_t first, std::size_t count) const {
    return first - start <= bytes && count <= bytes - (first - start);
  }
};

inline std::uintptr_t number_of(const volatile void* address) {
  return reinterpret_cast<std::uintptr_t>(address);
}

/// Zeros, which take no memory until they are touched.
inline void* reserve_zeros(std::size_t bytes) {
  void* const data = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (data == MAP_FAILED) throw std::bad_alloc();
  return data;
}

/// An allocation starts on a page, and has a gap on each side. Addresses are used again only once
/// all the others have been, so that a pointer to freed memory stays wrong.
class arena {
 public:
  static constexpr std::size_t gap_bytes = 64 << 10;

  static bool contains(std::uintptr_t address) { return address - begin < size; }

  /// For an address that it contains.
  static bool allows(std::uintptr_t address, std::size_t bytes, bool by_device) {
    const std::size_t last = address - begin + bytes - 1;
    const page& found = pages[last / page_bytes];
    return last % page_bytes < found.bytes && (by_device || found.is_for_host_too);
  }

  /// Null if there is no room.
  static void* allocate(std::size_t bytes, memory_space space) {
    const std::scoped_lock lock(guard);
    if (size == 0) open();
    if (bytes > capacity / 2) return nullptr;
    for (const std::uintptr_t from : {next, begin}) {
      std::uintptr_t start = from + gap_bytes;
      for (auto other = live().lower_bound(from);
           other != live().end() && other->first < start + bytes + gap_bytes; ++other)
        start = end_of(other->second) + gap_bytes;
      if (start + bytes + gap_bytes > begin + size) continue;
      const allocation made = live()[start] = {start, bytes, space};
      mark(made, true);
      next = end_of(made);
      in_use += bytes;
      return pointer_to(start);
    }
    return nullptr;
  }

  static void free(const allocation& old) {
    const std::scoped_lock lock(guard);
    if (live().erase(old.start) == 0) return;
    mark(old, false);
    in_use -= old.bytes;
    madvise(pointer_to(old.start), end_of(old) - old.start, MADV_DONTNEED);
  }

  /// The one that holds the address, or else the nearest that lies within a gap of it.
  static std::optional<allocation> near(std::uintptr_t address) {
    const std::scoped_lock lock(guard);
    auto after = live().upper_bound(address + gap_bytes / 2);
    if (after == live().begin()) return std::nullopt;
    const allocation& found = (--after)->second;
    if (address >= end_of(found) + gap_bytes / 2) return std::nullopt;
    return found;
  }

  static std::size_t bytes_in_use() {
    const std::scoped_lock lock(guard);
    return in_use;
  }

 private:
  static constexpr std::size_t page_bytes = 4096, capacity = std::size_t{128} << 30;

  struct page {
    std::uint16_t bytes;  // that are allocated, from its start
    bool is_for_host_too;
  };

  static void open() {
    pages = static_cast<page*>(reserve_zeros((capacity / page_bytes + 1) * sizeof(page)));
    next = begin = number_of(reserve_zeros(capacity));
    size = capacity;
  }

  static void* pointer_to(std::uintptr_t address) { return std::bit_cast<void*>(address); }

  /// The system's pages may be as large as a gap, and must not be shared.
  static std::uintptr_t end_of(const allocation& a) {
    return a.start + detail::round_up(a.bytes, gap_bytes);
  }

  static void mark(const allocation& a, bool is_live) {
    for (std::size_t done = 0; done < a.bytes; done += page_bytes)
      pages[(a.start - begin + done) / page_bytes] = {
          static_cast<std::uint16_t>(is_live ? detail::lesser(a.bytes - done, page_bytes) : 0),
          a.space != memory_space::device};
  }

  static std::map<std::uintptr_t, allocation>& live() {
    static auto& by_start = *new std::map<std::uintptr_t, allocation>;
    return by_start;
  }

  static inline std::mutex guard;
  static inline std::uintptr_t begin = 0, next = 0;
  static inline std::size_t size = 0, in_use = 0;
  static inline page* pages = nullptr;
};

}  // namespace cb::nvcc
