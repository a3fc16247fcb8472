// No one mapping of threads suits every shape, so this looks at the strides and picks: groups
// along rows (`rows.cuh`, `short_rows.cuh`), threads side by side down columns (`columns.cuh`), or
// boxes staged in shared memory for all else that is short or misaligned (`boxes.cuh`). All keep
// order if they must.
#pragma once

#include <cb/algorithms/common/reduction/boxes.cuh>
#include <cb/algorithms/common/reduction/short_rows.cuh>

namespace CB_LOCAL cb {
namespace detail {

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
  return width > longest_boxed_row && detail::has_whole_vectors<axis_width<X>>(x);
}

template <class X, class Reducer, class Out>
void reduce_rows(const context& ctx, const X& x, const Reducer& reducer, const Out& out) {
  constexpr int width = sizeof(state_t<Reducer, X>) <= 32 ? vector_width<X> : axis_width<X>,
                last = X::rank - 1;
  const bool by_vectors = detail::suits_vectors<width>(x);
  if constexpr (suits_boxes<X, Reducer>) {
    constexpr bool has_small_state = sizeof(state_t<Reducer, X>) <= 8;
    const bool has_cheap_rows = has_small_state && detail::has_whole_vectors<width>(x);
    // Patches combine once for each vector, which is slow for the reducers that take whole batches.
    if constexpr (has_small_state && !lifts_items<Reducer, value_t<X>>) {
      if (has_cheap_rows && detail::reduce_rows_in_patches<width>(ctx, x, reducer, out)) return;
    }
    // Boxes give each short row a thread, whatever its alignment, and so leave no lanes idle.
    const index_t longest =
        has_cheap_rows ? longest_boxed_aligned_row<X> : longest_boxed_misaligned_row<X>;
    if ((x.extent(last) <= longest || (!by_vectors && x.extent(last) <= longest_boxed_row)) &&
        detail::reduce_in_boxes(ctx, detail::move_axis(x, last, 0), 0, reducer,
                                detail::move_axis(out, last, 0)))
      return;
  }
  if (by_vectors || detail::has_whole_vectors<width>(x))
    return detail::reduce_rows_in_slices<width>(ctx, x, reducer, out);
  detail::reduce_rows_in_slices<1>(ctx, x, reducer, out);
}

/// Reduces the last axis of `x`, which isn't empty. `out` has 1 for its last extent.
template <class X, class Reducer, class Out>
void reduce_axis_on_gpu(const context& ctx, const X& x, const Reducer& reducer, const Out& out) {
  constexpr int last = X::rank - 1;
  const axis_plan<X, Out> plan(x, out, order_for<Reducer, X>);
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
