// Host code works on runs: some thousands of neighbours, in an array that stays in the L1 cache.
#pragma once

#include <cb/operand/flat.cuh>
#include <cb/operand/leaf.cuh>
#include <cb/operand/row.cuh>
#include <cb/simt/host_vector.cuh>

#include <memory>

namespace cb::detail {

inline constexpr int host_run = 2048;

/// Calls `f(i)` for each i below `count`. No call may read what another writes. Most go in a loop
/// of whole vectors, the only kind that g++ vectorises at -O2.
template <class F>
void for_each_lane(int count, const F& f) {
  const int whole = count & -16;
  CB_INDEPENDENT
  for (int i = 0; i < whole; ++i) f(i);
  for (int i = whole; i < count; ++i) f(i);
}

/// The same, but with no slow tail: its last vectors overlap the others. So `f(i)` may be called
/// twice.
template <class F>
void cover_lanes(int count, const F& f) {
  detail::for_each_lane(count < 16 ? count : count & -16, f);
  if (count > 16 && count % 16 != 0) detail::for_each_lane(16, [&](int i) { f(count - 16 + i); });
}

/// Does `total = combine(total, value(i))` for each i, which is vectorised for integers.
template <class Total, class Get, class Combine>
Total fold_lanes(int count, Total total, const Get& value, const Combine& combine) {
  const int whole = count & -64;
  for (int i = 0; i < whole; ++i) total = combine(total, value(i));
  for (int i = whole; i < count; ++i) total = combine(total, value(i));
  return total;
}

/// Starts to fetch the element's cache line, if x has that element in memory.
template <class X>
void prefetch_on_host(const X& x, index_t i) {
  if constexpr (requires { x.node(); }) {
    if (i >= x.size()) return;
    x.node().for_each_leaf([at = x.place(i)]<class Leaf>(const Leaf& leaf) {
      if constexpr (Leaf::in_memory && Leaf::rank == std::decay_t<decltype(x.node())>::rank)
        __builtin_prefetch(&leaf[at]);
    });
  }
}

/// Calls `f(line, i, place)` for so many elements of x from `at` along the last axis. The element
/// is `line(i)`, and places count from `first_place`.
template <class X, class F>
[[gnu::flatten]] void for_each_of_line(const X& x, const coords<X::rank>& at, int first_place,
                                       int count, const F f) {
  if (x.has_unit_stride()) {
    const auto line = x.template line<true>(at, 1);
    return detail::for_each_lane(count, [&](int i) { f(line, i, first_place + i); });
  }
  const auto line = x.line(at, 1);
  for (int i = 0; i < count; ++i) f(line, i, first_place + i);
}

/// The same for so many elements in row-major order, whose places count from 0.
template <class X, class F>
void for_each_of_run(const flat<X>& x, index_t first, int count, const F& f) {
  constexpr int last = X::rank - 1;
  for (int done = 0, part = 0; done < count; done += part) {
    const auto at = x.place(first + done);
    part = static_cast<int>(lesser<index_t>(count - done, x.node().extent(last) - at[last]));
    detail::for_each_of_line(x.node(), at, done, part, f);
  }
}

template <class T>
auto copier_into(T* buffer) {
  return
      [buffer](const auto& line, int i, int place) { std::construct_at(buffer + place, line(i)); };
}

/// So many elements from `first`: where they lie, if they are neighbours in memory, and otherwise
/// in `buffer`.
template <class X, class T>
const T* read_run(const X& x, index_t first, int count, T* buffer) {
  for (int i = 0; i < count; ++i) std::construct_at(buffer + i, x[first + i]);
  return buffer;
}

template <class X, class T>
const T* read_run(const row_of<X>& row, index_t first, int count, T* buffer) {
  const auto at = row.at.with(row.last, first);
  if constexpr (is_view<X>) {
    if (row.x.has_unit_stride()) return &row.x[at];
  }
  detail::for_each_of_line(row.x, at, 0, count, detail::copier_into(buffer));
  return buffer;
}

template <class X, class T>
const T* read_run(const flat<X>& x, index_t first, int count, T* buffer) {
  const row_of<X> row{x.node(), x.place(first)};
  if (row.at[row.last] + count <= row.size())
    return detail::read_run(row, row.at[row.last], count, buffer);
  detail::for_each_of_run(x, first, count, detail::copier_into(buffer));
  return buffer;
}

}  // namespace cb::detail
