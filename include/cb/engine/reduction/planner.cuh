// No one mapping of threads suits every shape, so this looks at the strides and picks: sub-warps
// along rows (`rows.cuh`, `staged_rows.cuh`), or threads side by side down columns (`columns.cuh`).
// All keep order if they must.
#pragma once

#include <cb/engine/reduction/columns.cuh>
#include <cb/engine/reduction/rows.cuh>
#include <cb/engine/reduction/staged_rows.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// The kept axes in memory's order and merged, with the reduced axis still last.
template <class X, class Out>
struct axis_plan {
  static constexpr int last = X::rank - 1;
  window<X::rank> merged;
  bool along_rows;  // whether the reduced axis is the fastest

  axis_plan(const X& x, const Out& out) {
    auto order = detail::memory_order(x);
    const auto fastest = std::find_if(std::rbegin(order.values), std::rend(order.values),
                                      [&](int axis) { return x.extent(axis) > 1; });
    along_rows = out.size() == 1 || *fastest == last;
    *std::remove(std::begin(order.values), std::end(order.values), last) = last;
    merged = detail::merged_axes(order, last, x, out);
  }

  X input(const X& x) const { return x.through(merged); }
  Out output(const Out& out) const {
    auto w = merged;
    w.shape[last] = 1;
    return out.through(w);
  }
};

/// All of a node's elements as one row, if it can be walked that way.
template <class Node>
auto as_one_row(const Node& x) {
  const auto merged = detail::merged_axes(row_major_order<Node::rank>(), no_axis, x);
  const auto row = x.through(window<1>{{x.size()}, {merged.walks[Node::rank - 1]}});
  return merged.shape[Node::rank - 1] == x.size() ? std::optional(row) : std::nullopt;
}

template <class X, class Reducer, class Out>
void reduce_rows(const context& ctx, const X& x, const Reducer& reducer, const Out& out) {
  constexpr int width = axis_width<X>, half = greater(width / 2, 1);
  const index_t length = x.extent(X::rank - 1), packs = length / width;
  const bool whole_packs = detail::all_packs<width>(x);
  if (length == half && detail::all_packs<half>(x))
    return detail::reduce_rows_of_packs<half>(ctx, x, reducer, out);
  if (whole_packs && packs <= warp_size && 4 * packs >= 3 * power_of_two_above(packs))
    return detail::reduce_rows_of_packs<width>(ctx, x, reducer, out);

  // A multiple of 32 would put every row in one bank.
  if constexpr (width * sizeof(value_t<X>) <= 64) {
    const auto elements = detail::as_one_row(x);
    const auto results = detail::as_one_row(out);
    if (length <= longest_staged_row && length % warp_size != 0 && elements && results &&
        detail::packable<width>(*elements))
      return detail::reduce_rows_staged<width>(ctx, *elements, static_cast<int>(length), reducer,
                                               *results);
  }
  if (whole_packs && packs <= warp_size)
    return detail::reduce_rows_of_packs<width>(ctx, x, reducer, out);
  if (whole_packs) return detail::reduce_rows_in_slices<width>(ctx, x, reducer, out);
  // Each element of a row's head and tail needs a lane that also has a pack.
  const auto phase = detail::common_phase<width>(x);
  if (phase && reorderable<Reducer, X> && packs > 2 * width)
    return detail::reduce_rows_in_slices<width>(ctx, x, reducer, out, *phase);
  detail::reduce_rows_in_slices<1>(ctx, x, reducer, out);
}

/// Reduces the last axis of `x`, which isn't empty. `out` has 1 for its last extent.
template <class X, class Reducer, class Out>
void reduce_axis_on_gpu(const context& ctx, const X& x, const Reducer& reducer, const Out& out) {
  constexpr int last = X::rank - 1;
  const axis_plan<X, Out> plan(x, out);
  if (plan.along_rows) return detail::reduce_rows(ctx, plan.input(x), reducer, plan.output(out));
  detail::reduce_down_columns(ctx, detail::move_axis(plan.input(x), last, 0), reducer,
                              detail::move_axis(plan.output(out), last, 0));
}

}  // namespace detail
}  // namespace cb
