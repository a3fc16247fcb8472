// A square matrix is transposed with no scratch by swapping tiles across the diagonal. A block
// holds both tiles of a pair before it writes either.
#pragma once

#include <cb/runtime/parallel.cuh>
#include <cb/transpose/algorithm.cuh>
#include <cb/transpose/tile_order.cuh>
#include <cb/transpose/tuning.cuh>

namespace CB_LOCAL cb {
namespace algorithm {

/// `run(context, a)` transposes each square matrix of a batch: a view of rank 3 that isn't empty.
struct transpose_in_place {};

}  // namespace algorithm

namespace detail {

template <class T>
static __global__ void swap_elements(tensor_view<T, 3> a, unravel<3> place) {
  for (const index_t position : grid_stride(a.size())) {
    const auto at = place(position);
    if (at[1] >= at[2]) continue;
    const T upper = a[at];
    a[at] = a(at[0], at[2], at[1]);
    a(at[0], at[2], at[1]) = upper;
  }
}

/// Calls `f(element, i, j, k)` for a thread's k-th element of a tile, which is in row i and column
/// j. Threads go round each row from where a cache line starts, so that only one warp straddles
/// two.
template <int Side, int Threads, class T, class F>
__device__ void for_each_in_tile(const tensor_view<T, 3>& a, int batch, int top, int left, F f) {
  constexpr int step = Threads / Side;
  const int n = static_cast<int>(a.extent(1)), down = static_cast<int>(a.stride(1)),
            across = static_cast<int>(a.stride(2)), first = static_cast<int>(threadIdx.x / Side);
  T* const corner = &a(batch, top, left);
  const auto phase = static_cast<unsigned>(reinterpret_cast<std::uintptr_t>(corner) / sizeof(T));
  const auto where = [&](auto exists) {
    CB_UNROLL
    for (int k = 0; k < Side / step; ++k) {
      const unsigned into_line = (phase + (first + k * step % warp_size) * down) % warp_size;
      const int i = first + k * step, j = static_cast<int>((threadIdx.x - into_line) % Side);
      if (exists(i, j)) f(corner[i * down + j * across], i, j, k);
    }
  };
  if (n - top >= Side && n - left >= Side) {
    where([](int /*i*/, int /*j*/) { return true; });
  } else {
    where([&](int i, int j) { return i < n - top && j < n - left; });
  }
}

// Pairing each tile row y with the columns y, y + 1, ..., halfway round, names each pair once.
template <int Side, int Threads, class T>
static __global__ void __launch_bounds__(Threads, 1024 / Threads)
    swap_tiles(tensor_view<T, 3> a, tile_order<3> order) {
  const int count = ceil_div(static_cast<int>(a.extent(1)), Side);
  const auto mine = order.tile(block_x());
  const int batch = mine[0], ahead = mine[1], y = mine[2];
  // Halfway round from both ends is the same pair.
  if (y >= count || (2 * ahead == count && y >= ahead)) return;
  const int start[2] = {y * Side, (y + ahead < count ? y + ahead : y + ahead - count) * Side};
  const auto for_each_of = [&](int t, auto f) {
    for_each_in_tile<Side, Threads>(a, batch, start[t], start[1 - t], f);
  };
  const auto slot = [](int t, int i, int j) {
    return dynamic_shared<T>() + (t * Side + i) * (Side + 1) + j;
  };

  pack<T, Side * Side / Threads> held[2];
  CB_UNROLL
  for (int t = 0; t < 2; ++t)
    for_each_of(t, [&](const T& element, int /*i*/, int /*j*/, int k) { held[t].set(k, element); });
  CB_UNROLL
  for (int t = 0; t < 2; ++t)
    for_each_of(t, [&](const T& /*element*/, int i, int j, int k) {
      memcpy(static_cast<void*>(slot(t, i, j)), &held[t][k], sizeof(T));
    });
  __syncthreads();
  for_each_of(0, [&](T& element, int i, int j, int /*k*/) { element = *slot(1, j, i); });
  if (ahead > 0)
    for_each_of(1, [&](T& element, int i, int j, int /*k*/) { element = *slot(0, j, i); });
}

template <int Side, int Threads, class T>
void swap_tile_pairs(const context& ctx, const tensor_view<T, 3>& a) {
  const index_t tiles = ceil_div(a.extent(1), Side);
  const tile_order<3> order({a.extent(0), tiles / 2 + 1, tiles}, in_place_band);
  enqueue(ctx, {order.blocks(), Threads, 2 * Side * (Side + 1) * sizeof(T)},
          swap_tiles<Side, Threads, T>, a, order);
}

}  // namespace detail

template <>
struct rung<algorithm::transpose_in_place, tag::naive> {
  template <class T>
  static void run(const context& ctx, const tensor_view<T, 3>& a) {
    using namespace detail;
    const int threads = ctx.threads_or(256);
    enqueue(ctx, {blocks_to_fill(a.size(), threads), threads}, swap_elements, a,
            unravel<3>(a.shape()));
  }
};

template <>
struct rung<algorithm::transpose_in_place, detail::best_on_gpu> {
  template <class T>
  static void run(const context& ctx, const tensor_view<T, 3>& a) {
    if constexpr (sizeof(T) <= 16) {
      constexpr int side = sizeof(T) <= 4 ? 64 : 32;
      const auto by_rows = a.stride(1) == 1 ? cb::transposed(a) : a;
      if (a.extent(1) >= side / 2 &&
          std::abs(a.stride(1)) + std::abs(a.stride(2)) < INT32_MAX / side)
        return detail::swap_tile_pairs<side, 8 * side>(ctx, by_rows);
    }
    rung<algorithm::transpose_in_place, tag::naive>::run(ctx, a);
  }
};

template <>
struct rung<algorithm::transpose_in_place, detail::best_on_cpu> {
  template <class T>
  static void run(const context& /*ctx*/, const tensor_view<T, 3>& a) {
    using namespace detail;
    constexpr index_t side = 32;
    const index_t n = a.extent(1), bands = ceil_div(n, side);
    parallel_for(a.extent(0) * bands, [&](index_t task) {
      const index_t batch = task / bands, turn = task % bands;
      // Long, short, long, ....
      const index_t top = (turn % 2 == 0 ? turn / 2 : bands - 1 - turn / 2) * side;
      for (index_t left = top; left < n; left += side)
        for (index_t i = top; i < lesser(top + side, n); ++i)
          for (index_t j = greater(left, i + 1); j < lesser(left + side, n); ++j)
            std::swap(a(batch, i, j), a(batch, j, i));
    });
  }
};

}  // namespace cb
