// Scans along an axis with no GPU. Host threads share out rows, or stripes of columns, which they
// read row by row.
#pragma once

#include <cb/algorithms/scan_axis/algorithm.cuh>
#include <cb/core/operand/box.cuh>
#include <cb/cpu/scan.cuh>

namespace CB_LOCAL cb {
namespace detail {

template <class X, class Reducer, class Results>
void scan_rows_on_host(const X& x, const Reducer& reducer, const Results& results) {
  constexpr int along = X::rank - 1;
  const index_t lines = detail::line_starts(x).product();
  const unravel line_at(detail::line_starts(x));
  const prefetcher ahead(x, results.out.node());
  // If the lines are too few to share out, the threads share each one.
  const index_t together = lines < 16 ? lines : ceil_div<index_t>(1 << 14, x.extent(along));
  detail::parallel_chunks(lines, together, [&](index_t first, index_t last) {
    for (index_t line = first; line < last; ++line) {
      const row_of<X> row{x, line_at(line)};
      const auto out = results.out.node().line(row.at, 1);
      detail::scan_on_host<Results::exclusive>(
          row, reducer,
          [results, out](index_t i, const auto& total) { out.store(coords<1>{i}, results(total)); },
          [ahead, in = x.line(row.at, 1), out](index_t i) {
            ahead.reached(in, coords<1>{i});
            ahead.reached(out, coords<1>{i});
          });
    }
  });
}

/// Columns side by side. They go in chunks of rows, each of which keeps its own totals apart from
/// those before it, so that a large prefix doesn't swallow its terms.
template <class X, class Reducer, class Results>
struct scanned_stripe {
  using state = state_t<Reducer, X>;
  using totals = std::vector<register_array<state, 1>>;  // of each column, or none for no rows
  static constexpr int along = X::rank - 1, across = X::rank - 2;

  const X& x;
  const Reducer& reducer;
  const Results& results;
  coords<X::rank> top;
  int columns;

  totals joined(totals before, const totals& next) const {
    if (before.empty()) return next;
    for (int c = 0; c < columns; ++c) before[c].set(0, reducer.combine(before[c][0], next[c][0]));
    return before;
  }

  /// Returns the totals of the rows [first, last). If it `Stores`, it scans them too.
  template <bool Stores>
  [[gnu::flatten]] totals walk(index_t first, index_t last, const totals& before = {}) const {
    totals own(static_cast<std::size_t>(columns));
    const auto from = cb::transposed(x);
    const auto to = cb::transposed(results.out.node());
    const auto take_row = [&](index_t i, auto is_first, auto has_before) {
      const auto start = top.with(across, i).with(along, top[across]);
      const auto in = from.line(start, 1);
      const auto out = to.line(start, 1);
      for (int c = 0; c < columns; ++c) {
        const value_t<X> element = in(c);
        running<state> all;
        if constexpr (Stores && has_before) all.add(reducer, before[c][0]);
        if constexpr (Stores && Results::exclusive && !is_first) all.add(reducer, own[c][0]);
        own[c].set(0, is_first ? state(reducer.lift(element, i))
                               : detail::with_element(reducer, own[c][0], element, i));
        if constexpr (Stores && !Results::exclusive) all.add(reducer, own[c][0]);
        if constexpr (Stores) out.store(coords<1>{c}, results(all));
      }
    };
    const auto take_rows = [&](auto has_before) {
      take_row(first, std::true_type{}, has_before);
      for (index_t i = first + 1; i < last; ++i) take_row(i, std::false_type{}, has_before);
    };
    before.empty() ? take_rows(std::false_type{}) : take_rows(std::bool_constant<Stores>{});
    return own;
  }
};

template <class X, class Reducer, class Results>
void scan_columns_on_host(const X& x, const Reducer& reducer, const Results& results) {
  using stripe = scanned_stripe<X, Reducer, Results>;
  constexpr int across = stripe::across;
  const index_t length = x.extent(stripe::along);
  const index_t width =
      even_side(x.extent(across), items_within(4 << 10, sizeof(typename stripe::state)));
  const auto chunk = greater<index_t>(longest_serial_sum / width, 256);
  const auto stripes = detail::line_starts(x).with(across, ceil_div(x.extent(across), width));
  const unravel place(stripes);
  const auto stripe_at = [&](index_t s) {
    const auto top = place(s).with(across, place(s)[across] * width);
    return stripe{x, reducer, results, top,
                  static_cast<int>(lesser(x.extent(across) - top[across], width))};
  };

  if (stripes.product() >= host_threads() || length <= chunk)
    return detail::parallel_chunks(
        stripes.product(), ceil_div<index_t>(1 << 14, width * length),
        [&](index_t first, index_t last) {
          for (index_t s = first; s < last; ++s) {
            const stripe own = stripe_at(s);
            typename stripe::totals before;
            for (index_t i = 0; i < length; i += chunk)
              before =
                  own.joined(before, own.template walk<true>(i, lesser(i + chunk, length), before));
          }
        });

  // The stripes are too few to share out, so the threads share the chunks of each.
  for (index_t s = 0; s < stripes.product(); ++s) {
    const stripe own = stripe_at(s);
    std::vector<typename stripe::totals> of_thread(static_cast<std::size_t>(host_threads()));
    typename stripe::totals so_far;
    detail::parallel_rounds(
        length, chunk, host_threads(),
        [&](index_t thread, index_t first, index_t last) {
          of_thread[thread] = own.template walk<false>(first, last);
        },
        [&](index_t thread) {
          of_thread[thread] = std::exchange(so_far, own.joined(so_far, of_thread[thread]));
        },
        [&](index_t thread, index_t first, index_t last) {
          own.template walk<true>(first, last, of_thread[thread]);
        });
  }
}

}  // namespace detail
}  // namespace cb
