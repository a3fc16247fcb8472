// No one mapping of threads suits every shape, so this looks at the strides and picks: sub-warps
// along rows (`rows.cuh`), threads side by side down columns (`columns.cuh`), or boxes staged in
// shared memory for all that is short or misaligned (`boxes.cuh`). All keep order if they must.
#pragma once

#include <cb/algorithms/common/reduction/boxes.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// The kept axes in memory's order and merged, with the reduced axis still last.
template <class X, class Out>
struct axis_plan {
  static constexpr int last = X::rank - 1;
  window<X::rank> merged;
  bool along_rows;  // whether the reduced axis is the fastest
  int faster = 0;   // how many of the merged axes lie closer in memory than the reduced one

  axis_plan(const X& x, const Out& out) {
    auto order = detail::memory_order(x);
    const auto fastest = std::find_if(std::rbegin(order.values), std::rend(order.values),
                                      [&](int axis) { return x.extent(axis) > 1; });
    along_rows = x.size() == x.extent(last) || *fastest == last;
    const auto faster_from = std::ranges::find(order.values, last) - order.values;
    *std::remove(std::begin(order.values), std::end(order.values), last) = last;
    merged = detail::merged_axes(order, last, x, out);
    for (auto position = faster_from; position < last; ++position)
      faster += static_cast<int>(std::ranges::count(merged.walks.values, order.values[position]));
  }

  X input(const X& x) const { return x.through(merged); }
  Out output(const Out& out) const {
    auto w = merged;
    w.shape[last] = 1;
    return out.through(w);
  }
};

template <class X, class Reducer>
concept suits_boxes = X::arrays > 0 && sizeof(state_t<Reducer, X>) <= 32;

/// Whether threads side by side down the first axis beat boxes.
template <class Reducer, class X>
bool suits_columns(const X& x) {
  // They would carry an index along with each element.
  if (finds_position<Reducer, value_t<X>>) return false;
  const index_t width = x.extent(X::rank - 1);
  // Down one tall matrix the slices' rows alternate, so even narrow ones coalesce.
  if (has_costly_state<Reducer, X> && reorderable<Reducer, X> && x.size() == x.extent(0) * width &&
      x.extent(0) > longest_boxed_row && width >= warp_size)
    return true;
  if (X::widest_element >= 4) return width > 2 * axis_threads;
  return width > longest_boxed_row && detail::all_packs<axis_width<X>>(x);
}

template <class X, class Reducer, class Out>
void reduce_rows(const context& ctx, const X& x, const Reducer& reducer, const Out& out) {
  constexpr int width = axis_width<X>, full_width = pack_width<X>, last = X::rank - 1;
  constexpr bool of_bytes = X::widest_element == 1;
  const index_t length = x.extent(last), packs = length / width, full_packs = length / full_width;
  const bool fits_warp = detail::all_packs<full_width>(x) && full_packs <= warp_size;
  // Boxes leave no lanes idle and shuffle no large states, but aligned rows of bytes crowd their
  // banks.
  if (sizeof(state_t<Reducer, X>) <= 8 && fits_warp &&
      (of_bytes || 4 * full_packs >= 3 * power_of_two_above(full_packs)))
    return detail::reduce_rows_of_packs<full_width>(ctx, x, reducer, out);

  if constexpr (suits_boxes<X, Reducer>) {
    // A warp's packs of single bytes are too small to reach full speed.
    if ((length <= longest_boxed_row / (sizeof(state_t<Reducer, X>) > 16 ? 4 : 1) || of_bytes) &&
        detail::reduce_in_boxes(ctx, detail::move_axis(x, last, 0), 0, reducer,
                                detail::move_axis(out, last, 0)))
      return;
  }
  if (fits_warp) return detail::reduce_rows_of_packs<full_width>(ctx, x, reducer, out);
  if (detail::all_packs<width>(x))
    return detail::reduce_rows_in_slices<width>(ctx, x, reducer, out);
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

  const X columns = detail::move_axis(plan.input(x), last, 0);
  const Out results = detail::move_axis(plan.output(out), last, 0);
  if constexpr (suits_boxes<X, Reducer>) {
    if (!detail::suits_columns<Reducer>(columns) &&
        detail::reduce_in_boxes(ctx, columns, plan.faster, reducer, results))
      return;
  }
  detail::reduce_down_columns(ctx, columns, reducer, results);
}

}  // namespace detail
}  // namespace cb
