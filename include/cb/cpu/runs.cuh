// Host code works on runs: some thousands of neighbours, in an array that stays in the L1 cache.
#pragma once

#include <cb/core/operand/flat.cuh>
#include <cb/core/operand/interior.cuh>
#include <cb/core/operand/row.cuh>
#include <cb/cpu/prefetch.cuh>

#include <memory>

namespace cb::detail {

inline constexpr int host_run = 2048;

/// Calls `f(i)` for each i below `count`. No call may read what another writes. Most go in blocks
/// of a fixed length, the only loops that g++ reliably vectorises at -O2. The `lines`, which `f`
/// indexes by i, are fetched ahead.
template <class F, class... Lines>
void for_each_lane(int count, const F& f, [[maybe_unused]] prefetcher ahead = {},
                   const Lines&... lines) {
  int first = 0;
  for (; first + host_block <= count; first += host_block) {
    (ahead.reached(lines, coords<1, int>{first}), ...);
    CB_INDEPENDENT
    CB_HOST_UNROLL(4)
    for (int e = 0; e < host_block; ++e) f(first + e);
  }
  for (int i = first; i < count; ++i) f(i);
}

/// The same in blocks of one widest vector, for short rows and a costly `f`.
template <class F>
void for_each_lane_of_short_row(int count, const F& f) {
  constexpr int block = 16;
  int first = 0;
  for (; first + block <= count; first += block) {
    CB_INDEPENDENT
    for (int e = 0; e < block; ++e) f(first + e);
  }
  for (int i = first; i < count; ++i) f(i);
}

/// Calls `f(first)` for blocks that cover `count` elements, which must fill one. So that there is
/// no slow tail, the last may overlap the one before.
template <class F>
void cover_with_blocks(int count, const F& f) {
  for (int first = 0; first < count; first += host_block) f(lesser(first, count - host_block));
}

/// Does `total = combine(total, value(i))` for each i, which is vectorised for integers.
template <class Total, class Get, class Combine>
Total fold_lanes(int count, Total total, const Get& value, const Combine& combine) {
  const int whole = count & -64;
  for (int i = 0; i < whole; ++i) total = combine(total, value(i));
  for (int i = whole; i < count; ++i) total = combine(total, value(i));
  return total;
}

/// Calls `f(line, i, place)` for so many elements of x from `at` along the last axis. The element
/// is `line(i)`, and places count from `first_place`.
template <class X, class F>
[[gnu::flatten]] void for_each_of_line(const X& x, const coords<X::rank>& at, int first_place,
                                       int count, const F f) {
  if constexpr (has_padding<X>) {
    const auto line = x.line(at, 1);
    region<1> inside{{0}, {count}};
    const auto plain = detail::without_borders(line, inside);
    const auto begin = static_cast<int>(inside.first[0]), end = static_cast<int>(inside.last[0]);
    for (int i = 0; i < begin; ++i) f(line, i, first_place + i);
    if (begin < end)
      detail::for_each_of_line(plain, inside.first, first_place + begin, end - begin, f);
    for (int i = end; i < count; ++i) f(line, i, first_place + i);
  } else if (x.has_unit_stride()) {
    const auto line = x.template line<true>(at, 1);
    detail::for_each_lane(count, [&](int i) { f(line, i, first_place + i); }, prefetcher(x), line);
  } else {
    const auto line = x.line(at, 1);
    for (int i = 0; i < count; ++i) f(line, i, first_place + i);
  }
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

template <class T>
struct run_of {
  const T* values;
  int count;
  prefetcher ahead{};
};

/// So many elements from `first`: where they lie, if they are neighbours in memory, and otherwise
/// in `buffer`.
template <class X, class T>
run_of<T> read_run(const X& x, index_t first, int count, T* buffer) {
  for (int i = 0; i < count; ++i) std::construct_at(buffer + i, x[first + i]);
  return {buffer, count};
}

template <class X, class T>
run_of<T> read_run(const row_of<X>& row, index_t first, int count, T* buffer) {
  const auto at = row.at.with(row.last, first);
  if constexpr (is_view<X>) {
    if (row.x.has_unit_stride()) return {&row.x[at], count, prefetcher(row.x)};
  }
  detail::for_each_of_line(row.x, at, 0, count, detail::copier_into(buffer));
  return {buffer, count};
}

template <class X, class T>
run_of<T> read_run(const flat<X>& x, index_t first, int count, T* buffer) {
  const row_of<X> row{x.node(), x.place(first)};
  if (row.at[row.last] + count <= row.size())
    return detail::read_run(row, row.at[row.last], count, buffer);
  detail::for_each_of_run(x, first, count, detail::copier_into(buffer));
  return {buffer, count};
}

}  // namespace cb::detail
