// No one mapping of threads suits every shape, so this rung looks at the strides and picks: teams of lanes
// along rows (`rows.cuh`), or threads side by side down columns (`columns.cuh`). Both keep order if they must.
#pragma once

#include <cb/reduce_axis/columns.cuh>
#include <cb/reduce_axis/rows.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// The kept axes in memory's order and merged, with the reduced axis still last.
template <class X, class Out>
struct axis_plan {
  static constexpr int last = X::rank - 1;
  window<X::rank> merged;
  bool along_rows;  // whether the reduced axis is the fastest

  axis_plan(const X& x, const Out& out) {
    auto order = memory_order(x);
    const auto fastest = std::find_if(std::rbegin(order.values), std::rend(order.values), [&](int axis) { return x.extent(axis) > 1; });
    along_rows = out.size() == 1 || *fastest == last;
    *std::remove(std::begin(order.values), std::end(order.values), last) = last;
    merged = merged_axes(order, last, x, out);
  }

  X input(const X& x) const { return x.through(merged); }
  Out output(const Out& out) const {
    auto w = merged;
    w.shape[last] = 1;
    return out.through(w);
  }
};

}  // namespace detail

template <>
struct rung<algorithm::reduce_axis, tag::vectorized> {
  template <class X, class Reducer, class Out>
  static void run(const context& ctx, const X& x, const Reducer& reducer, const Out& out) {
    using namespace detail;
    constexpr int last = X::rank - 1;
    const axis_plan<X, Out> plan(x, out);
    if (plan.along_rows) {
      reduce_rows(ctx, plan.input(x), reducer, plan.output(out));
    } else {
      reduce_columns_in_parts(ctx, move_axis(plan.input(x), last, 0), reducer, move_axis(plan.output(out), last, 0));
    }
  }
};

template <>
struct rung<algorithm::reduce_axis, detail::best_on_gpu> : rung<algorithm::reduce_axis, tag::vectorized> {};

}  // namespace cb
