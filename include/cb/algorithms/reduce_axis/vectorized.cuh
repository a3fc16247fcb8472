// `naive` suits only columns, and `warp_shuffle` only rows of hundreds. This rung picks a kernel
// for the layout, with several loads of 16 bytes in flight: see `common/reduction/planner.cuh`.
#pragma once

#include <cb/algorithms/common/reduction/planner.cuh>
#include <cb/algorithms/reduce_axis/algorithm.cuh>

namespace CB_LOCAL cb {

template <>
struct rung<algorithm::reduce_axis, tag::vectorized> {
  template <class X, class Reducer, class Out>
  static void run(const context& ctx, const X& x, const Reducer& reducer, const Out& out) {
    detail::reduce_axis_on_gpu(ctx, x, reducer, out);
  }
};

}  // namespace cb
