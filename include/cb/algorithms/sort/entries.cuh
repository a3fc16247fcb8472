// The teaching rungs sort one array, with an entry for each element of every line. Entries go by
// their line first, and by their index last, so the rungs needn't think of lines or of ties.
#pragma once

#include <cb/algorithms/sort/algorithm.cuh>

namespace CB_LOCAL cb {
namespace detail {

template <class T>
struct sort_entry {
  sort_line line;
  indexed<T> element;
};

template <class Order>
struct entry_order {
  Order order;

  template <class T>
  CB_HOST_DEVICE bool operator()(const sort_entry<T>& a, const sort_entry<T>& b) const {
    if (a.line.start != b.line.start || a.line.length == 0 || b.line.length == 0)
      return a.line.start < b.line.start;
    if (order(a.element.value, b.element.value)) return true;
    return !order(b.element.value, a.element.value) && a.element.index < b.element.index;
  }
};

template <class Lines, class T>
static __global__ void make_entries(Lines lines, sort_entry<T>* entries) {
  for (const index_t position : grid_stride(lines.elements())) {
    const sort_line line = lines.line_with(position);
    const index_t i = position - line.start;
    const T value = line.length > 0 ? T(lines.part_of(lines.x, line)(i)) : detail::zero_bits<T>();
    ::new (entries + position) sort_entry<T>{line, {value, i}};
  }
}

template <class Lines, class T>
static __global__ void store_entries(Lines lines, const sort_entry<T>* entries) {
  for (const index_t position : grid_stride(lines.elements())) {
    const auto [line, element] = entries[position];
    if (detail::is_below(position - line.start, line.length))
      detail::store_sorted(lines.part_of(lines.out, line), coords<1>{position - line.start},
                           element);
  }
}

/// `sort(entries, spare, count)` returns whichever of the two arrays then has them in order.
template <class Lines, class Sort>
void sort_as_entries(const context& ctx, const Lines& lines, const Sort& sort) {
  using entry = sort_entry<typename Lines::element>;
  constexpr int threads = 256;
  const index_t count = lines.elements(), blocks = blocks_to_fill(count, threads);
  const scratch<entry> memory(ctx, 2 * count);
  detail::enqueue(ctx, {"make_entries"}, {blocks, threads}, make_entries, lines, memory.data());
  const entry* const sorted = sort(memory.data(), memory.data() + count, count);
  detail::enqueue(ctx, {"store_entries"}, {blocks, threads}, store_entries, lines, sorted);
}

}  // namespace detail
}  // namespace cb
