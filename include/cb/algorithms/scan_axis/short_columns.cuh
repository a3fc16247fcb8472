// Columns of a few rows would leave a tile nearly empty, but need neither look-back nor shared
// memory. This is `naive`, with several columns for each thread, so that it has loads enough in
// flight.
#pragma once

#include <cb/algorithms/scan_axis/algorithm.cuh>
#include <cb/tile/dependent_launch.cuh>
#include <cb/tile/lines.cuh>

namespace CB_LOCAL cb {
namespace detail {

inline constexpr int short_column_threads = 256, short_columns_each = 4;

template <class X, class Reducer, class Results>
static __global__ void __launch_bounds__(short_column_threads)
    scan_short_columns(X x, Results results, unravel<X::rank> stripe_at) {
  constexpr int along = X::rank - 1, across = X::rank - 2, threads = short_column_threads;
  constexpr int columns = short_columns_each,
                rows = lesser(4, items_within(32, sizeof(value_t<X>)));
  wait_for_previous_kernel();
  let_next_kernel_start();
  const auto stripe = stripe_at(block_x());
  const auto column = [&](int c) { return (stripe[across] * columns + c) * threads + thread_x(); };
  if (column(0) >= x.extent(across)) return;
  const auto top = [&](int c) {
    return stripe.with(across, column(c) < x.extent(across) ? column(c) : column(0));
  };
  const auto length = static_cast<unsigned>(x.extent(along));

  running<state_t<Reducer, X>> totals[columns];
  for (unsigned done = 0; done < length; done += rows) {
    // Loads past an edge repeat this thread's own: in place, another's may be changing.
    const auto values = detail::make_pack<value_t<X>, rows * columns>([&](int e) -> value_t<X> {
      return x.line(top(e % columns), 1)(lesser(done + e / columns, length - 1));
    });
    CB_UNROLL
    for (int e = 0; e < rows * columns; ++e) {
      const int c = e % columns;
      const index_t row = done + e / columns;
      if (row >= length) break;
      const auto result = results.advance(totals[c], values[e], row);
      if (column(c) < x.extent(across))
        results.out.node().line(top(c), 1).store(coords<1>{row}, result);
    }
  }
}

template <class X>
bool has_short_columns(const X& x) {
  return x.extent(X::rank - 1) <= 12 &&
         x.extent(X::rank - 2) >= 4 * short_columns_each * short_column_threads;
}

template <class Reducer, class X, class Results>
void scan_down_short_columns(const context& ctx, const X& x, const Results& results) {
  constexpr int across = X::rank - 2, threads = short_column_threads;
  const auto stripes = detail::line_starts(x).with(
      across, ceil_div<index_t>(x.extent(across), short_columns_each * threads));
  detail::enqueue(ctx, {.name = "scan_short_columns", .dependent_launch = true},
                  {stripes.product(), threads}, scan_short_columns<X, Reducer, Results>, x, results,
                  unravel(stripes));
}

}  // namespace detail
}  // namespace cb
