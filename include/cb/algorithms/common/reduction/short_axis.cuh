// A short axis has nearly as many results as elements, so this is close to a copy: a box that spans
// the axis comes into shared memory, each thread works out several results, and they leave in whole
// words.
#pragma once

#include <cb/algorithms/common/reduction/box_plan.cuh>
#include <cb/core/runtime/launch.cuh>
#include <cb/tile/dependent_launch.cuh>
#include <cb/tile/thread_reduce.cuh>

namespace CB_LOCAL cb {
namespace detail {

template <class X, class Reducer, class Out>
static __global__ void __launch_bounds__(axis_threads, reduction_boxes_at_once)
    reduce_short_axis(X x, Reducer reducer, Out out, unravel<X::rank> place_of,
                      coords<X::rank, int> sides, box_sweep<X::rank> sweep) {
  using state = state_t<Reducer, X>;
  // Narrow elements leave time for few instructions each, so results share the loops' cost.
  constexpr int together = items_within(4, X::widest_element);
  const auto corner = detail::corner_at(place_of(blockIdx.x), sides);
  const box<X::rank, index_t> inputs(corner, sides, x.shape()), results(corner, sides, out.shape());
  wait_for_previous_kernel();
  let_next_kernel_start();

  detail::load_box(x, inputs);
  for (int line = thread_x(); line < sweep.lines(); line += axis_threads) {
    const auto at = sweep.start_of(line);
    const auto elements = detail::line_of(x, inputs, at, sweep.step(), coords<X::rank, int>{1});
    const auto mine = detail::line_of(out, results, at, sweep.step());
    detail::in_batches<together>(
        sweep.length(results, at),
        [&]<int Count>(int first, std::integral_constant<int, Count> /*count*/) {
          running<state> totals[Count];
          detail::in_batches<box_batch<state>>(sides[0], [&](int start, auto batch) {
            CB_UNROLL
            for (int r = 0; r < Count; ++r)
              totals[r].add(reducer,
                            detail::reduce_batch<batch.value>(reducer, start, 1, [&](int i) {
                              return elements[coords<2, int>{first + r, start + i}];
                            }));
          });
          CB_UNROLL
          for (int r = 0; r < Count; ++r)
            detail::store_result(mine, coords<1, int>{first + r}, reducer, totals[r].total());
        });
  }
  detail::store_box(out, results);
}

/// Reduces the first axis of `x`, which `sides` span.
template <class X, class Reducer, class Out>
void reduce_spanned_axis(const context& ctx, const X& x, const Reducer& reducer, const Out& out,
                         const coords<X::rank>& sides) {
  staging_area area = reduction_area;
  const auto from = detail::staged(x, sides, direction::load, area);
  const auto to = detail::staged(out, sides.with(0, 1), direction::store, area);
  const coords<X::rank> counts = boxes_over(x.shape(), sides);
  detail::enqueue(ctx, box_launch("reduce_short_axis", sides),
                  {counts.product(), axis_threads, static_cast<std::size_t>(area.bytes)},
                  reduce_short_axis, from, reducer, to, unravel(counts), narrowed(sides),
                  box_sweep<X::rank>(sides.with(0, 1), axis_threads));
}

}  // namespace detail
}  // namespace cb
