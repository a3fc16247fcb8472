// Short rows of an awkward length, such as 33, leave half of a sub-warp's lanes idle. So a block
// reads a run of whole rows as if they were one, with every lane busy, and sorts them out in shared
// memory.
#pragma once

#include <cb/engine/reduction/state.cuh>
#include <cb/engine/reduction/tuning.cuh>
#include <cb/operand/row.cuh>
#include <cb/runtime/launch.cuh>
#include <cb/simt/tile.cuh>
#include <cb/simt/warp.cuh>

namespace CB_LOCAL cb {
namespace detail {

struct staging_plan {
  int length;
  int rows;  // in a block's run, which starts on a whole pack
  int log_lanes, busy_lanes;
  int share;  // neighbouring elements for each lane; odd, to spread the lanes over the banks
};

template <int Width, int Loads, class X, class Reducer, class Out>
static __global__ void __launch_bounds__(axis_threads)
    reduce_staged_rows(X x, Reducer reducer, Out out, staging_plan plan) {
  constexpr int step = axis_threads * Width;
  __shared__ shared_array<value_t<X>, Loads * step> tile;
  const index_t first_row = index_t{blockIdx.x} * plan.rows, first = first_row * plan.length;

  // Loading a whole tile takes no test for each element. The little that isn't needed is the next
  // block's, and warms the cache.
  const array_operand<value_t<X>> staged{tile.data(), Loads * step};
  detail::visit_tile<Width, Loads, axis_threads>(
      row_of<X>{x, {}}, first, x.size(),
      [&](const auto& /*in_x*/, const auto& values) {
        detail::store_tile(staged, detail::striped<Width, Loads>(0, thread_x(), axis_threads),
                           values);
      },
      [&](index_t i) { staged[i - first] = x(i); });
  __syncthreads();

  const int rows = static_cast<int>(lesser(out.size() - first_row, plan.rows));
  const int lanes = 1 << plan.log_lanes, rank = thread_x() & (lanes - 1);
  const int begin = lesser(rank, plan.busy_lanes - 1) * plan.share,
            end = lesser(begin + plan.share, plan.length);
  for (int done = 0; done < rows; done += axis_threads >> plan.log_lanes) {
    const int row = done + (thread_x() >> plan.log_lanes);
    const auto* const elements = &tile[lesser(row, rows - 1) * plan.length];
    auto total = reducer.lift(elements[begin], begin);
    CB_UNROLL_BY(2)
    for (int i = begin + 1; i < end; ++i)
      total = reducer.combine(total, reducer.lift(elements[i], i));
    if (lanes > 1)
      total = detail::reduce_lanes(total, detail::combiner_of(reducer), plan.busy_lanes, lanes);
    if (rank == 0 && row < rows)
      detail::store_result(out, coords<1>{first_row + row}, reducer, total);
  }
}

/// `x` is the rows end to end, and packable; `out` has rank 1 too. A tile must hold `Width` rows at
/// least.
template <int Width, class X, class Reducer, class Out>
void reduce_rows_staged(const context& ctx, const X& x, int length, const Reducer& reducer,
                        const Out& out) {
  constexpr int loads = items_within(64, Width * sizeof(value_t<X>));
  const int rows = loads * axis_threads * Width / length / Width * Width;
  const int log_lanes = log2_of(clamp(axis_threads / rows, 1, warp_size)),
            share = ceil_div(length, 1 << log_lanes) | 1;
  detail::enqueue(ctx, {"reduce_staged_rows", {rows, length}},
                  {ceil_div(out.size(), rows), axis_threads},
                  reduce_staged_rows<Width, loads, X, Reducer, Out>, x, reducer, out,
                  staging_plan{length, rows, log_lanes, ceil_div(length, share), share});
}

}  // namespace detail
}  // namespace cb
