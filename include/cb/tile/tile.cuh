// The tile layer. A tile is a stretch of an operand that some threads move together, and each holds
// its share in registers as a few packs. The share is striped or blocked:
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

/// A share of a tile that ends early, after `length` elements in whole packs. A pack beyond the end
/// repeats the last, so that the loads need no branch between them.
template <class Tile>
struct partial_tile {
  static constexpr int width = Tile::width, count = Tile::count;
  Tile whole;
  int length;

  CB_HOST_DEVICE bool has(int k) const { return whole.offset + k * whole.step < length; }
  CB_HOST_DEVICE auto at(int k) const {
    return whole.start + lesser(whole.offset + k * whole.step, length - width);
  }
};

template <class T, class Tile>
using tile_values = pack<pack<T, Tile::width>, Tile::count>;

/// All the loads start before the first is waited for.
template <class X, class Tile>
CB_HOST_DEVICE tile_values<typename X::value_type, Tile> load_tile(const X& x, const Tile& tile) {
  return detail::load_together<Tile::count>(
      x, [&](const auto& from, int k) { return from.template load<Tile::width>(tile.at(k)); });
}

/// Of a tile that ends early, it stores only the packs that exist.
template <class Out, class Tile, class Values>
CB_HOST_DEVICE void store_tile(const Out& out, const Tile& tile, const Values& values) {
  CB_UNROLL
  for (int k = 0; k < Tile::count; ++k)
    if (tile.has(k)) out.store(tile.at(k), values[k]);
}

/// An array, such as one in shared memory, as an operand of the functions above.
template <class T>
struct array_operand {
  using value_type = std::remove_const_t<T>;
  T* data;
  index_t count;

  __device__ index_t size() const { return count; }
  __device__ T& operator[](index_t i) const { return data[i]; }
  template <int N>
  __device__ pack<value_type, N> load(index_t i) const {
    return detail::load_pack<N>(data + i);
  }
  template <int N>
  __device__ void store(int i, const pack<T, N>& values) const {
    detail::store_pack(data + i, values);
  }
};

/// Calls `f(i, x[i])` for i from `first`, `step` apart, up to `end`. Small calls are all tail, so
/// here too several loads start together.
template <int Count, class X, class Index, class F>
__device__ void visit_elements(const X& x, Index first, Index end, std::type_identity_t<Index> step,
                               F f) {
  CB_UNROLL_BY(1)
  for (; first < end; first += Count * step) {
    pack<typename X::value_type, Count> values;
    if constexpr (is_checked<X>) {
      const auto found = detail::load_together<Count>(x, [&](const auto& from, int k) {
        return from[first + k * step < end ? first + k * step : first];
      });
      CB_UNROLL
      for (int k = 0; k < Count; ++k) values.set(k, found[k]);
    } else {
      CB_UNROLL
      for (int k = 0; k < Count; ++k)
        if (first + k * step < end) values.set(k, x[first + k * step]);
    }
    CB_UNROLL
    for (int k = 0; k < Count; ++k)
      if (first + k * step < end) f(first + k * step, values[k]);
  }
}

/// For a block with one striped tile, from `start`. Calls `whole(tile, values)` with the thread's
/// share, loaded. If `end` comes within the tile, calls `tail(i, value)` for its elements instead.
template <int Width, int Count, int Threads, class X, class Index, class Whole, class Tail>
__device__ void visit_tile(const X& x, Index start, Index end, Whole whole, Tail tail) {
  if (start + Count * Threads * Width <= end) {
    const auto tile = detail::striped<Width, Count>(start, thread_x(), Threads);
    whole(tile, detail::load_tile(x, tile));
  } else {
    detail::visit_elements<lesser(Width * Count, 4)>(x, start + thread_x(), end, Threads, tail);
  }
}

/// The same for the tiles `block`, `block + blocks`, ..., up to the operand's end.
template <int Width, int Count, class X, class Whole, class Tail>
__device__ void for_each_tile(const X& x, index_t block, index_t blocks, index_t threads,
                              Whole whole, Tail tail) {
  const index_t step = threads * Width, length = Count * step;
  index_t start = block * length;
  for (; start + length <= x.size(); start += blocks * length) {
    const auto tile = detail::striped<Width, Count>(start, thread_x(), threads);
    whole(tile, detail::load_tile(x, tile));
  }
  detail::visit_elements<lesser(Width * Count, 8)>(x, start + thread_x(), x.size(), threads, tail);
}

}  // namespace cb::detail
