// One thread for each segment. A warp takes as long as its longest segment, and one huge segment
// leaves the whole device waiting for one thread.
#pragma once

#include <cb/algorithms/common/reduction/serial_sums.cuh>
#include <cb/algorithms/segments/algorithm.cuh>
#include <cb/tile/warp_scan.cuh>

namespace CB_LOCAL cb {
namespace detail {

template <class X, class Offsets, class Reducer, class Results>
static __global__ void __launch_bounds__(max_block_threads)
    reduce_segments_naive(X x, Offsets offsets, Reducer reducer, Results results) {
  for (const index_t s : grid_stride(offsets.segments())) {
    const segment_of<X> segment{x, offsets[s], offsets[s + 1]};
    tiered_total<state_t<Reducer, X>> total;
    for (index_t i = 0; i < segment.size(); ++i) total.add_element(reducer, segment[i], i);
    results.store(s, total.total(reducer));
  }
}

template <class X, class Offsets, class Reducer, class Results>
static __global__ void __launch_bounds__(max_block_threads)
    scan_segments_naive(X x, Offsets offsets, Results results) {
  for (const index_t s : grid_stride(offsets.segments())) {
    const segment_of<X> segment{x, offsets[s], offsets[s + 1]};
    tiered_total<state_t<Reducer, X>> total;
    for (index_t i = 0; i < segment.size(); ++i)
      results.out.store(segment.first + i, total.advance(results, segment[i], i));
  }
}

/// For one block. A scan of the flags that mark where runs start gives each run its number.
template <class Keys, class X, class Reducer, class Results>
static __global__ void __launch_bounds__(max_block_threads)
    reduce_by_key_naive(Keys keys, X x, Reducer reducer, Results results) {
  index_t runs = 0;
  for (index_t first = 0; first < x.size(); first += blockDim.x) {
    const index_t i = first + thread_x();
    const int flag = i < x.size() && detail::starts_run(keys, i) ? 1 : 0;
    const index_t run = runs + cb::block_scan(flag, plus{}) - 1;
    runs += __syncthreads_count(flag);
    if (flag == 0) continue;
    tiered_total<state_t<Reducer, X>> total;
    for (index_t j = i; j == i || !detail::starts_run(keys, j); ++j)
      total.add_element(reducer, x(j), j - i);
    results.store_key(run, keys(i));
    results.store(run, total.total(reducer));
  }
  if (thread_x() == 0) *results.runs = runs;
}

}  // namespace detail

template <>
struct rung<algorithm::reduce_segments, tag::naive> {
  template <class X, class Offsets, class Reducer, class Results>
  static void run(const context& ctx, const X& x, const Offsets& offsets, const Reducer& reducer,
                  const Results& results) {
    using namespace detail;
    const int threads = ctx.threads_or(256);
    detail::enqueue(ctx, {"reduce_segments_naive"},
                    {blocks_to_fill(offsets.segments(), threads), threads}, reduce_segments_naive,
                    x, offsets, reducer, results);
  }
};

template <>
struct rung<algorithm::scan_segments, tag::naive> {
  template <class X, class Offsets, class Reducer, class Results>
  static void run(const context& ctx, const X& x, const Offsets& offsets,
                  const Reducer& /*reducer*/, const Results& results) {
    using namespace detail;
    const int threads = ctx.threads_or(256);
    detail::enqueue(ctx, {"scan_segments_naive"},
                    {blocks_to_fill(offsets.segments(), threads), threads},
                    scan_segments_naive<X, Offsets, Reducer, Results>, x, offsets, results);
  }
};

template <>
struct rung<algorithm::reduce_by_key, tag::naive> {
  template <class Keys, class X, class Reducer, class Results>
  static void run(const context& ctx, const Keys& keys, const X& x, const Reducer& reducer,
                  const Results& results) {
    detail::enqueue(ctx, {"reduce_by_key_naive"}, {1, ctx.threads_or(256)},
                    detail::reduce_by_key_naive, keys, x, reducer, results);
  }
};

}  // namespace cb
