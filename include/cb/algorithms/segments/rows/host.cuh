// Segments of rows with no GPU. A thread takes a segment row by row, with a state for each column.
#pragma once

#include <cb/algorithms/common/reduction/serial_sums.cuh>
#include <cb/algorithms/segments/host.cuh>

#include <vector>

namespace CB_LOCAL cb {
namespace detail {

/// Calls `f(s, first, last, left, count)` for the rows of each segment, and so many of their
/// columns from `left`. Threads share out the short segments, and then the columns of each long
/// one.
template <class X, class Offsets, class F>
void for_each_row_segment_on_host(const X& x, const Offsets& offsets, const F& f) {
  const index_t columns = x.extent(1), piece = greater<index_t>(host_piece / columns, host_block);
  constexpr index_t fewest_columns = 16, most_columns = 1 << 16;
  detail::for_each_segment_on_host(
      x, offsets,
      [&](index_t s, const segment_of<X>& rows) {
        const index_t share =
            rows.size() > piece
                ? round_up(ceil_div<index_t>(columns, host_threads()), fewest_columns)
                : columns;
        detail::parallel_chunks(columns, lesser(share, most_columns),
                                [&](index_t left, index_t right) {
                                  f(s, rows.first, rows.last, left, static_cast<int>(right - left));
                                });
      },
      piece);
}

/// The states of so many columns, over the rows from `first` to below `last`, of which there are
/// some. Many rows are halved, since a long serial sum would drift.
template <class X, class Reducer>
auto reduce_rows_of_segment(const X& x, const Reducer& reducer, index_t start, index_t first,
                            index_t last, index_t left, int count)
    -> std::vector<register_array<state_t<Reducer, X>, 1>> {
  constexpr index_t most_in_series = 128;
  if (last - first > most_in_series) {
    const index_t middle = (first + last) / 2;
    auto earlier = detail::reduce_rows_of_segment(x, reducer, start, first, middle, left, count);
    const auto later = detail::reduce_rows_of_segment(x, reducer, start, middle, last, left, count);
    for (int c = 0; c < count; ++c) earlier[c].set(0, reducer.combine(earlier[c][0], later[c][0]));
    return earlier;
  }
  std::vector<register_array<state_t<Reducer, X>, 1>> totals(static_cast<std::size_t>(count));
  auto* const sums = totals.data();
  detail::for_each_of_line(x, {first, left}, 0, count, [&](const auto& line, int e, int c) {
    sums[c].set(0, reducer.lift(value_t<X>(line(e)), first - start));
  });
  for (index_t i = first + 1; i < last; ++i)
    detail::for_each_of_line(x, {i, left}, 0, count, [&](const auto& line, int e, int c) {
      sums[c].set(0, detail::with_element(reducer, sums[c][0], value_t<X>(line(e)), i - start));
    });
  return totals;
}

template <class X, class Offsets, class Reducer, class Results>
void reduce_row_segments_on_host(const X& x, const Offsets& offsets, const Reducer& reducer,
                                 const Results& results) {
  detail::for_each_row_segment_on_host(
      x, offsets, [&](index_t s, index_t first, index_t last, index_t left, int count) {
        if (first == last) {
          for (int c = 0; c < count; ++c) results.store_nothing(coords<2>{s, left + c});
          return;
        }
        const auto totals =
            detail::reduce_rows_of_segment(x, reducer, first, first, last, left, count);
        for (int c = 0; c < count; ++c)
          results.out().node().store(coords<2>{s, left + c}, results.finish(totals[c][0]));
      });
}

template <class Reducer, class X, class Offsets, class Results>
void scan_row_segments_on_host(const X& x, const Offsets& offsets, const Results& results) {
  detail::for_each_row_segment_on_host(
      x, offsets, [&](index_t /*s*/, index_t first, index_t last, index_t left, int count) {
        std::vector<tiered_total<state_t<Reducer, X>>> totals(static_cast<std::size_t>(count));
        for (index_t i = first; i < last; ++i)
          for (int c = 0; c < count; ++c)
            results.out.node().store(
                coords<2>{i, left + c},
                totals[c].advance(results, value_t<X>(x(i, left + c)), i - first));
      });
}

}  // namespace detail
}  // namespace cb
