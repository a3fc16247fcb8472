// How threads cover a box. They stand in a slab of it, in row-major order, and all step along one
// axis. Each then works out one position, and only adds to it.
#pragma once

#include <cb/core/operand/box.cuh>
#include <cb/tile/thread.cuh>

#include <algorithm>

namespace cb::detail {

/// Where a warp's lanes should be, for the fewest bank conflicts.
enum class lanes_lie : std::uint8_t {
  anywhere,
  along_rows,  // of one row at a time, since two rows may fall on the same banks
  across_rows
};

template <int Rank>
class box_sweep {
 public:
  using point = coords<Rank, int>;

  box_sweep() = default;

  /// The slowest axis that is long enough is stepped along, which leaves a warp the longest runs.
  box_sweep(const coords<Rank>& sides, int threads, lanes_lie lanes = lanes_lie::anywhere) {
    const auto enough = lesser<index_t>(std::ranges::max(sides.values), 16);
    int axis = lanes == lanes_lie::across_rows && sides[Rank - 1] >= enough ? Rank - 1 : 0;
    while (sides[axis] < enough) ++axis;
    index_t thickness = threads / (sides.product() / sides[axis]);
    if (lanes == lanes_lie::along_rows && axis == Rank - 1 && sides[axis] >= 8 * threads)
      thickness = greater(thickness - thickness % warp_size, warp_size);
    thickness = clamped(thickness, 1, sides[axis]);
    start_of_ = unravel<Rank, int>(sides.with(axis, thickness));
    lines_ = static_cast<int>(sides.with(axis, thickness).product());
    step_[axis] = static_cast<int>(thickness);
    by_step_ = divisor<int>(step_[axis]);
    along_[axis] = sides[axis] > 1 ? 1 : 0;
  }

  /// There may be more than there are threads.
  CB_HOST_DEVICE int lines() const { return lines_; }
  CB_HOST_DEVICE point start_of(int line) const { return start_of_(line); }
  CB_HOST_DEVICE const point& step() const { return step_; }

  /// How many steps from `at` are within the box.
  template <class I>
  CB_HOST_DEVICE int length(const box<Rank, I>& b, const point& at) const {
    const int left = detail::offset_of(b.size, along_) - detail::offset_of(at, along_);
    return b.holds(at) ? by_step_.divide(greater(left - 1, 0)) + 1 : 0;
  }

 private:
  unravel<Rank, int> start_of_{unit_box<Rank>()};
  point step_{}, along_{};
  divisor<int> by_step_;
  int lines_ = 0;
};

}  // namespace cb::detail
