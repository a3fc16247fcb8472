// A core's own prefetcher stops at the end of each page, and keeps too few loads in flight to fill
// a server's memory bus. So host loops ask for what they will need a little later.
#pragma once

#include <cb/core/operand/node.cuh>
#include <cb/cpu/vector.cuh>

namespace cb::detail {

/// A loop takes so many elements between two calls of a `prefetcher`.
inline constexpr int host_block = 16;

class prefetcher {
 public:
  /// It fetches nothing.
  prefetcher() = default;

  /// For loops along the last axis of these operands. It fetches nothing for small ones, which may
  /// well be in the cache, or if what follows a short row isn't the next one.
  template <node_like... Nodes>
  explicit prefetcher(const Nodes&... operands) : is_on_(true) {
    (operands.for_each_leaf([&](const auto& leaf) { is_on_ = is_on_ && streams(leaf); }), ...);
  }

  /// The loop has reached the block that starts here.
  template <class T>
  [[gnu::always_inline]] void reached(const T* block) const {
    if (!is_on_) return;
    // What is fetched may lie past the array, where a prefetch does no harm, but a pointer may not
    // point.
    const auto address = reinterpret_cast<std::uintptr_t>(block);
    CB_HOST_UNROLL(4)
    for (std::size_t byte = 0; byte < host_block * sizeof(T); byte += line_bytes)
      // NOLINTNEXTLINE(performance-no-int-to-ptr)
      __builtin_prefetch(reinterpret_cast<const void*>(line_to_fetch(address + byte)));
    asm volatile("");  // g++ drops a call that does nothing but prefetch
  }

  /// The same for each array behind an operand.
  template <node_like Node, class I>
  void reached(const Node& x, const coords<Node::rank, I>& at) const {
    x.for_each_leaf([&]<class Leaf>(const Leaf& leaf) {
      if constexpr (Leaf::in_memory) reached(&leaf[at]);
    });
  }

 private:
  static constexpr index_t line_bytes = 64, page_bytes = 4096, least_bytes = 1 << 20;
  static constexpr index_t window_pages = 4, window_bytes = window_pages * page_bytes;

  /// While a loop reads one window of memory, it fetches the next, a line from each page in turn.
  /// The core's own prefetcher then follows all of those pages at once.
  static std::uintptr_t line_to_fetch(std::uintptr_t address) {
    const std::uintptr_t next_window = (address / window_bytes + 1) * window_bytes;
    const std::uintptr_t line = address % window_bytes / line_bytes;
    return next_window + line % window_pages * page_bytes + line / window_pages * line_bytes;
  }

  template <class Leaf>
  static bool streams(const Leaf& leaf) {
    constexpr int last = Leaf::rank - 1, outer = greater(last - 1, 0);
    constexpr index_t size = sizeof(value_t<Leaf>);
    return !Leaf::in_memory ||
           (leaf.has_unit_stride() && leaf.size() * size >= least_bytes &&
            (leaf.extent(last) * size >= 4 * window_bytes ||
             (leaf.stride(outer) >= 0 && leaf.stride(outer) <= leaf.extent(last))));
  }

  bool is_on_ = false;
};

/// For a loop that knows better than a `prefetcher` what it will need: fetches the block from
/// element i of each array behind a line, which may lie past its end.
template <node_like Line>
[[gnu::always_inline]] inline void prefetch_block(const Line& line, int i) {
  line.for_each_leaf([&]<class Leaf>(const Leaf& leaf) {
    if constexpr (Leaf::in_memory) {
      constexpr std::size_t size = sizeof(value_t<Leaf>), line_bytes = 64;
      for (std::size_t byte = 0; byte < host_block * size; byte += line_bytes)
        // NOLINTNEXTLINE(performance-no-int-to-ptr)
        __builtin_prefetch(reinterpret_cast<const void*>(
                               reinterpret_cast<std::uintptr_t>(leaf.data()) + i * size + byte),
                           0, 2);
      asm volatile("");  // g++ drops a call that does nothing but prefetch
    }
  });
}

}  // namespace cb::detail
