// How a block's threads share a box of results. Each takes lines: a few results down the first
// axis, whose neighbourhoods overlap, so that what is loaded for one serves the next. A line is one
// register wide, and neighbouring threads have neighbouring lines.
#pragma once

#include <cb/algorithms/common/halo/plan.cuh>
#include <cb/tile/halo.cuh>
#include <cb/tile/staging.cuh>

#include <cstdlib>

namespace CB_LOCAL cb {
namespace detail {

inline int tunable(const char* name, int otherwise) {
  const char* s = std::getenv(name);
  return s ? std::atoi(s) : otherwise;
}

inline constexpr int halo_threads = 256;

/// So many blocks share a multiprocessor, so that some load while others compute.
inline constexpr int halo_blocks_at_once = 4;

/// Each row of a box starts and ends within a sector, and perhaps in a new page of memory.
inline constexpr int halo_row_overhead_bytes = 64;

/// A line has up to `Length` results, each `Width` neighbours wide.
template <int Rank, int Length, int Width>
class box_lines {
  static constexpr int last = Rank - 1;

 public:
  /// A block has a box with those `sides`, and takes a `part` of it at a time. With a single row,
  /// a line `goes_across` it, in long steps.
  box_lines(const coords<Rank>& shape, const coords<Rank>& sides, const coords<Rank>& part,
            bool goes_across)
      : shape_(shape),
        sides_(narrowed(sides)),
        box_at_(boxes_over(shape, sides)),
        line_at_(counts(part, goes_across)),
        lines_(static_cast<int>(counts(part, goes_across).product())),
        step_(goes_across ? coords<Rank, int>{}.with(last, sides_[last] / Length)
                          : coords<Rank, int>{1}),
        across_(step_[last]) {}

  index_t boxes() const { return boxes_over(shape_, widened(sides_)).product(); }

  /// From one result of a line to the next.
  CB_HOST_DEVICE const coords<Rank, int>& step() const { return step_; }

  __device__ box<Rank, index_t> own_box() const {
    return {detail::corner_at(box_at_(blockIdx.x), sides_), sides_, shape_};
  }

  /// The box, if none of its lines were cut short.
  __device__ box<Rank, index_t> with_whole_lines(box<Rank, index_t> b) const {
    b.size[0] = step_[0] == 0 ? b.size[0] : round_up(b.size[0], Length);
    b.size[last] = step_[0] == 0 ? sides_[last] : round_up(b.size[last], Width);
    return b;
  }

  /// One line, as far as it is within its box.
  struct line {
    coords<Rank, int> start;  // from the box's corner
    int length;
    int width;  // of its last result
  };

  /// Calls `f(line, results)` for each of this thread's, where `results` has an axis along the line
  /// and one across it.
  template <class Results, class F>
  __device__ __forceinline__ void for_each(const box<Rank, index_t>& b, const Results& to,
                                           const F& f) const {
    CB_UNROLL_BY(1)
    for (int number = thread_x(); number < lines_; number += halo_threads) {
      coords<Rank, int> start = line_at_(number);
      start[0] *= step_[0] == 0 ? 1 : Length;
      start[last] *= Width;
      if (!b.holds(start)) continue;
      int length = lesser(b.size[0] - start[0], Length), columns = b.size[last] - start[last];
      if (step_[0] == 0) {
        length = across_.divide(columns - 1) + 1;
        columns -= (length - 1) * step_[last];
      }
      coords<Rank> at = b.corner;
      CB_UNROLL
      for (int axis = 0; axis < Rank; ++axis) at[axis] += start[axis];
      f(line{start, length, lesser(columns, Width)},
        detail::line_through(to, at, step_, coords<Rank, int>{}.with(last, 1)));
    }
  }

  /// How many neighbours a line's m-th result has.
  __device__ int width_at(const line& l, int m) const {
    return step_[0] == 0 && m < l.length - 1 ? Width : l.width;
  }

 private:
  static coords<Rank> counts(coords<Rank> sides, bool goes_across) {
    sides[goes_across ? last : 0] /= Length;
    return sides.with(last, sides[last] / Width);
  }

  coords<Rank> shape_;
  coords<Rank, int> sides_;
  unravel<Rank> box_at_;
  unravel<Rank, int> line_at_;
  int lines_;
  coords<Rank, int> step_;
  divisor<int> across_;
};

/// The axis that lines of so many results had best go down: the slowest with neighbours, or else
/// the longest. It is the last if no other is long enough.
template <class Plan>
int axis_for_lines(const Plan& plan, int length) {
  int best = Plan::last;
  for (int axis = 0; axis < Plan::last; ++axis) {
    if (2 * plan.to.extent(axis) <= length) continue;
    if (plan.reach.spans[axis] > 1) return axis;
    if (best == Plan::last || plan.to.extent(axis) > plan.to.extent(best)) best = axis;
  }
  return best;
}

/// A plan for blocks that each load one box with its halo, and work out its results.
template <class X, class Results, int Length, int Width>
struct box_launch_plan {
  static constexpr int rank = X::rank, last = rank - 1, word = elements_in_word<value_t<X>>;

  bool goes_across;
  halo_plan<X, Results> plan;
  coords<rank> sides;

  /// Beside its tile, a block may keep so many bytes for each place along one of the caller's axes.
  explicit box_launch_plan(const halo_plan<X, Results>& given, int axis = 0, index_t bytes_each = 0)
      : goes_across(detail::axis_for_lines(given, Length) == last),
        plan(goes_across ? given : given.led_by(detail::axis_for_lines(given, Length))) {
    const coords<rank> least = goes_across ? unit_box<rank>().with(last, Length * word)
                                           : unit_box<rank>().with(0, Length).with(last, word);
    const index_t volume = volume_to_spread(plan.to.size());
    sides = plan.grown_box(
        least, tunable("ROW", halo_row_overhead_bytes) / sizeof(value_t<X>),
        [&](const coords<rank>& tried) {
          return bytes_for(tried) + double(tried[plan.axis_of[axis]] * bytes_each) <=
                     shared_bytes_for_one_of(tunable("BOXES", halo_blocks_at_once)) &&
                 tried.product() <= volume;
        });
  }

  /// What the tile takes of shared memory. It may be far more than there is.
  double tile_bytes() const { return bytes_for(sides); }

  halo_loader<X> loader() const { return {plan.from, plan.reach.read_by(sides), halo_threads}; }
  box_lines<rank, Length, Width> lines() const {
    return {plan.to.shape(), sides, sides, goes_across};
  }

 private:
  double bytes_for(const coords<rank>& box_sides) const {
    double bytes = sizeof(value_t<X>);
    for (const index_t side :
         halo_loader<X>::room_for(plan.from, plan.reach.read_by(box_sides)).values)
      bytes *= double(side);
    return bytes;
  }
};

}  // namespace detail
}  // namespace cb
