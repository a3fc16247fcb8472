// One thread for each column of each segment. Neighbouring threads read neighbouring columns, but
// one huge segment leaves the whole device waiting for a row's worth of threads.
#pragma once

#include <cb/algorithms/common/reduction/serial_sums.cuh>
#include <cb/algorithms/segments/algorithm.cuh>

namespace CB_LOCAL cb {
namespace detail {

template <class X, class Offsets, class Reducer, class Results>
static __global__ void __launch_bounds__(max_block_threads)
    reduce_row_segments_naive(X x, Offsets offsets, Reducer reducer, Results results) {
  for (const index_t result : grid_stride(offsets.segments() * x.extent(1))) {
    const index_t s = result / x.extent(1), j = result % x.extent(1), first = offsets[s];
    tiered_total<state_t<Reducer, X>> total;
    for (index_t i = 0; first + i < offsets[s + 1]; ++i)
      total.add_element(reducer, value_t<X>(x(first + i, j)), i);
    results.store(result, total.total(reducer));
  }
}

template <class X, class Offsets, class Reducer, class Results>
static __global__ void __launch_bounds__(max_block_threads)
    scan_row_segments_naive(X x, Offsets offsets, Results results) {
  for (const index_t line : grid_stride(offsets.segments() * x.extent(1))) {
    const index_t s = line / x.extent(1), j = line % x.extent(1), first = offsets[s];
    tiered_total<state_t<Reducer, X>> total;
    for (index_t i = 0; first + i < offsets[s + 1]; ++i)
      results.out.node().store(coords<2>{first + i, j},
                               total.advance(results, value_t<X>(x(first + i, j)), i));
  }
}

}  // namespace detail

template <>
struct rung<algorithm::reduce_row_segments, tag::naive> {
  template <class X, class Offsets, class Reducer, class Results>
  static void run(const context& ctx, const X& x, const Offsets& offsets, const Reducer& reducer,
                  const Results& results) {
    using namespace detail;
    const int threads = ctx.threads_or(256);
    detail::enqueue(ctx, {"reduce_row_segments_naive"},
                    {blocks_to_fill(offsets.segments() * x.extent(1), threads), threads},
                    reduce_row_segments_naive, x, offsets, reducer, results);
  }
};

template <>
struct rung<algorithm::scan_row_segments, tag::naive> {
  template <class X, class Offsets, class Reducer, class Results>
  static void run(const context& ctx, const X& x, const Offsets& offsets,
                  const Reducer& /*reducer*/, const Results& results) {
    using namespace detail;
    const int threads = ctx.threads_or(256);
    detail::enqueue(ctx, {"scan_row_segments_naive"},
                    {blocks_to_fill(offsets.segments() * x.extent(1), threads), threads},
                    scan_row_segments_naive<X, Offsets, Reducer, Results>, x, offsets, results);
  }
};

}  // namespace cb
