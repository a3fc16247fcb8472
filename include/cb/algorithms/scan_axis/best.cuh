// `best` is `lookback`, unless the columns are many and short. With no GPU, host threads share out
// the lines.
#pragma once

#include <cb/algorithms/scan_axis/lookback.cuh>
#include <cb/algorithms/scan_axis/naive.cuh>
#include <cb/algorithms/scan_axis/short_columns.cuh>
#include <cb/core/operand/row.cuh>
#include <cb/cpu/scan.cuh>

namespace CB_LOCAL cb {

template <>
struct rung<algorithm::scan_axis, detail::best_on_gpu> {
  template <class X, class Reducer, class Results>
  static void run(const context& ctx, const X& x, const Reducer& reducer, const Results& results) {
    if (detail::has_short_columns(x))
      return detail::scan_down_short_columns<Reducer>(ctx, x, results);
    const auto by_tiles = [&] {
      detail::run_as<algorithm::scan_axis, tag::lookback>(ctx, x, reducer, results);
    };
    if (!detail::axis_scan_tuning<X, Reducer, Results>::fits(warp_size) ||
        !detail::had_scratch(by_tiles, x.extent(X::rank - 1) <= detail::longest_serial_line))
      detail::run_as<algorithm::scan_axis, tag::naive>(ctx, x, reducer, results);
  }
};

template <>
struct rung<algorithm::scan_axis, detail::best_on_cpu> {
  template <class X, class Reducer, class Results>
  static void run(const context& /*ctx*/, const X& x, const Reducer& reducer,
                  const Results& results) {
    using namespace detail;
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
            [results, out](index_t i, const auto& total) {
              out.store(coords<1>{i}, results(total));
            },
            [ahead, in = x.line(row.at, 1), out](index_t i) {
              ahead.reached(in, coords<1>{i});
              ahead.reached(out, coords<1>{i});
            });
      }
    });
  }
};

}  // namespace cb
