// Boxes: small pieces of an array that are long in memory for two layouts at once.
#pragma once

#include <cb/core/operand/coords.cuh>

namespace cb::detail {

/// A box in its array. At the array's far edges it is cut short.
template <int Rank, class I = int>
struct box {
  coords<Rank, I> corner;
  coords<Rank, int> size{};

  CB_HOST_DEVICE box(const coords<Rank, I>& from, const coords<Rank, int>& sides,
                     const coords<Rank>& shape)
      : corner(from) {
    CB_UNROLL
    for (int axis = 0; axis < Rank; ++axis)
      size[axis] =
          static_cast<int>(lesser<I>(static_cast<I>(shape[axis]) - from[axis], sides[axis]));
  }

  /// `at` counts from the corner.
  CB_HOST_DEVICE bool holds(const coords<Rank, int>& at) const {
    bool inside = true;
    CB_UNROLL
    for (int axis = 0; axis < Rank; ++axis) inside &= at[axis] < size[axis];
    return inside;
  }
};

/// Of the box that is `place` boxes along each axis.
template <int Rank>
CB_HOST_DEVICE coords<Rank> corner_at(coords<Rank> place, const coords<Rank, int>& sides) {
  CB_UNROLL
  for (int axis = 0; axis < Rank; ++axis) place[axis] *= sides[axis];
  return place;
}

/// A side of at most `longest` that leaves no last box nearly empty.
inline index_t even_side(index_t extent, index_t longest) {
  return ceil_div(extent, ceil_div(extent, longest));
}

/// Lengthens a box within `shape`, fastest axis of `order` first, until it spans about `run`
/// neighbouring elements of that layout. Its volume stays within `budget`.
template <int Rank>
coords<Rank> lengthened(coords<Rank> box, const coords<Rank>& shape, const coords<Rank, int>& order,
                        index_t run, index_t budget) {
  for (int position = Rank - 1; position >= 0 && run > 1; --position) {
    const int axis = order[position];
    const index_t extent = shape[axis], room = budget / (box.product() / box[axis]);
    if (extent == 1) continue;
    index_t side = extent < 2 * run && extent <= room ? extent : lesser(run, room);
    if (side >= 64 && side < extent) side -= side % 32;  // whole cache lines
    if (extent < 8 * side) side = even_side(extent, side);
    box[axis] = greater(side, box[axis]);
    if (box[axis] < extent) break;
    run /= extent;
  }
  return box;
}

/// How many elements a box would have. One that is only proposed may have too many for an integer.
template <int Rank>
double volume_of(const coords<Rank>& sides) {
  double volume = 1;
  for (const index_t side : sides.values) volume *= double(side);
  return volume;
}

/// How many boxes cover each axis.
template <int Rank>
coords<Rank> boxes_over(const coords<Rank>& shape, const coords<Rank>& box) {
  coords<Rank> counts{};
  for (int axis = 0; axis < Rank; ++axis) counts[axis] = ceil_div(shape[axis], box[axis]);
  return counts;
}

template <int Rank, class I>
coords<Rank, I> in_order(const coords<Rank, I>& values, const coords<Rank, int>& order) {
  coords<Rank, I> result{};
  for (int axis = 0; axis < Rank; ++axis) result[axis] = values[order[axis]];
  return result;
}

template <int Rank>
CB_HOST_DEVICE coords<Rank, int> narrowed(const coords<Rank>& values) {
  coords<Rank, int> result{};
  CB_UNROLL
  for (int axis = 0; axis < Rank; ++axis) result[axis] = static_cast<int>(values[axis]);
  return result;
}

}  // namespace cb::detail
