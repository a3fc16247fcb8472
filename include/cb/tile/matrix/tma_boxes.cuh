// How TMA is told of a view, and how it brings a tile of one.
#pragma once

#include <cb/core/operand/leaf.cuh>
#include <cb/tile/ptx/tma.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// How many axes the tensor map of a view has.
template <int Rank>
inline constexpr int tma_axes = Rank <= 3 ? 3 : most_tma_axes;

/// TMA needs contiguous rows that start on 16 bytes, strides that ascend, and 32-bit coordinates.
template <class T, int Rank>
bool suits_tma(const tensor_view<T, Rank>& x) {
  bool suits = Rank <= most_tma_axes && sizeof(T) <= 8 && x.size() > 0 &&
               reinterpret_cast<std::uintptr_t>(x.data()) % widest_access == 0;
  for (int axis = 0; axis < Rank; ++axis) {
    const index_t bytes = x.stride(axis) * index_t{sizeof(T)};
    const bool is_fine = axis == Rank - 1
                             ? x.stride(axis) == 1
                             : bytes % widest_access == 0 && bytes < index_t{1} << 40 &&
                                   bytes >= (axis == Rank - 2 ? 1 : 0);
    suits = suits && x.extent(axis) < 1 << 30 && (x.extent(axis) == 1 || is_fine);
  }
  return suits;
}

/// For boxes of so many `rows`, which have `row_bytes` each.
template <class T, int Rank>
tensor_map_layout layout_of(const tensor_view<T, Rank>& x, int rows, int row_bytes) {
  tensor_map_layout layout{.rank = tma_axes<Rank>};
  for (int from_last = 0; from_last < lesser(Rank, most_tma_axes); ++from_last) {
    const int axis = Rank - 1 - from_last;
    layout.extents[from_last] = x.extent(axis);
    if (from_last > 0 && x.extent(axis) > 1)
      layout.stride_bytes[from_last - 1] = x.stride(axis) * sizeof(T);
  }
  layout.box[0] = row_bytes / sizeof(T);
  layout.box[1] = rows;
  return layout;
}

template <class T, int Rank>
tensor_map tensor_map_of(const char* call, const tensor_view<T, Rank>& x, int rows, int row_bytes,
                         bool as_tf32 = false) {
  return make_tensor_map(call, x.data(), {sizeof(T), as_tf32},
                         detail::layout_of(x, rows, row_bytes));
}

/// A place that is too far out for an `int` stays outside.
template <int Rank>
__device__ ptx::box_corner box_corner_at(const coords<Rank>& at) {
  const auto of = [&](int from_last) {
    return from_last < Rank ? static_cast<int>(clamped<index_t>(
                                  at[greater(Rank - 1 - from_last, 0)], -(1 << 30), 1 << 30))
                            : 0;
  };
  return {of(0), of(1), of(2), of(3), of(4)};
}

/// A tile comes in `count` boxes, each `span` elements on from the last.
struct tma_boxes {
  tensor_map map;
  int count, span;

  /// For one thread. The boxes go down the view's rows, or else along them. If so many `blocks` of
  /// a cluster need the same tile, each asks for its share of the boxes, and all get them.
  template <int Axes = 3>
  __device__ __forceinline__ void load(unsigned to, int box_bytes, ptx::box_corner first,
                                       bool go_down, ptx::mbarrier& full, int block, int blocks,
                                       bool streams = false) const {
    load_first<Axes>(count, to, box_bytes, first, go_down, full, block, blocks, streams);
  }

  /// The same for only so many of the boxes.
  template <int Axes = 3>
  __device__ __forceinline__ void load_first(int wanted, unsigned to, int box_bytes,
                                             ptx::box_corner first, bool go_down,
                                             ptx::mbarrier& full, int block, int blocks,
                                             bool streams = false) const {
    CB_UNROLL_BY(1)
    for (int box = block; box < wanted; box += blocks) {
      ptx::box_corner at = first;
      at.row += go_down ? box * span : 0;
      at.column += go_down ? 0 : box * span;
      blocks > 1 ? ptx::tma_load_multicast<Axes>(to + box * box_bytes, map, at, full, blocks)
      : streams  ? ptx::tma_load_streaming<Axes>(to + box * box_bytes, map, at, full)
                 : ptx::tma_load<Axes>(to + box * box_bytes, map, at, full);
    }
  }
};

}  // namespace detail
}  // namespace cb
