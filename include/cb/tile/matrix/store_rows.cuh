// Storing an accumulator straight from its registers, with each row in a place of its own. It needs
// no shared memory and waits for nothing, but its stores coalesce only along rows.
#pragma once

#include <cb/tile/matrix/reduce.cuh>
#include <cb/tile/store.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// Each of four neighbouring lanes has four words. Lane t gets every lane's t-th.
__device__ inline void transpose_in_quad(register_vector<unsigned, 4>& words) {
  CB_UNROLL
  for (int bit = 1; bit <= 2; bit *= 2) {
    const bool is_upper = (threadIdx.x & bit) != 0;
    CB_UNROLL
    for (int low = 0; low < 4; ++low) {
      if ((low & bit) != 0) continue;
      const unsigned a = words[low], b = words[low + bit];
      const unsigned got = __shfl_xor_sync(all_lanes, is_upper ? a : b, bit);
      words.elements.set(low, is_upper ? got : a);
      words.elements.set(low + bit, is_upper ? b : got);
    }
  }
}

/// A lane stores so many neighbours at once. Its own two would fill only half a sector if they have
/// 16 bits, so then the lanes of a row trade.
template <class Stored, int Columns>
inline constexpr int row_vector = sizeof(Stored) == 2 && Columns % 32 == 0 ? 8 : 2;

/// The thread's i-th row, of which so many `columns` exist: whole vectors, from an aligned start.
template <class Stored, class Values>
__device__ __forceinline__ void store_row_by_vectors(Stored* row, int columns, const Values& values,
                                                     int i) {
  constexpr int width = row_vector<Stored, Values::columns>;
  const auto pair = [&](int j) {
    return detail::make_array<Stored, 2>(
        [&](int e) { return detail::convert<Stored>(values.own(i, j + e)); });
  };
  // All are made before any is stored, so that no branch keeps the shuffles from overlapping.
  using vector = register_vector<Stored, width>;
  const auto vectors = detail::make_array<vector, Values::own_columns / width>([&](int v) {
    if constexpr (width == 2) {
      return detail::from_bits<vector>(pair(2 * v));
    } else {
      auto words = register_vector<unsigned, 4>::of(
          [&](int w) { return detail::from_bits<unsigned>(pair(width * v + 2 * w)); });
      transpose_in_quad(words);
      return detail::from_bits<vector>(words);
    }
  });
  const int first = thread_x() % 4 * width;
  CB_UNROLL
  for (int v = 0; v < vectors.size; ++v)
    if (4 * width * v < columns - first)
      detail::store_vector<tile::caching::normal>(row + first + 4 * width * v, vectors[v]);
}

}  // namespace detail

namespace tile {

/// Stores each row of a tile along the last axis of any output, from that row's coordinates in
/// `starts`. Elements convert to the output's type. Those past the end of that axis are dropped,
/// and so is a row that starts there. All threads of the tile's warp or warpgroup call it.
template <detail::node_like Out, class T, int Rows, int Columns, int Warps>
  requires(Out::writable && Rows > 1)
__device__ __forceinline__ void store_rows(
    const Out& out, const accumulator<coords<Out::rank>, Rows, 1, Warps>& starts,
    const accumulator<T, Rows, Columns, Warps>& values) {
  using stored = detail::value_t<Out>;
  constexpr int last = Out::rank - 1;
  CB_UNROLL
  for (int i = 0; i < values.own_rows; ++i) {
    const coords<Out::rank>& start = starts.own(i, 0);
    const auto columns =
        static_cast<int>(detail::clamped<index_t>(out.extent(last) - start[last], 0, Columns));
    if (__any_sync(detail::all_lanes, columns > 0 ? 1 : 0) == 0) continue;
    if constexpr (detail::is_view<Out> && Columns > 1 && 8 % sizeof(stored) == 0) {
      constexpr int width = detail::row_vector<stored, Columns>;
      stored* const row = out.data() + (columns > 0 ? out.offset(start) : 0);
      const bool is_tidy = out.stride(last) == 1 && columns % width == 0 &&
                           reinterpret_cast<std::uintptr_t>(row) % (width * sizeof(stored)) == 0;
      if (__all_sync(detail::all_lanes, is_tidy ? 1 : 0) != 0) {
        detail::store_row_by_vectors(row, columns, values, i);
        continue;
      }
    }
    // Four lanes hold each element of a lone column.
    if (columns == 0 || (Columns == 1 && threadIdx.x % 4 != 0)) continue;
    const int first = values.column_of(0);
    const auto line = out.line(start.with(last, start[last] + first), 1);
    CB_UNROLL
    for (int j = 0; j < values.own_columns; ++j)
      if (const int column = values.column_of(j, /*thread=*/0); column < columns - first)
        line.store(coords<1>{column}, detail::convert<stored>(values.own(i, j)));
  }
}

}  // namespace tile
}  // namespace cb
