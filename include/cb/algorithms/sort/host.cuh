// `sort` with no GPU. Host threads share out the lines. A line that is long beside the others is
// cut into a run for each thread, and they then share each merge by the merge path.
#pragma once

#include <cb/algorithms/common/offsets_path.cuh>
#include <cb/algorithms/sort/algorithm.cuh>
#include <cb/algorithms/sort/host_runs.cuh>
#include <cb/cpu/vector.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// So many elements are worth a thread.
inline constexpr index_t host_sort_share = 1 << 15;

template <class Lines, class Order>
class host_line_sorter {
  using T = typename Lines::element;
  using entry = host_entry<T, std::conditional_t<Lines::has_indices, sort_index, ignored>>;

 public:
  host_line_sorter(const Lines& lines, const Order& order) : lines_(lines), order_(order) {}

  /// Lines that lie side by side in memory are read and written together.
  [[gnu::flatten]] void sort_together(const sort_line* first, int count) {
    const index_t length = first->length;
    make_room((count + 1) * length);
    entry* const entries = memory_.data();
    const auto parts_of = [&](const auto& all) {
      register_array<decltype(lines_.part_of(all, *first)), most_together> parts;
      for (int l = 0; l < count; ++l) parts.set(l, lines_.part_of(all, first[l]));
      return parts;
    };
    const auto x = parts_of(lines_.x);
    for_each_element(count, length, [&](int l, index_t i) { load(entries + l * length, x[l], i); });
    for (int l = 0; l < count; ++l)
      detail::sort_run(entries + l * length, entries + count * length, length, order_);
    const auto out = parts_of(lines_.out);
    for_each_element(count, length,
                     [&](int l, index_t i) { store(entries + l * length, out[l], i); });
  }

  void sort_on_all_threads(const sort_line& line) {
    make_room(2 * line.length);
    entry *from = memory_.data(), *to = from + line.length;
    const index_t share = greater(ceil_div<index_t>(line.length, host_threads()), host_sort_share);
    detail::parallel_chunks(line.length, share, [&](index_t first, index_t last) {
      const auto x = lines_.part_of(lines_.x, line);
      for (index_t i = first; i < last; ++i) load(from, x, i);
      detail::sort_run(from + first, to + first, last - first, order_);
    });
    for (index_t run = share; run < line.length; run *= 2, std::swap(from, to))
      detail::merge_runs_on_host(from, to, line.length, run, share, by_value<Order>{order_});
    detail::parallel_chunks(line.length, share, [&](index_t first, index_t last) {
      const auto out = lines_.part_of(lines_.out, line);
      for (index_t i = first; i < last; ++i) store(from, out, i);
    });
  }

  static constexpr int most_together = 16;

 private:
  void make_room(index_t count) {
    if (count > room_) memory_ = host_buffer<entry>(room_ = greater(count, room_ + room_ / 2));
  }

  static void for_each_element(int lines, index_t length, const auto& f) {
    if (lines == 1) {
      for (index_t i = 0; i < length; ++i) f(0, i);
      return;
    }
    for (index_t i = 0; i < length; ++i)
      for (int l = 0; l < lines; ++l) f(l, i);
  }

  static void load(entry* entries, const auto& x, index_t i) {
    ::new (static_cast<void*>(entries + i)) entry{x(i), decltype(entry::index)(i)};
  }
  static void store(const entry* entries, const auto& out, index_t i) {
    indexed<T> element{entries[i].value, 0};
    if constexpr (Lines::has_indices) element.index = entries[i].index;
    detail::store_sorted(out, coords<1>{i}, element);
  }

  const Lines& lines_;
  const Order& order_;
  index_t room_ = 0;
  host_buffer<entry> memory_{0};
};

/// Calls `task(sorter, first, last)` for pieces of [0, count). A thread keeps its sorter's memory.
template <class Lines, class Order, class Task>
void share_out_lines(const Lines& lines, const Order& order, index_t count, const Task& task) {
  const auto threads = clamped<index_t>(lines.elements() / host_sort_share, 1, host_threads());
  detail::parallel_chunks(count, ceil_div(count, threads), [&](index_t first, index_t last) {
    host_line_sorter<Lines, Order> sorter(lines, order);
    task(sorter, first, last);
  });
}

template <class Lines>
bool needs_all_threads(const Lines& lines, index_t length) {
  return length > greater(lines.elements() / (4 * host_threads()), 2 * host_sort_share);
}

template <class X, class Out, class Order>
void sort_on_host(const rows_to_sort<X, Out>& rows, const Order& order) {
  using sorter = host_line_sorter<rows_to_sort<X, Out>, Order>;
  if (detail::needs_all_threads(rows, rows.longest())) {
    sorter all(rows, order);
    for (index_t r = 0; r < rows.count(); ++r) all.sort_on_all_threads(rows.line(r));
    return;
  }
  const int together = detail::fastest_axis(rows.x) == X::rank - 1 ? 1 : sorter::most_together;
  detail::share_out_lines(rows, order, rows.count(), [&](sorter& own, index_t first, index_t last) {
    for (; first < last; first += together) {
      sort_line some[sorter::most_together];
      const auto count = static_cast<int>(lesser<index_t>(last - first, together));
      for (int l = 0; l < count; ++l) some[l] = rows.line(first + l);
      own.sort_together(some, count);
    }
  });
}

template <class X, class Out, class Offsets, class Order>
void sort_on_host(const segments_to_sort<X, Out, Offsets>& lines, const Order& order) {
  using sorter = host_line_sorter<segments_to_sort<X, Out, Offsets>, Order>;
  const auto segments_before = [&](index_t steps) {
    return lesser(detail::offsets_within(lines.offsets, steps), lines.count());
  };
  detail::share_out_lines(lines, order, detail::path_length(lines.offsets),
                          [&](sorter& own, index_t first, index_t last) {
                            for (index_t s = segments_before(first), end = segments_before(last);
                                 s < end; ++s) {
                              const sort_line line = lines.line(s);
                              if (!detail::needs_all_threads(lines, line.length))
                                own.sort_together(&line, 1);
                            }
                          });
  sorter all(lines, order);
  for (index_t s = 0; s < lines.count(); ++s)
    if (detail::needs_all_threads(lines, lines.line(s).length))
      all.sort_on_all_threads(lines.line(s));
}

}  // namespace detail
}  // namespace cb
