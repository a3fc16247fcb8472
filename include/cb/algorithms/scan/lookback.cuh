// The textbook scans read the array twice from memory, in launches of their own. This one reads it
// once, in one launch. Its kernel serves `scan_axis` too, and is in `common/scan_rows.cuh`.
#pragma once

#include <cb/algorithms/common/scan_rows.cuh>
#include <cb/algorithms/scan/algorithm.cuh>

namespace CB_LOCAL cb {

template <>
struct rung<algorithm::scan, tag::lookback> {
  template <class X, class Reducer, class Results>
  static void run(const context& ctx, const X& x, const Reducer& reducer, const Results& results) {
    using namespace detail;
    const auto& out = results.out.node();
    constexpr int width = scan_width<X, Reducer, Results>;
    if constexpr (width > 1) {
      if (detail::suits_vectors<width>(x) && out.has_unit_stride())
        return detail::scan_rows<width>(ctx, scanning::all_rows, x, out, reducer, results);
      record_hint(unvectorized_hint);
    }
    detail::scan_rows<1>(ctx, scanning::all_rows, detail::as_one_row(x), detail::as_one_row(out),
                         reducer, results);
  }
};

}  // namespace cb
