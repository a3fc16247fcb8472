// The plan of a call whose results each read a neighbourhood: a stencil, a reduction of windows, or
// a depthwise convolution. It puts the axes in memory's order, and chooses a box of results.
#pragma once

#include <cb/algorithms/common/halo/results.cuh>
#include <cb/core/operand/bordered.cuh>
#include <cb/core/operand/box.cuh>
#include <cb/core/operand/plan.cuh>

namespace cb::detail {

/// Along each axis, result i reads `span` places of x, from `i * step`.
template <int Rank>
struct neighbourhoods {
  coords<Rank> steps, spans;

  /// How many places so many results read.
  template <class I>
  CB_HOST_DEVICE coords<Rank, I> read_by(coords<Rank, I> count) const {
    CB_UNROLL
    for (int axis = 0; axis < Rank; ++axis)
      count[axis] = (count[axis] - 1) * static_cast<I>(steps[axis]) + static_cast<I>(spans[axis]);
    return count;
  }

  /// The places that a box of results reads.
  template <class I>
  CB_HOST_DEVICE box<Rank, I> read_by(box<Rank, I> results) const {
    CB_UNROLL
    for (int axis = 0; axis < Rank; ++axis) results.corner[axis] *= static_cast<I>(steps[axis]);
    results.size = read_by(results.size);
    return results;
  }
};

/// Fewer results aren't worth a block.
inline constexpr index_t least_halo_box = 2048;

template <class X, class Results>
struct halo_plan {
  static constexpr int rank = X::rank, last = rank - 1;

  bordered<X> from;
  Results to;
  neighbourhoods<rank> reach;
  /// For each of the caller's axes, the one that it has become, and how far a step along it goes.
  coords<rank, int> axis_of = row_major_order<rank>();
  coords<rank> scale = unit_box<rank>();

  /// `kept` is an axis of the caller's that must stay one by itself.
  halo_plan planned(int kept = no_axis) const {
    auto order = detail::memory_order(from.x);
    std::ranges::stable_partition(order.values, [&](int axis) { return from.x.extent(axis) == 1; });
    const halo_plan ordered = reordered(order);
    return ordered.reach.steps[last - 1] == 1 && ordered.has_cells(cache_line_bytes, kept)
               ? ordered.with_cells()
               : ordered;
  }

  /// Cells of less than a word join their rows even if neighbourhoods start several apart. Only
  /// whole cells then keep to `reach`: within one, results read neighbouring places.
  halo_plan with_strided_cells(int kept) const {
    return reach.steps[last - 1] > 1 && has_cells(widest_access, kept) ? with_cells() : *this;
  }

  /// A box's rows must be a multiple of so many results.
  int strided_cell() const { return reach.steps[last] > 1 ? from.cell.value() : 1; }

  /// The same, with that axis first.
  halo_plan led_by(int axis) const {
    auto order = row_major_order<rank>();
    std::rotate(order.values, order.values + axis, order.values + axis + 1);
    return reordered(order);
  }

  /// From a tile's strides, those along the caller's axes, if an element counts as `size`.
  template <class I>
  coords<rank, I> callers_strides(const coords<rank, I>& of_tile, int size = 1) const {
    coords<rank, I> strides{};
    for (int axis = 0; axis < rank; ++axis)
      strides[axis] = static_cast<I>(of_tile[axis_of[axis]] * scale[axis] * size);
    return strides;
  }

  /// Grows a box of results from `least`, in multiples of that, for as long as it `fits`. Each time
  /// the side grows whose halo costs the most. A row costs as much as `row_overhead` more elements
  /// would. Axes before `first_axis` stay as they are. It also stops once there are so `few_boxes`.
  template <class Fits>
  coords<rank> grown_box(const coords<rank>& least, index_t row_overhead, const Fits& fits,
                         int first_axis = 0, index_t few_boxes = 0) const {
    coords<rank> sides = least;
    coords<rank, bool> is_stuck{};
    const auto halo_share = [&](int axis) {
      const index_t halo = greater<index_t>(reach.spans[axis] - reach.steps[axis], 0);
      return double(halo + (axis == last ? row_overhead : 0)) /
             double(sides[axis] * reach.steps[axis]);
    };
    while (sides.product() < least_halo_box ||
           boxes_over(to.shape(), sides).product() > few_boxes) {
      int best = no_axis;
      for (int axis = last; axis >= first_axis; --axis)
        if (!is_stuck[axis] && sides[axis] < to.extent(axis) &&
            (best == no_axis || halo_share(axis) > halo_share(best)))
          best = axis;
      if (best == no_axis) return sides;
      const coords<rank> grown = sides.with(best, next_side(best, sides[best], least[best]));
      is_stuck[best] = !fits(grown);
      if (!is_stuck[best]) sides = grown;
    }
    return sides;
  }

  /// Whether places along each axis fit an `int`, with room to spare.
  bool has_short_axes() const {
    const coords<rank> read = reach.read_by(to.shape());
    bool are_short = true;
    for (int axis = 0; axis < rank; ++axis)
      are_short = are_short && std::max({from.x.extent(axis), read[axis],
                                         std::abs(from.before[axis])}) < (1 << 30) - (1 << 20);
    return are_short;
  }

 private:
  /// About a quarter longer, and leaving no last box nearly empty. Boxes share no sector of memory.
  index_t next_side(int axis, index_t side, index_t least) const {
    constexpr index_t in_sector = items_within(32, sizeof(value_t<X>));
    const index_t extent = to.extent(axis), boxes = ceil_div(extent, side) * 4 / 5,
                  next = round_up(ceil_div(extent, greater<index_t>(boxes, 1)),
                                  axis == last ? round_up(in_sector, least) : least);
    return lesser(next, round_up(extent, least));
  }

  halo_plan reordered(const coords<rank, int>& order) const {
    coords<rank, int> moved{};
    for (int axis = 0; axis < rank; ++axis)
      moved[axis] = static_cast<int>(std::ranges::find(order.values, axis_of[axis]) - order.values);
    return {{detail::reorder(from.x, order), in_order(from.before, order),
             in_order(from.kinds, order), from.fill, from.cell},
            detail::reorder(to, order),
            {in_order(reach.steps, order), in_order(reach.spans, order)},
            moved,
            scale};
  }

  /// Whether the last axis is a short one with no neighbours, such as a pixel's colours, and can
  /// join the one before it.
  bool has_cells(index_t under_bytes, int kept) const {
    const index_t cell = to.extent(last);
    bool joins = cell * index_t{sizeof(value_t<X>)} < under_bytes && cell == from.x.extent(last) &&
                 from.before[last] == 0 && reach.spans[last] == 1 && reach.steps[last] == 1 &&
                 (kept == no_axis || axis_of[kept] < last - 1) && from.cell.value() == 1;
    const auto agree = [&](const auto& leaf) {
      joins = joins && leaf.stride(last - 1) == cell * leaf.stride(last);
    };
    from.x.for_each_leaf(agree);
    to.for_each_leaf(agree);
    return joins;
  }

  halo_plan with_cells() const {
    const index_t cell = to.extent(last), step = reach.steps[last - 1];
    const auto joined = [&](const auto& x) {
      return x.through(whole(x.shape().with(last - 1, 1).with(last, x.extent(last - 1) * cell)));
    };
    halo_plan plan{
        {joined(from.x), from.before.with(last - 1, 0).with(last, from.before[last - 1] * cell),
         from.kinds.with(last, from.kinds[last - 1]), from.fill,
         divisor<int>(static_cast<int>(cell))},
        joined(to),
        {reach.steps.with(last - 1, 1).with(last, step),
         reach.spans.with(last - 1, 1).with(last, (reach.spans[last - 1] - step) * cell + step)},
        axis_of,
        scale};
    const auto outer =
        static_cast<int>(std::ranges::find(axis_of.values, last - 1) - axis_of.values);
    plan.axis_of[outer] = last;
    plan.scale[outer] = cell;
    return plan;
  }
};

}  // namespace cb::detail
