// Rasterization: which tile a block takes. Memory is quickest when the blocks running at one time
// touch long runs of it, and a transpose can't have that for both its input and its output. So
// blocks take a group of tiles along the output's rows, then move across; the next group starts
// when all of that one is done.
#pragma once

#include <cb/core/operand/coords.cuh>

namespace cb::detail {

template <int Rank>
class tile_order {
 public:
  /// `counts` is of the tiles along each axis, with the one that is cut into groups last.
  tile_order(const coords<Rank>& counts, index_t group)
      : groups_(ceil_div(counts[last], group)),
        group_size_(static_cast<int>(ceil_div(counts[last], groups_))),
        place_(counts.with(last, group_size_)),
        per_group_(static_cast<int>(counts.with(last, group_size_).product())) {}

  /// A few may get tiles beyond the end of the rows.
  index_t blocks() const { return groups_ * per_group_.value(); }

  __device__ coords<Rank, int> tile(int block) const {
    const auto [group, in_group] = per_group_.split(block);
    auto at = place_(in_group);
    at[last] += group * group_size_;
    return at;
  }

 private:
  static constexpr int last = Rank - 1;

  index_t groups_;
  int group_size_;
  unravel<Rank, int> place_;
  divisor<int> per_group_;
};

}  // namespace cb::detail
