// A square matrix is transposed with no scratch by swapping tiles across the diagonal. A block
// loads both tiles of a pair before it stores either.
#pragma once

#include <cb/algorithms/common/copy/tile_order.cuh>
#include <cb/algorithms/transpose/algorithm.cuh>
#include <cb/algorithms/transpose/tuning.cuh>
#include <cb/tile/square.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// Pairing each tile row y with the columns y, y + 1, ..., halfway round, names each pair once.
template <int Side, int Blocks, int Width, int Lines, class T>
static __global__ void __launch_bounds__(pair_threads, Blocks)
    swap_tiles(tensor_view<T, 3> a, tile_order<3> order) {
  using square = square_tile<T, Side, Width, pair_threads>;
  const int count = ceil_div(static_cast<int>(a.extent(1)), Side);
  const auto mine = order.tile(block_x());
  const int batch = mine[0], y = mine[1], ahead = mine[2];
  // Halfway round from both ends is the same pair.
  if (2 * ahead > count || (2 * ahead == count && y >= ahead)) return;
  const int x = y + ahead < count ? y + ahead : y + ahead - count;
  const square first{a, batch, y * Side, x * Side}, second{a, batch, x * Side, y * Side};
  register_array<typename square::word, square::vectors> of_first, of_second;
  first.template load<Lines>(of_first);
  second.template load<Lines>(of_second);

  // The tiles take turns in shared memory: each slot that gives up the second takes the first.
  const auto slot = [](int i, int j) { return dynamic_shared<T>() + i * (Side + 1) + j; };
  second.for_each([&](T* /*address*/, int i, int j, int k) {
    for (int c = 0; c < Width; ++c) *slot(i, j + c) = square::unpacked(of_second[k])[c];
  });
  __syncthreads();
  first.for_each([&](T* address, int i, int j, int k) {
    square::store(address, [&](int c) { return *slot(j + c, i); });
    for (int c = 0; c < Width; ++c) *slot(j + c, i) = square::unpacked(of_first[k])[c];
  });
  if (x == y) return;
  __syncthreads();
  second.for_each([&](T* address, int i, int j, int /*k*/) {
    square::store(address, [&](int c) { return *slot(i, j + c); });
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
