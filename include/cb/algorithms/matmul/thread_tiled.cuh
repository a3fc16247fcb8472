// In `tiled` each multiplication takes two loads from shared memory, and those set the pace. Here a
// thread computes 4 by 4 elements of c. It loads 4 values of a and 4 of b into registers, and
// multiplies each with each: 8 loads for 16 multiplications.
#pragma once

#include <cb/algorithms/matmul/algorithm.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// A block is `threads` by `threads`, and each thread has `each` by `each` of the block's tile.
template <class Math>
struct thread_tiling {
  static constexpr int threads = 16, each = 4, side = threads * each;
  static constexpr std::size_t value_bytes =
      greater(sizeof(typename Math::left), sizeof(typename Math::right));
  static constexpr int depth =
      lesser(16, items_within(default_shared_limit, 2 * side * value_bytes));
};

template <class Product>
static __global__ void __launch_bounds__(256) matmul_thread_tiled(Product p, dims first_block) {
  using math = typename Product::math_type;
  using tiling = thread_tiling<math>;
  constexpr int threads = tiling::threads, each = tiling::each, side = tiling::side,
                depth = tiling::depth;
  __shared__ shared_array<typename math::left, side * depth> a_tile;
  __shared__ shared_array<typename math::right, depth * side> b_tile;
  const index_t batch = first_block.z + blockIdx.z;
  const index_t top = (first_block.y + blockIdx.y) * side;
  const index_t left = (first_block.x + blockIdx.x) * side;

  // A thread's rows and columns are striped, so a warp reads and writes neighbouring elements.
  const auto row = [](int i) { return static_cast<int>(threadIdx.y) + i * threads; };
  const auto column = [](int j) { return static_cast<int>(threadIdx.x) + j * threads; };
  auto sums = detail::make_array<typename math::accumulator, each * each>(
      [&](int) { return p.math.zero(); });

  for (index_t first = 0; first < p.k(); first += depth) {
    // Beyond an edge the last element repeats. It only reaches sums that are never stored.
    const int steps = static_cast<int>(lesser(p.k() - first, depth));
    for (int e = thread_in_block(); e < side * depth; e += threads * threads) {
      const index_t i = lesser(top + e / depth, p.out.m() - 1);
      const index_t j = lesser(left + e % side, p.out.n() - 1);
      if (e % depth < steps) a_tile[e] = p.math.prepare(p.a(batch, i, first + e % depth));
      if (e / side < steps) b_tile[e] = p.math.prepare(p.b(batch, first + e / side, j));
    }
    __syncthreads();

    for (int l = 0; l < steps; ++l) {
      const auto a = detail::make_array<typename math::left, each>(
          [&](int i) { return a_tile[row(i) * depth + l]; });
      const auto b = detail::make_array<typename math::right, each>(
          [&](int j) { return b_tile[l * side + column(j)]; });
      CB_UNROLL  // so that every index is a constant, and `sums` can live in registers
      for (int e = 0; e < each * each; ++e)
        sums.set(e, p.math.step(sums[e], a[e / each], b[e % each]));
    }
    __syncthreads();
  }

  CB_UNROLL
  for (int e = 0; e < each * each; ++e) {
    const index_t i = top + row(e / each), j = left + column(e % each);
    if (i < p.out.m() && j < p.out.n()) p.out.store(p.math.settle(sums[e]), batch, i, j);
  }
}

}  // namespace detail

template <>
struct rung<algorithm::matmul, tag::thread_tiled> {
  template <class Product>
  static void run(const context& ctx, const Product& p) {
    using namespace detail;
    using tiling = thread_tiling<typename Product::math_type>;
    constexpr int side = tiling::side;
    constexpr bool fits = tiling::value_bytes <= 256;
    ctx.supports(fits, "via::thread_tiled takes elements of at most 256 bytes");
    if constexpr (fits) {
      const dims tiles{ceil_div(p.out.n(), side), ceil_div(p.out.m(), side), p.out.batches()};
      detail::for_each_launch(tiles, [&](dims grid, dims first) {
        detail::enqueue(ctx, {"matmul_thread_tiled", {side, side, tiling::depth}},
                        {grid, {tiling::threads, tiling::threads}}, matmul_thread_tiled, p, first);
      });
    }
  }
};

}  // namespace cb
