// A thread's share of a tile of aligned packs, for kernels that do without `tile::load`. A tile is
// a stretch of an operand that some threads move together, and each holds its share in registers as
// a few packs. The share is striped or blocked:
//
//   striped   | t0 | t1 | t2 | t0 | t1 | t2 |   a warp's accesses coalesce
//   blocked   | t0 | t0 | t1 | t1 | t2 | t2 |   a thread's elements are neighbours
//
// An operand here is anything with `size()`, `x[i]` and `load<Width>(i)`, such as `flat` or
// `row_of`.
#pragma once

#include <cb/core/operand/pack.cuh>
#include <cb/core/operand/suspect.cuh>
#include <cb/tile/thread.cuh>

namespace cb::detail {

/// A thread's share of the tile at `start`: `Count` packs of `Width` elements, `step` apart.
template <int Width, int Count, class Index = index_t, class Offset = Index>
struct thread_tile {
  static constexpr int width = Width, count = Count;
  Index start;
  Offset offset, step;

  CB_HOST_DEVICE Index first() const { return start + offset; }

  /// Where pack k begins.
  CB_HOST_DEVICE Index at(int k) const { return first() + k * step; }
  CB_HOST_DEVICE static bool has(int /*k*/) { return true; }
};

template <int Width, int Count, class Index>
CB_HOST_DEVICE thread_tile<Width, Count, Index> striped(Index start, int thread,
                                                        std::type_identity_t<Index> threads) {
  return {start, Index{thread} * Width, threads * Width};
}

template <int Width, int Count, class Index>
CB_HOST_DEVICE thread_tile<Width, Count, Index, int> blocked(Index start, int thread) {
  return {start, thread * Count * Width, Width};
}

template <class T, class Tile>
using tile_values = pack<pack<T, Tile::width>, Tile::count>;

/// All the loads start before the first is waited for.
template <class X, class Tile>
CB_HOST_DEVICE tile_values<typename X::value_type, Tile> load_tile(const X& x, const Tile& tile) {
  return detail::load_together<Tile::count>(
      x, [&](const auto& from, int k) { return from.template load<Tile::width>(tile.at(k)); });
}

}  // namespace cb::detail
