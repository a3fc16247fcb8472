// A block computes a square of c, from squares of a and b that it stages in shared memory. Each
// element loaded from global memory then serves a whole row or column of threads.
#pragma once

#include <cb/algorithms/matmul/algorithm.cuh>

namespace CB_LOCAL cb {
namespace detail {

template <class Math>
struct staged_pair {
  typename Math::left a;
  typename Math::right b;
};

template <class Product>
static __global__ void __launch_bounds__(max_block_threads)
    matmul_tiled(Product p, dims first_block) {
  auto* const tile = dynamic_shared<staged_pair<typename Product::math_type>>();
  const unsigned side = blockDim.x, row = threadIdx.y, column = threadIdx.x;
  const index_t batch = first_block.z + blockIdx.z;
  const index_t i = (first_block.y + blockIdx.y) * side + row;
  const index_t j = (first_block.x + blockIdx.x) * side + column;
  const bool in_m = i < p.out.m(), in_n = j < p.out.n();

  auto sum = p.math.zero();
  for (const index_t first : stepping(0, p.k(), side)) {
    // A short last tile gets a short loop, not padding: a semiring's zero may not be an element.
    const auto depth = static_cast<unsigned>(lesser(p.k() - first, side));
    if (in_m && column < depth)
      tile[row * side + column].a = p.math.prepare(p.a(batch, i, first + column));
    if (in_n && row < depth)
      tile[row * side + column].b = p.math.prepare(p.b(batch, first + row, j));
    __syncthreads();
    if (in_m && in_n)
      for (unsigned l = 0; l < depth; ++l)
        sum = p.math.step(sum, tile[row * side + l].a, tile[l * side + column].b);
    __syncthreads();
  }
  if (in_m && in_n) p.out.store(p.math.settle(sum), batch, i, j);
}

}  // namespace detail

template <>
struct rung<algorithm::matmul, tag::tiled> {
  template <class Product>
  static void run(const context& ctx, const Product& p) {
    using namespace detail;
    constexpr std::size_t pair_bytes = sizeof(staged_pair<typename Product::math_type>);
    const int side = static_cast<int>(
        std::sqrt(ctx.threads_or(lesser(256, items_within(default_shared_limit, pair_bytes)))));
    const dims tiles{ceil_div(p.out.n(), side), ceil_div(p.out.m(), side), p.out.batches()};
    detail::for_each_launch(tiles, [&](dims grid, dims first) {
      detail::enqueue(ctx, {"matmul_tiled", {side, side, side}},
                      {grid, {side, side}, pair_bytes * side * side}, matmul_tiled, p, first);
    });
  }
};

}  // namespace cb
