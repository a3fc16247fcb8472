// One thread for each line, walking it alone. Down the columns of a wide matrix that coalesces.
// Along rows it doesn't, and a few long lines leave the device idle.
#pragma once

#include <cb/algorithms/common/reduction/serial_sums.cuh>
#include <cb/algorithms/scan_axis/algorithm.cuh>
#include <cb/tile/thread.cuh>

namespace CB_LOCAL cb {
namespace detail {

template <class X, class Reducer, class Results>
static __global__ void __launch_bounds__(max_block_threads)
    scan_axis_naive(X x, Results results, unravel<X::rank> line_at) {
  constexpr int along = X::rank - 1;
  for (const index_t line : grid_stride(detail::line_starts(x).product())) {
    tiered_total<state_t<Reducer, X>> total;
    for (auto at = line_at(line); at[along] < x.extent(along); ++at[along])
      results.out.node().store(at, total.advance(results, x[at], at[along]));
  }
}

}  // namespace detail

template <>
struct rung<algorithm::scan_axis, tag::naive> {
  template <class X, class Reducer, class Results>
  static void run(const context& ctx, const X& x, const Reducer& /*reducer*/,
                  const Results& results) {
    using namespace detail;
    const int threads = ctx.threads_or(256);
    const auto starts = detail::line_starts(x);
    detail::enqueue(ctx, {"scan_axis_naive"}, {blocks_to_fill(starts.product(), threads), threads},
                    scan_axis_naive<X, Reducer, Results>, x, results, unravel(starts));
  }
};

}  // namespace cb
