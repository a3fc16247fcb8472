// A transpose with no GPU. As in `transpose/tiled.cuh`, a tile passes through a padded buffer, so
// that memory is read and written in long rows, whatever their distance.
#pragma once

#include <cb/core/operand/box.cuh>
#include <cb/core/operand/plan.cuh>
#include <cb/cpu/threads.cuh>
#include <cb/cpu/vector.cuh>

namespace CB_LOCAL cb {
namespace detail {

template <class In, class Out>
concept transposes_by_vectors =
    is_view<In> && is_view<Out> && Out::rank > 1 && std::same_as<value_t<In>, value_t<Out>> &&
    (sizeof(value_t<In>) == 4 || sizeof(value_t<In>) == 8);

inline constexpr int host_transpose_side = 192;

/// `from` has so many rows and columns.
template <class T>
void transpose_tile(T* to, index_t to_pitch, const T* from, index_t from_pitch, int rows,
                    int columns) {
  constexpr int side = 16 / sizeof(T), pitch = host_transpose_side + 64 / sizeof(T);
  const host_buffer<T> tile(index_t{columns} * pitch);
  // The last square of each row and column may overlap the one before.
  for (int top = 0; top < rows; top += 4 * side)
    for (int left = 0; left < columns; left += side)
      for (int row = top; row < lesser(top + 4 * side, rows); row += side) {
        const int i = lesser(row, rows - side), j = lesser(left, columns - side);
        // The rows are too short for the processor to fetch ahead by itself.
        __builtin_prefetch(from + lesser(i + 4 * side + left / side % side, rows - 1) * from_pitch +
                           j);
        detail::transpose_square(tile.data() + j * pitch + i, pitch, from + i * from_pitch + j,
                                 from_pitch);
      }
  for (int j = 0; j < columns; ++j) {
    for (int i = 0; i < rows; i += 4 * side)
      __builtin_prefetch(to + lesser(j + 4, columns - 1) * to_pitch + i, /*write=*/1);
    std::memcpy(static_cast<void*>(to + j * to_pitch), tile.data() + j * pitch, rows * sizeof(T));
  }
}

/// Returns false unless the output lies along its last axis and the input along another, both long.
template <class In, class Out>
bool transpose_on_host(const In& in, const Out& out) {
  constexpr int rank = Out::rank, last = rank - 1;
  const int along = detail::memory_order(in)[last];
  if (along == last || in.stride(along) != 1 || out.stride(last) != 1 ||
      lesser(out.extent(along), out.extent(last)) < 8)
    return false;
  const coords<rank> tiles =
      boxes_over(out.shape(),
                 unit_box<rank>().with(along, host_transpose_side).with(last, host_transpose_side));
  const unravel tile_at(tiles);
  detail::parallel_for(tiles.product(), [&](index_t number) {
    // Even shares, so that no tile is thinner than a square.
    coords<rank> corner = tile_at(number), size{};
    for (const int axis : {along, last}) {
      const auto edge = [&](index_t t) {
        return out.extent(axis) / tiles[axis] * t + lesser(t, out.extent(axis) % tiles[axis]);
      };
      size[axis] = edge(corner[axis] + 1) - edge(corner[axis]);
      corner[axis] = edge(corner[axis]);
    }
    detail::transpose_tile(&out[corner], out.stride(along), &in[corner], in.stride(last),
                           static_cast<int>(size[last]), static_cast<int>(size[along]));
  });
  return true;
}

}  // namespace detail
}  // namespace cb
