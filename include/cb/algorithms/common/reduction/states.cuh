// A second pass, over the states that a first one left in the L2 cache. They are few, so its time
// is all latency, and one launch with a whole block for each row is the quickest.
#pragma once

#include <cb/algorithms/common/reduction/rows.cuh>
#include <cb/tile/block.cuh>

namespace CB_LOCAL cb {
namespace detail {

inline constexpr int most_state_threads = 512;

template <class X, class Reducer, class Out>
static __global__ void __launch_bounds__(most_state_threads)
    reduce_row_by_block(X x, Reducer reducer, Out out, unravel<X::rank> row_at) {
  const row_of<X> row{x, row_at(blockIdx.x)};
  wait_for_previous_kernel();
  let_next_kernel_start();
  running<state_t<Reducer, X>> total;
  detail::visit_elements<4>(
      row, thread_x(), static_cast<int>(row.size()), threads_in_block(),
      [&](int i, const value_t<X>& value) { total.add_element(reducer, value, i); });
  const auto all =
      detail::reduce_threads(total.total(), detail::combiner_of(reducer), threads_in_block());
  if (thread_x() == 0) detail::store_result(out, row.at, reducer, all);
}

/// Reduces the last axis of x, whatever its strides.
template <class X, class Reducer, class Out>
void reduce_rows_of_states(const context& ctx, const X& x, const Reducer& reducer, const Out& out) {
  if constexpr (reorderable<Reducer, X> && sizeof(state_t<Reducer, X>) <= 32) {
    const index_t length = x.extent(X::rank - 1);
    if (length > warp_size && length <= 1 << 13 &&
        out.size() <= 16 * index_t{device_info().multiprocessors})
      return detail::enqueue(
          ctx, {.name = "reduce_row_by_block", .dependent_launch = true},
          {out.size(), lesser<index_t>(round_up(length / 2, warp_size), most_state_threads)},
          reduce_row_by_block, x, reducer, out, unravel(out.shape()));
  }
  detail::reduce_rows_in_slices<1>(ctx, x, reducer, out);
}

}  // namespace detail
}  // namespace cb
