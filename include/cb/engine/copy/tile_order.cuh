// Which tile a block takes. Memory is quickest when the blocks running at one time touch long runs
// of it, and a transpose can't have that for both its input and its output. So blocks go a band of
// tiles along the output's rows, then move across; the next band starts when all of that one is
// done.
#pragma once

#include <cb/operand/coords.cuh>

namespace cb::detail {

template <int Rank>
class tile_order {
 public:
  /// `counts` is of the tiles along each axis, with the one that is cut into bands last.
  tile_order(const coords<Rank>& counts, index_t band)
      : bands_(ceil_div(counts[last], band)),
        band_(static_cast<int>(ceil_div(counts[last], bands_))),
        place_(counts.with(last, band_)),
        per_band_(static_cast<int>(counts.with(last, band_).product())) {}

  /// A few may get tiles beyond the end of the rows.
  index_t blocks() const { return bands_ * per_band_.value(); }

  __device__ coords<Rank, int> tile(int block) const {
    const auto [band, in_band] = per_band_.split(block);
    auto at = place_(in_band);
    at[last] += band * band_;
    return at;
  }

 private:
  static constexpr int last = Rank - 1;

  index_t bands_;
  int band_;
  unravel<Rank, int> place_;
  divisor<int> per_band_;
};

}  // namespace cb::detail
