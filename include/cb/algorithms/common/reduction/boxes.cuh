// A reduction along the first axis, for any layout and alignment. A block stages boxes that are
// long in memory, so its loads are whole words however short the other axes are. In shared memory
// each result then has a thread, or a group of them if results are few.
#pragma once

#include <cb/algorithms/common/reduction/columns.cuh>
#include <cb/algorithms/common/reduction/serial_sums.cuh>
#include <cb/algorithms/common/reduction/short_axis.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// Which elements of a box each thread takes.
template <int Rank>
struct thread_groups {
  int results;  // in a box
  unravel<Rank, int> result_at;
  // Threads stand in memory's order: slower results, then the members of a group, then faster ones.
  divisor<int> faster, members;
  // Member m has the elements m * spacing + k * step, for k below `share`.
  int share, spacing;
  divisor<int> step;

  /// With the elements `striped`, a group's members read neighbours, but out of order. Otherwise
  /// their shares are odd, which spreads them over the banks.
  thread_groups(const coords<Rank>& sides, int faster_axes, bool striped)
      : results(static_cast<int>(sides.with(0, 1).product())),
        result_at(sides),
        faster(static_cast<int>(std::accumulate(std::end(sides.values) - faster_axes,
                                                std::end(sides.values), index_t{1},
                                                std::multiplies{}))),
        members(clamped(axis_threads / results, 1, ceil_div(static_cast<int>(sides[0]), 8))),
        share(ceil_div(static_cast<int>(sides[0]), members.value()) | (striped ? 0 : 1)),
        spacing(striped ? 1 : share),
        step(striped ? members.value() : 1) {}
};

template <int Rank>
struct box_slices {
  unravel<Rank> place;  // of a block: its slice, then its box along each other axis
  index_t length;
  coords<Rank, int> sides;
};

template <class X, class Reducer, class Results>
static __global__ void __launch_bounds__(axis_threads, reduction_boxes_at_once)
    reduce_boxes(X x, Reducer reducer, Results results, box_slices<X::rank> slices,
                 thread_groups<X::rank> groups) {
  using state = state_t<Reducer, X>;
  constexpr int rank = X::rank;
  // A batch shares one `combine`, which is slow for the reducers that take whole batches.
  constexpr int batch_size =
      lifts_items<Reducer, value_t<X>> && sizeof(value_t<X>) <= 4 ? 16 : box_batch<state>;
  const coords<rank> place = slices.place(blockIdx.x);
  const auto corner = detail::corner_at(place, slices.sides).with(0, place[0] * slices.length);
  const auto bounds = x.shape().with(0, lesser(corner[0] + slices.length, x.extent(0)));
  const box<rank, index_t> first_box(corner, slices.sides, bounds);

  const auto [outer, inner] = groups.faster.split(thread_x());
  const auto [slower, member] = groups.members.split(outer);
  const int result = slower * groups.faster.value() + inner, step = groups.step.value();
  const auto at =
      groups.result_at(lesser(result, groups.results - 1)).with(0, member * groups.spacing);
  const bool takes_part = result < groups.results && first_box.holds(at);
  wait_for_previous_kernel();
  let_next_kernel_start();

  running<state> total;
  for (const index_t start : stepping(corner[0], bounds[0], slices.sides[0])) {
    const box<rank, index_t> b(corner.with(0, start), slices.sides, bounds);
    detail::load_box(x, b);
    if (takes_part && at[0] < b.size[0]) {
      const auto mine = detail::line_of(x, b, at, coords<rank, int>{}.with(0, step));
      const int length = lesser(groups.step.divide(b.size[0] - at[0] - 1) + 1, groups.share);
      detail::in_batches<batch_size>(length, [&](int done, auto batch) {
        total.add(reducer, detail::reduce_batch<batch.value>(
                               reducer, start + (at[0] + done * step), step,
                               [&](int k) { return mine[coords<1, int>{done + k}]; }));
      });
    }
    __syncthreads();
  }

  // A tree over each group, where the boxes were. Neighbours pair up, so order is kept.
  auto* const totals = dynamic_shared<state>();
  const int members = lesser(ceil_div(first_box.size[0], groups.spacing), groups.members.value());
  for (int distance = 1; distance < members; distance *= 2) {
    const int in_pair = member & (2 * distance - 1);
    if (in_pair == distance) totals[thread_x()] = total.total();
    __syncthreads();
    if (takes_part && in_pair == 0 && member + distance < members)
      total.add(reducer, totals[thread_x() + distance * groups.faster.value()]);
  }
  if (!takes_part || member != 0) return;
  coords<rank> where = place;
  CB_UNROLL
  for (int axis = 1; axis < rank; ++axis) where[axis] = corner[axis] + at[axis];
  results.deliver([&](const auto& to) { to.store(where, total.total()); });
}

/// Enqueues `reduce_boxes` on slices of `length`, and then reduces the slices' totals.
template <class X, class Reducer, class Out>
void start_boxes(const context& ctx, const X& x, const Reducer& reducer, const Out& out,
                 const coords<X::rank>& sides, const thread_groups<X::rank>& groups,
                 index_t length) {
  using state = state_t<Reducer, X>;
  const index_t count = ceil_div(x.extent(0), length);
  const scratch<state> partials(ctx, count > 1 ? count * out.size() : 0);
  const reduction_destination<X, Reducer, Out> to{
      {reducer, out}, detail::row_major(partials.data(), out.shape().with(0, count)), count == 1};

  staging_area area = reduction_area;
  const auto from = detail::staged(x, sides, direction::load, area);
  const coords<X::rank> blocks = boxes_over(x.shape(), sides).with(0, count);
  detail::enqueue(ctx, box_launch("reduce_boxes", sides, count),
                  {blocks.product(), axis_threads,
                   greater<std::size_t>(area.bytes, axis_threads * sizeof(state))},
                  reduce_boxes, from, reducer, to,
                  box_slices<X::rank>{unravel(blocks), length,
                                      narrowed(sides.with(0, even_side(length, sides[0])))},
                  groups);
  if (count > 1) detail::reduce_partials(ctx, to.partials, reducer, out);
}

/// Reduces the first axis of `x`, whose other axes are as `box_plan.cuh` says. Returns false if
/// boxes can't do it.
template <class X, class Reducer, class Out>
bool reduce_in_boxes(const context& ctx, const X& x, int faster_axes, const Reducer& reducer,
                     const Out& out) {
  const auto sides = detail::reduction_box(x, faster_axes, out);
  if (!sides) return false;
  if (has_many_results(*sides)) {
    detail::reduce_spanned_axis(ctx, x, reducer, out, *sides);
    return true;
  }

  const thread_groups<X::rank> groups(*sides, faster_axes, reorderable<Reducer, X>);
  const index_t length = x.extent(0), members = groups.members.value();
  // A member keeps one total for its share of every box, which reorders them.
  if (!reorderable<Reducer, X> && members > 1 && length > (*sides)[0]) return false;

  const index_t wanted =
      slices_to_fill(boxes_over(out.shape(), *sides).product(), box_waves<X>,
                     lesser(length * groups.results / smallest_box_slice,
                            detail::affordable_slices<state_t<Reducer, X>>(x, out.size())));
  const auto start = [&](index_t slice_length) {
    detail::start_boxes(ctx, x, reducer, out, *sides, groups, slice_length);
  };
  if (!detail::had_scratch(
          [&] { start(lesser(ceil_div(length, wanted), members * longest_serial_sum)); },
          detail::may_sum_serially<Reducer, X>(length / members / box_batch<state_t<Reducer, X>>)))
    start(length);
  return true;
}

}  // namespace detail
}  // namespace cb
