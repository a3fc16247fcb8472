// How a block's threads share a box of results. Each takes lines: a few results down the first
// axis, whose neighbourhoods overlap, so that what is loaded for one serves the next. A line is one
// register wide, and neighbouring threads have neighbouring lines.
#pragma once

#include <cb/algorithms/common/halo/plan.cuh>
#include <cb/tile/halo.cuh>
#include <cb/tile/line_store.cuh>
#include <cb/tile/staging.cuh>

namespace CB_LOCAL cb {
namespace detail {

inline constexpr int halo_threads = 128;

/// So many blocks share a multiprocessor, so that some load while others compute.
inline constexpr int halo_blocks_at_once = 6;

/// Each row of a box starts and ends within a sector, and perhaps in a new page of memory.
inline constexpr int halo_row_overhead_bytes = 64;

/// A box with weights for each channel keeps to few channels, so that it has many pixels for each
/// weight that it loads, and little halo.
inline constexpr std::size_t most_bytes_of_channels = 64;

/// A line has up to `Length` results, each `Width` neighbours wide. A block has so many `Threads`,
/// and each takes `Rows` lines at a time, side by side along the second axis.
template <int Rank, int Length, int Width, int Threads, int Rows = 1>
class box_lines {
  static constexpr int last = Rank - 1;

 public:
  /// With a single row, a line `goes_across` it, in long steps.
  box_lines(const coords<Rank>& shape, const coords<Rank>& sides, bool goes_across)
      : shape_(shape),
        sides_(narrowed(sides)),
        box_at_(boxes_over(shape, sides)),
        line_at_(counts(sides, goes_across)),
        lines_(static_cast<int>(counts(sides, goes_across).product())),
        in_plane_(static_cast<int>(counts(sides, goes_across).with(0, 1).product())),
        down_(goes_across ? 0 : 1),
        across_(goes_across ? sides_[last] / Length : 0) {}

  index_t boxes() const { return boxes_over(shape_, widened(sides_)).product(); }

  /// From one result of a line to the next.
  CB_HOST_DEVICE coords<Rank, int> step() const {
    return coords<Rank, int>{down_}.with(last, across_);
  }

  __device__ box<Rank> own_box() const {
    coords<Rank, int> corner = box_at_(block_x());
    CB_UNROLL
    for (int axis = 0; axis < Rank; ++axis) corner[axis] *= sides_[axis];
    return {corner, sides_, shape_};
  }

  /// The box, if its lines were cut short only at multiples of `length`, which is a power of two.
  __device__ box<Rank> with_whole_lines(box<Rank> b, int length) const {
    b.size[0] = down_ == 0 ? b.size[0] : (b.size[0] + length - 1) & -length;
    b.size[last] = down_ == 0 ? sides_[last] : round_up(b.size[last], Width);
    return b;
  }

  struct line {
    coords<Rank, int> start;  // from the box's corner
    int length, columns;      // that the box has from there
    int across;

    /// Whether the box has neighbour e of the line's m-th result.
    __device__ bool has(int m, int e) const { return m < length && m * across + e < columns; }
    __device__ bool has_all_columns() const { return (Length - 1) * across + Width <= columns; }
    __device__ bool is_whole() const { return has(Length - 1, Width - 1); }
  };

  /// Calls `f(line, results)` for each of this thread's, where `results(row)` has an axis along
  /// that row's line and one across it. A block that `Marches` takes only the lines that start in
  /// the first plane.
  template <bool Marches = false, class Results, class F>
  __device__ __forceinline__ void for_each(const box<Rank>& b, const Results& to,
                                           const F& f) const {
    // The compiler would work out the box's corner again for each line.
    const Results in_box = detail::map_leaves(
        detail::starting_at(to, widened(b.corner)), [&]<class Leaf>(const Leaf& each) {
          if constexpr (Leaf::in_memory) {
            return Leaf(detail::opaque_global(each.data()), each.shape(), each.strides());
          } else {
            return each;
          }
        });
    const int down = Marches ? 1 : down_, across = Marches ? 0 : across_;
    CB_UNROLL_BY(1)
    for (int number = thread_x(); number < (Marches ? in_plane_ : lines_); number += Threads) {
      coords<Rank, int> start = line_at_(number);
      start[0] *= Marches ? 0 : down * (Length - 1) + 1;
      start[last] *= Width;
      start[1] *= Rows;
      if (!b.holds(start)) continue;
      const line own{start, down == 0 ? Length : b.size[0] - start[0], b.size[last] - start[last],
                     across};
      const auto results = [&](int row) {
        return detail::line_through(in_box, start.with(1, start[1] + row),
                                    coords<Rank, int>{down}.with(last, across),
                                    coords<Rank, int>{}.with(last, 1));
      };
      f(own, results);
    }
  }

 private:
  static coords<Rank> counts(coords<Rank> sides, bool goes_across) {
    sides[goes_across ? last : 0] /= Length;
    sides[1] /= Rows;
    return sides.with(last, sides[last] / Width);
  }

  coords<Rank> shape_;
  coords<Rank, int> sides_;
  unravel<Rank, int> box_at_, line_at_;
  int lines_, in_plane_, down_, across_;
};

/// The axis that lines of so many results had best go down: the slowest with neighbours, or else
/// the longest. It is the last if no other is long enough. It is never the `avoided` one.
template <class Plan>
int axis_for_lines(const Plan& plan, int length, int avoided) {
  int best = no_axis;
  for (int axis = 0; axis < Plan::last; ++axis) {
    if (axis == avoided) continue;
    if (plan.reach.spans[axis] > 1 && 2 * plan.to.extent(axis) >= length) return axis;
    if (best == no_axis || plan.to.extent(axis) > plan.to.extent(best)) best = axis;
  }
  return avoided == Plan::last || 2 * plan.to.extent(best) > length ? best : Plan::last;
}

/// A plan for blocks that each load one box with its halo, and work out its results.
template <class X, class Results, int Length, int Width>
struct box_launch_plan {
  static constexpr int rank = X::rank, last = rank - 1;
  using store = line_store<typename Results::output, Length, Width>;

  int lines_axis;
  bool goes_across = lines_axis == last;
  halo_plan<X, Results> plan;
  coords<rank> sides;

  /// Beside its tile, a block may keep so many bytes for each place along `channel_axis`, which is
  /// one of the caller's. Lines then keep to one channel, and boxes to few. If it `may_stage` its
  /// results, it keeps room for those too.
  explicit box_launch_plan(const halo_plan<X, Results>& given, int channel_axis = no_axis,
                           index_t channel_bytes = 0, int blocks = halo_blocks_at_once,
                           bool may_stage = false)
      : lines_axis(detail::axis_for_lines(
            given, Length, channel_axis == no_axis ? no_axis : given.axis_of[channel_axis])),
        plan(goes_across ? given : given.led_by(lines_axis)),
        stages_(may_stage && !goes_across && store::pays_to_stage(plan.to.out())) {
    const int unit = greater(halo_loader<X>::alignment_of(plan.from), Width) * plan.strided_cell(),
              room = shared_bytes_for_one_of(blocks);
    const coords<rank> least = goes_across ? unit_box<rank>().with(last, Length * unit)
                                           : unit_box<rank>().with(0, Length).with(last, unit);
    const auto fits = [&](const coords<rank>& tried) {
      const index_t channels = channel_axis == no_axis ? 0 : tried[plan.axis_of[channel_axis]];
      const double staged = stages_ ? store::bytes_to_stage(plan.to.out(), tried) : 0;
      return bytes_for(tried) + staged + double(channels * channel_bytes) <= room &&
             channels * sizeof(value_t<X>) <= most_bytes_of_channels;
    };
    // A small call is quickest if all its blocks run at once.
    sides = plan.grown_box(least, halo_row_overhead_bytes / sizeof(value_t<X>), fits, 0,
                           index_t{blocks} * device_info().multiprocessors);
  }

  /// Whether so many bytes of shared memory can be had, and offsets within a box fit an `int`.
  bool fits(double bytes) const {
    return bytes <= double(device_info().shared_bytes_per_block) && plan.has_short_axes() &&
           detail::has_small_offsets(plan.to, sides) &&
           detail::has_small_offsets(plan.from.x, plan.reach.read_by(sides));
  }

  /// What the tile takes of shared memory. It may be far more than there is.
  double tile_bytes() const { return bytes_for(sides); }

  halo_loader<X> loader() const { return {plan.from, plan.reach.read_by(sides), halo_threads}; }
  box_lines<rank, Length, Width, halo_threads> lines() const {
    return {plan.to.shape(), sides, goes_across};
  }
  store store_in(staging_area& area) const { return {plan.to.out(), sides, stages_, area}; }

 private:
  bool stages_;

  double bytes_for(const coords<rank>& box_sides) const {
    return sizeof(value_t<X>) *
           volume_of(halo_loader<X>::room_for(plan.from, plan.reach.read_by(box_sides)));
  }
};

}  // namespace detail
}  // namespace cb
