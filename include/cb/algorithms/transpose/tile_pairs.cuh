// A square matrix is transposed with no scratch by swapping tiles across the diagonal. A block
// loads both tiles of a pair before it stores either.
#pragma once

#include <cb/algorithms/common/copy/tile_order.cuh>
#include <cb/algorithms/transpose/algorithm.cuh>
#include <cb/algorithms/transpose/tuning.cuh>
#include <cb/tile/cache_hints.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// The part of a matrix that a block's threads share out, in packs of `Width`.
template <class T, int Side, int Width>
struct square_tile {
  static constexpr int packs = Side * Side / (pair_threads * Width);  // for each thread
  /// A pack that waits as one word takes one register, however small its elements.
  using word = std::conditional_t<Width == 1, T, word_of<T, Width>>;

  tensor_view<T, 3> a;
  int batch, top, left;

  /// Calls `f(address, i, j, k)` for this thread's k-th pack, which starts in row i and column j.
  /// A warp goes round a row from where a cache line starts, so that only its first access
  /// straddles two.
  template <class F>
  __device__ void for_each(F f) const {
    constexpr int warps = pair_threads / warp_size, reach = warp_size * Width,
                  per_row = Side / reach;
    const int n = static_cast<int>(a.extent(1)), down = static_cast<int>(a.stride(1)),
              across = static_cast<int>(a.stride(2));
    const int warp = static_cast<int>(threadIdx.x / warp_size),
              lane = static_cast<int>(threadIdx.x % warp_size);
    T* const corner = &a(batch, top, left);
    const auto phase = static_cast<unsigned>(reinterpret_cast<std::uintptr_t>(corner) / sizeof(T));
    const auto where = [&](auto exists) {
      CB_UNROLL
      for (int k = 0; k < packs; ++k) {
        const int below = k / per_row * warps, access = k % per_row;
        const auto into_line =
            static_cast<int>((phase + (warp + below % warp_size) * down) % reach);
        const int i = warp + below, along = access * reach + lane * Width - into_line;
        const int j = access == 0 && along < 0 ? along + Side : along;
        if (exists(i, j)) f(corner + i * down + j * across, i, j, k);
      }
    };
    if (n - top >= Side && n - left >= Side) {
      where([](int /*i*/, int /*j*/) { return true; });
    } else {
      where([&](int i, int j) { return i < n - top && j < n - left; });
    }
  }

  template <int Lines>
  __device__ void load(pack<word, packs>& mine) const {
    for_each([&](const T* address, int /*i*/, int /*j*/, int k) {
      mine.set(k, detail::load_with_lines<Lines>(reinterpret_cast<const word*>(address)));
    });
  }

  __device__ static pack<T, Width> unpacked(const word& bits) {
    return detail::load_pack<Width>(reinterpret_cast<const T*>(&bits));
  }
};

/// Pairing each tile row y with the columns y, y + 1, ..., halfway round, names each pair once.
template <int Side, int Blocks, int Width, int Lines, class T>
static __global__ void __launch_bounds__(pair_threads, Blocks)
    swap_tiles(tensor_view<T, 3> a, tile_order<3> order) {
  using tile = square_tile<T, Side, Width>;
  const int count = ceil_div(static_cast<int>(a.extent(1)), Side);
  const auto mine = order.tile(block_x());
  const int batch = mine[0], y = mine[1], ahead = mine[2];
  // Halfway round from both ends is the same pair.
  if (2 * ahead > count || (2 * ahead == count && y >= ahead)) return;
  const int x = y + ahead < count ? y + ahead : y + ahead - count;
  const tile first{a, batch, y * Side, x * Side}, second{a, batch, x * Side, y * Side};
  pack<typename tile::word, tile::packs> of_first, of_second;
  first.template load<Lines>(of_first);
  second.template load<Lines>(of_second);

  // The tiles take turns in shared memory: each slot that gives up the second takes the first.
  const auto slot = [](int i, int j) { return dynamic_shared<T>() + i * (Side + 1) + j; };
  second.for_each([&](T* /*address*/, int i, int j, int k) {
    for (int c = 0; c < Width; ++c) *slot(i, j + c) = tile::unpacked(of_second[k])[c];
  });
  __syncthreads();
  first.for_each([&](T* address, int i, int j, int k) {
    detail::store_pack(address,
                       detail::make_pack<T, Width>([&](int c) { return *slot(j + c, i); }));
    for (int c = 0; c < Width; ++c) *slot(j + c, i) = tile::unpacked(of_first[k])[c];
  });
  if (x == y) return;
  __syncthreads();
  second.for_each([&](T* address, int i, int j, int /*k*/) {
    detail::store_pack(address,
                       detail::make_pack<T, Width>([&](int c) { return *slot(i, j + c); }));
  });
}

/// Returns false if the tiles would be mostly empty, or offsets within one too large for an `int`.
template <pair_tuning Tuning, class T>
bool swap_tile_pairs(const context& ctx, const tensor_view<T, 3>& a) {
  constexpr int side = Tuning.side;
  if (a.extent(1) < side / 2 || std::abs(a.stride(1)) + std::abs(a.stride(2)) >= INT32_MAX / side)
    return false;
  const index_t tiles = ceil_div(a.extent(1), side);
  const tile_order<3> order({a.extent(0), tiles, tiles / 2 + 1}, group_of_pairs);
  detail::enqueue(ctx, {"swap_tiles", {side, side}},
                  {order.blocks(), pair_threads, side * (side + 1) * sizeof(T)},
                  swap_tiles<side, Tuning.blocks, Tuning.width, Tuning.lines, T>, a, order);
  return true;
}

}  // namespace detail
}  // namespace cb
