// Each tiled kernel leaves its accumulators in a pattern of its own. A kernel only describes that
// pattern, and the code here takes the accumulators through the epilogue, whatever it is.
//
// A thread's accumulators come in `runs` of `width` neighbours along a row. Run r has the values
// `run(r)`, and starts `row(r)` down and `column(r)` across from the thread's first element.
#pragma once

#include <cb/matmul/epilogue.cuh>

namespace cb::detail {

/// Calls `f(values, r, row, column)` for `Count` runs from `first`. The loop unrolls, so all but
/// the values are constants.
template <int Count, class Accumulators, class F>
__device__ void visit_runs(const Accumulators& mine, int first, F f) {
  CB_UNROLL
  for (int r = 0; r < Count; ++r)
    f(mine.run(first + r), r, Accumulators::row(first + r), Accumulators::column(first + r));
}

/// Stores straight from registers, with the thread's first element at `at`. If `whole`, every run
/// lies within the output, and can go as one pack.
template <class Accumulators, class Output>
__device__ void store_runs(const Accumulators& mine, const Output& out, const coords<3>& at,
                           bool whole) {
  if (whole) {
    detail::visit_runs<Accumulators::runs>(mine, 0,
                                           [&](const auto& values, int /*r*/, int i, int j) {
                                             out.store_whole(values, at[0], at[1] + i, at[2] + j);
                                           });
  } else if (at[1] < out.m()) {
    detail::visit_runs<Accumulators::runs>(mine, 0,
                                           [&](const auto& values, int /*r*/, int i, int j) {
                                             out.store_clipped(values, at[0], at[1] + i, at[2] + j);
                                           });
  }
}

/// The epilogue's results for `Count` runs from `first`, for a kernel that stores them itself.
/// Unless `Whole`, some lie beyond the output's edges. Those are mere bytes: the epilogue never
/// runs for them.
template <int Count, bool Whole, class Accumulators, class Output>
__device__ auto finish_runs(const Accumulators& mine, int first, const Output& out,
                            const coords<3>& at) {
  pack<pack<typename Output::stored, Accumulators::width>, Count> results;
  const int rows_left = static_cast<int>(out.m() - at[1]),
            columns_left = static_cast<int>(out.n() - at[2]);
  detail::visit_runs<Count>(mine, first, [&](const auto& values, int r, int i, int j) {
    CB_UNROLL
    for (int e = 0; e < Accumulators::width; ++e)
      if (Whole || (i < rows_left && j + e < columns_left))
        results[r].set(e, out.finish(values[e], at[0], at[1] + i, at[2] + (j + e)));
  });
  return results;
}

}  // namespace cb::detail
