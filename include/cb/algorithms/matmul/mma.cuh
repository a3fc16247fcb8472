// `register_tiled` spends an instruction on each multiplication that a thread does. With `mma.sync`
// one instruction has a tensor core multiply 16x16 of a by 16x8 of b: 64 for each lane. The warp's
// lanes hold those matrices between them, in a fixed pattern, and a lane's share is its fragment.
// The rest is as in `tiled`, with a warp where that has a thread.
#pragma once

#include <cb/algorithms/matmul/tensor_core/support.cuh>

#include <cuda/std/bit>

namespace CB_LOCAL cb {

namespace detail {

/// Four warps share a tile, and each has 16 of its rows: eight instructions' worth of columns.
inline constexpr int mma_side = 64, mma_depth = 16, mma_threads = 4 * warp_size;

template <class Product>
static __global__ void __launch_bounds__(mma_threads)
    matmul_mma([[maybe_unused]] Product p, [[maybe_unused]] dims first_block) {
  if constexpr (suits_generation<Product>(this_pass)) {
    using fragment = ptx::fragment<typename Product::a_element>;
    constexpr int side = mma_side, depth = mma_depth, padding = 8;  // against bank conflicts
    __shared__ std::uint16_t a_tile[side][depth + padding], b_tile[depth][side + padding];
    const index_t batch = first_block.z + blockIdx.z;
    const index_t top = (first_block.y + blockIdx.y) * side;
    const index_t left = (first_block.x + blockIdx.x) * side;
    const auto bits_or_zero = [&](const auto& x, index_t i, index_t j) {
      return i < x.extent(1) && j < x.extent(2) ? cuda::std::bit_cast<std::uint16_t>(x(batch, i, j))
                                                : std::uint16_t{0};
    };

    // The pattern: lanes come in eight groups of four. A group has a row of a and of c, the row
    // eight below it, and a column of b. Along those, each lane has a pair out of every eight.
    const int lane = thread_x() % warp_size, group = lane / 4, pair = lane % 4 * 2;
    const int row = thread_x() / warp_size * 16 + group;
    const auto of_a = [&](int i, int l) { return a_tile[i][l] | unsigned{a_tile[i][l + 1]} << 16; };
    const auto of_b = [&](int l, int j) { return b_tile[l][j] | unsigned{b_tile[l + 1][j]} << 16; };
    float c[side / 8][4] = {};

    for (index_t first = 0; first < p.k(); first += depth) {
      for (int e = thread_x(); e < side * depth; e += mma_threads) {
        a_tile[e / depth][e % depth] = bits_or_zero(p.a, top + e / depth, first + e % depth);
        b_tile[e / side][e % side] = bits_or_zero(p.b, first + e / side, left + e % side);
      }
      __syncthreads();

      // Each register holds two neighbours along k.
      const fragment a{
          {of_a(row, pair), of_a(row + 8, pair), of_a(row, pair + 8), of_a(row + 8, pair + 8)}};
      CB_UNROLL
      for (int j = 0; j < side; j += 8) {
        const fragment b{{of_b(pair, j + group), of_b(pair + 8, j + group)}};
        ptx::mma(c[j / 8], a, b, 0);
      }
      __syncthreads();
    }

    CB_UNROLL
    for (int e = 0; e < side / 8 * 4; ++e) {
      const index_t i = top + row + e % 4 / 2 * 8, j = left + e / 4 * 8 + pair + e % 2;
      if (i < p.out.m() && j < p.out.n()) p.out.store(c[e / 4][e % 4], batch, i, j);
    }
  }
}

}  // namespace detail

template <>
struct rung<algorithm::matmul, tag::mma> {
  template <class Product>
  static void run(const context& ctx, const Product& p) {
    using namespace detail;
    constexpr bool supported = plain_product_of<Product, __half, __nv_bfloat16>;
    ctx.supports(supported, "via::mma takes ordinary products of one 16-bit float type");
    if constexpr (supported) {
      detail::require_generation<Product>(ctx);
      const dims tiles{ceil_div(p.out.n(), mma_side), ceil_div(p.out.m(), mma_side),
                       p.out.batches()};
      detail::for_each_launch(tiles, [&](dims grid, dims first) {
        detail::enqueue(ctx, {"matmul_mma", {mma_side, mma_side, mma_depth}}, {grid, mma_threads},
                        matmul_mma, p, first);
      });
    }
  }
};

}  // namespace cb
