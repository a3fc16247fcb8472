// A matrix that is smaller than any tile would leave most of a block idle. Here each thread takes 4
// by 4 results of any matrix of the batch, and reads its operands straight from global memory: what
// threads share, the L1 cache holds.
#pragma once

#include <cb/algorithms/matmul/algorithm.cuh>
#include <cb/algorithms/matmul/cursor.cuh>
#include <cb/core/operand/box.cuh>
#include <cb/tile/dependent_launch.cuh>

namespace CB_LOCAL cb {
namespace detail {

inline constexpr int square_side = 4, square_threads = 128;

template <class Math>
using square_of_sums =
    register_array<register_array<typename Math::accumulator, square_side>, square_side>;

/// The sums of the square at `corner`. Beyond the edges, the last row or column repeats.
template <class A, class B, class Math>
__device__ square_of_sums<Math> multiply_square(const A& a, const B& b, const Math& math,
                                                const coords<3>& corner) {
  constexpr int side = square_side;
  square_of_sums<Math> sums;
  CB_UNROLL
  for (int e = 0; e < side * side; ++e) sums[e / side].set(e % side, math.zero());
  const auto of_a = detail::make_array<cursor<A>, side>([&](int i) {
    return detail::cursor_at(a, {corner[0], lesser(corner[1] + i, a.extent(1) - 1), 0});
  });
  const auto of_b = detail::make_array<cursor<B>, side>([&](int j) {
    return detail::cursor_at(b, {corner[0], 0, lesser(corner[2] + j, b.extent(2) - 1)});
  });
  CB_UNROLL_BY(4)
  for (unsigned l = 0; l < static_cast<unsigned>(a.extent(2)); ++l) {
    const auto column = detail::make_array<typename Math::left, side>(
        [&](int i) { return math.prepare(of_a[i].load(0, l)); });
    const auto row = detail::make_array<typename Math::right, side>(
        [&](int j) { return math.prepare(of_b[j].load(l, 0)); });
    CB_UNROLL
    for (int e = 0; e < side * side; ++e)
      sums[e / side].set(e % side,
                         math.step(sums[e / side][e % side], column[e / side], row[e % side]));
  }
  return sums;
}

template <class Product>
static __global__ void __launch_bounds__(square_threads)
    matmul_small_matrices(Product p, unravel<3> place, index_t squares, bool vectors) {
  constexpr int side = square_side;
  wait_for_previous_kernel();
  let_next_kernel_start();
  if (thread_in_grid() >= squares) return;
  const coords<3> at = place(thread_in_grid()), corner{at[0], at[1] * side, at[2] * side};
  const auto sums = detail::multiply_square(p.a, p.b, p.math, corner);
  CB_UNROLL
  for (int i = 0; i < side; ++i) {
    if (corner[1] + i >= p.out.m()) break;
    const auto row = detail::make_array<typename Product::accumulator, side>(
        [&](int j) { return p.math.settle(sums[i][j]); });
    if (vectors) {
      p.out.store_whole(row, corner[0], corner[1] + i, corner[2]);
    } else {
      CB_UNROLL
      for (int j = 0; j < side; ++j)
        if (corner[2] + j < p.out.n()) p.out.store(row[j], corner[0], corner[1] + i, corner[2] + j);
    }
  }
}

/// k must be at most `longest_serial_sum`.
template <class Product>
void multiply_small_matrices(const context& ctx, const Product& p) {
  const coords<3> squares = boxes_over(p.out.c.shape(), coords<3>{1, square_side, square_side});
  detail::enqueue(ctx,
                  {.name = "matmul_small_matrices",
                   .tile = {square_side, square_side},
                   .dependent_launch = true},
                  {ceil_div(squares.product(), square_threads), square_threads},
                  matmul_small_matrices, p, unravel(squares), squares.product(),
                  detail::has_whole_vectors<square_side>(p.out.c));
}

}  // namespace detail
}  // namespace cb
