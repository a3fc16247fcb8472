// `best` takes rows as `scan` does. Columns and short rows go to `lookback`. With no GPU, host
// threads share out the lines.
#pragma once

#include <cb/algorithms/common/scan_rows.cuh>
#include <cb/algorithms/scan_axis/host.cuh>
#include <cb/algorithms/scan_axis/lookback.cuh>
#include <cb/algorithms/scan_axis/naive.cuh>
#include <cb/core/operand/row.cuh>

namespace CB_LOCAL cb {

template <>
struct rung<algorithm::scan_axis, detail::best_on_gpu> {
  template <class X, class Reducer, class Results>
  static void run(const context& ctx, const X& x, const Reducer& reducer, const Results& results) {
    const auto& out = results.out.node();
    const auto by_tiles = [&] {
      constexpr int fewest_vectors = 32;  // shorter rows are quicker in boxes
      constexpr int width = detail::scan_width<X, Reducer, Results>;
      if constexpr (width > 1) {
        if (detail::has_no_gaps(x) && out.has_unit_stride() &&
            x.extent(X::rank - 1) >= fewest_vectors * width)
          return detail::scan_rows<width>(ctx, detail::scanning::each_row, x, out, reducer,
                                          results);
      }
      detail::run_as<algorithm::scan_axis, tag::lookback>(ctx, x, reducer, results);
    };
    if (!detail::had_scratch(by_tiles, x.extent(X::rank - 1) <= detail::longest_serial_line))
      detail::run_as<algorithm::scan_axis, tag::naive>(ctx, x, reducer, results);
  }
};

template <>
struct rung<algorithm::scan_axis, detail::best_on_cpu> {
  template <class X, class Reducer, class Results>
  static void run(const context& /*ctx*/, const X& x, const Reducer& reducer,
                  const Results& results) {
    // Narrower stripes cost more for each row than their few columns share.
    constexpr index_t fewest_columns = 8;
    if (x.extent(X::rank - 2) >= fewest_columns)
      return detail::scan_columns_on_host(x, reducer, results);
    detail::scan_rows_on_host(x, reducer, results);
  }
};

}  // namespace cb
