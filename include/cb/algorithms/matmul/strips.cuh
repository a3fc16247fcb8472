// For `matmul_reduce`: a warp reduces each row of its tile, which is a strip of a row of the
// product. It reads the accumulators through the pattern of `visitor.cuh`.
#pragma once

#include <cb/algorithms/matmul/destination.cuh>
#include <cb/tile/thread_reduce.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// `Count` runs of a thread's row i, from its run j on. Registers can't be indexed at run time, so
/// each choice has its own few moves, and the code that follows is compiled only once.
template <int Count, class Accumulators>
__device__ __forceinline__ auto runs_of_row(const Accumulators& mine, int i, int j) {
  constexpr int groups = Accumulators::runs_in_row / Count;
  register_array<decltype(mine.run(0)), Count> values;
  detail::with_constant<0, Accumulators::runs / Count - 1>(i * groups + j / Count, [&](auto group) {
    CB_UNROLL
    for (int r = 0; r < Count; ++r)
      values.set(r, mine.run(mine.run_at(group.value / groups, group.value % groups * Count + r)));
  });
  return values;
}

/// Leaves the state of row i in the first of its lanes. `at` is where the thread's part of that row
/// starts. The lanes of a row beyond the edge only keep the others company in their shuffles.
template <class Accumulators, class Output>
__device__ __forceinline__ auto reduce_strip(const Accumulators& mine, int i, const Output& out,
                                             const coords<3>& at, int columns, bool exists) {
  constexpr int width = Accumulators::width, lanes = Accumulators::lanes_in_row;
  constexpr int step = width * lanes, group = lesser(Accumulators::runs_in_row, 16 / width);
  const auto combine = detail::combiner_of(out.reducer);
  running<typename Output::state> total;

  // If order doesn't matter, each lane reduces its own runs, and the lanes meet only at the end.
  const int groups = Output::reorders ? columns / (group * step) : 0;
  if (Output::reorders && exists) {
    CB_UNROLL
    for (int g = 0; g < Accumulators::runs_in_row / group; ++g) {
      if (g >= groups) break;
      const auto sums = detail::runs_of_row<group>(mine, i, g * group);
      const index_t first = at[2] + g * group * step;
      const auto values = detail::make_array<register_array<typename Output::stored, width>, group>(
          [&](int r) { return out.finish(sums[r], at[0], at[1], first + r * step); });
      total.add(out.reducer, detail::reduce_arrays(out.reducer, values, first, step));
    }
  }

  // Otherwise, and at the edge, they meet after each run.
  CB_UNROLL_BY(1)
  for (int j = groups * group; j * step < columns; ++j) {
    const auto sums = detail::runs_of_row<1>(mine, i, j)[0];
    const int left = exists ? columns - j * step : 0;
    running<typename Output::state> run;
    CB_UNROLL
    for (int e = 0; e < width; ++e)
      if (mine.first_column() + e < left)
        run.add(out.reducer, out.lift(sums[e], at[0], at[1], at[2] + (j * step + e)));
    const auto of_lanes =
        detail::reduce_lanes(run.total(), combine, lesser(ceil_div(left, width), lanes), lanes);
    if (exists && mine.first_column() == 0) total.add(out.reducer, of_lanes);
  }
  return detail::reduce_lanes(total.total(), combine, exists && groups > 0 ? lanes : 0, lanes);
}

template <class Accumulators, class Destination>
__device__ __forceinline__ void reduce_strips(const Accumulators& mine, const Destination& to,
                                              const matrix_box& box) {
  const index_t strip = to.strip_width.divide(box.left);
  CB_UNROLL_BY(2)
  for (int i = 0; i < Accumulators::runs / Accumulators::runs_in_row; ++i) {
    const int row = mine.first_row() + mine.row(mine.run_at(i, 0));
    const coords<3> at{box.batch, box.top + row, box.left + mine.first_column()};
    const auto state = detail::reduce_strip(mine, i, to.out, at, box.columns, row < box.rows);
    if (row >= box.rows || mine.first_column() != 0) continue;
    if (to.states.extent(2) == 1) {
      to.out.store_row(state, at[0], at[1]);
    } else {
      ::new (static_cast<void*>(&to.states(at[0], at[1], strip))) auto(state);
    }
  }
}

}  // namespace detail
}  // namespace cb
