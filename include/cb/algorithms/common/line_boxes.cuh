// The boxes of a call that works on lines, and stores as many elements as it loads. The lines run
// along the first axis, and the other axes are in memory's order.
#pragma once

#include <cb/core/operand/plan.cuh>
#include <cb/tile/staging.cuh>

#include <optional>

namespace cb::detail {

/// How many lines of x, which run along its `axis`, start within one step along a line.
template <class X>
index_t lines_side_by_side(const X& x, int axis = X::rank - 1) {
  const coords<X::rank> strides = detail::leading_strides(x);
  index_t lines = 1;
  for (int other = 0; other < X::rank; ++other)
    if (strides[other] != 0 && std::abs(strides[other]) < std::abs(strides[axis]))
      lines *= x.extent(other);
  return lines;
}

/// `fit(sides)` says whether a box has room, which none of over `volume` elements has.
template <int Rank, class Fit>
struct line_box_picker {
  coords<Rank> shape;
  index_t volume;
  int threads;  // of a block
  Fit fit;

  /// The largest box of whole lines, unless there is no room for `fewest`.
  std::optional<coords<Rank>> of_whole_lines(index_t fewest) const {
    // A power of two, or a few times the block's threads, shares out evenly.
    index_t lines = volume / shape[0];
    lines = lines > threads ? lines - lines % threads : power_of_two_above(greater(lines, fewest));
    for (; lines >= fewest; lines -= lines > threads ? threads : ceil_div<index_t>(lines, 2))
      if (const coords<Rank> sides = sides_for(lines, shape[0]); fit(sides)) return sides;
    return std::nullopt;
  }

  /// The largest box with pieces of so many lines. There is room for one element at least.
  coords<Rank> of_pieces(index_t lines) const {
    coords<Rank> sides = sides_for(lines, 1);
    sides[0] = clamped(volume / sides.product(), 1, shape[0]);
    while (sides.product() > 1 && !fit(sides))
      sides = sides[0] > 1 ? sides.with(0, sides[0] * 15 / 16) : sides_for(lines /= 2, 1);
    return sides;
  }

 private:
  coords<Rank> sides_for(index_t lines, index_t length) const {
    coords<Rank> sides = unit_box<Rank>().with(0, length);
    for (int axis = Rank - 1; axis >= 1; lines /= sides[axis--]) {
      const index_t extent = shape[axis], side = clamped(lines, 1, extent);
      sides[axis] = extent < 8 * side ? even_side(extent, side) : side;
    }
    return sides;
  }
};

template <int Rank, class Fit>
line_box_picker<Rank, Fit> pick_line_boxes(const coords<Rank>& shape, index_t most_elements,
                                           int threads, const Fit& fit) {
  return {shape, lesser(most_elements, volume_to_spread(shape.product())), threads, fit};
}

}  // namespace cb::detail
