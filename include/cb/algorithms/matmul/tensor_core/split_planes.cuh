// Splits two operands of floats into three K-major planes of bf16 each, and notes any float that
// the method can't take.
#pragma once

#include <cb/algorithms/matmul/complex_as_real.cuh>
#include <cb/algorithms/matmul/tensor_core/operands.cuh>
#include <cb/tile/matrix/cursor.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// Rounds to nearest, and leaves in x what that misses, which is exact.
__device__ inline bf16_bits take_leading_part(float& x) {
  const auto bits = cuda::std::bit_cast<unsigned>(x);
  const unsigned rounded = (bits + 0x7fffU + (bits >> 16 & 1U)) & 0xffff0000U;
  x -= cuda::std::bit_cast<float>(rounded);
  return {static_cast<std::uint16_t>(rounded >> 16)};
}

/// Below this, one step's sum of products of scaled parts stays within float's range.
__device__ inline bool splits_safely(float x) { return fabsf(x) < 0x1p44F; }

/// A block splits one step of k for this many of m or n at a time.
inline constexpr int split_span = 32, split_depth = step_depth<bf16_bits>, split_threads = 256;

/// The shape, (batches, m or n, k), that an operand has as reals. Only b has `squares`.
template <class T>
coords<3> real_shape(const coords<3>& by_span, bool squares) {
  return {by_span[0], by_span[1] * (squares ? reals_in<T> : 1), by_span[2] * reals_in<T>};
}

/// The planes of an operand of this real shape. Each step of k becomes three, and a last, short
/// step is filled with zeros.
inline coords<3> planes_shape(const coords<3>& by_span) {
  return by_span.with(2, split_planes * round_up(by_span[2], split_depth));
}

template <class Node>
struct operand_to_split {
  Node by_span;
  bool k_major, squares;
  tensor_view<bf16_bits, 3> planes;
  coords<3> tiles;  // along each axis
  unravel<3> place;

  operand_to_split(const Node& x, bool is_b, bf16_bits* storage)
      : by_span(x),
        k_major(oriented(x).k_major),
        squares(is_b),
        planes(detail::row_major(storage,
                                 planes_shape(detail::real_shape<value_t<Node>>(x.shape(), is_b)))),
        tiles(boxes_over(planes.shape(), coords<3>{1, split_span, split_planes * split_depth})),
        place(tiles) {}
};

/// The tile goes through shared memory, so that both loads and stores coalesce in either layout.
/// Returns whether this thread's elements were safe.
template <class Node>
__device__ bool split_tile(const operand_to_split<Node>& x, index_t number,
                           float (&tile)[split_span][split_depth + 1]) {
  constexpr int each = split_span * split_depth / split_threads;
  const coords<3> at = x.place(number);
  const index_t batch = at[0], top = at[1] * split_span, first_k = at[2] * split_depth;
  constexpr int reals = reals_in<value_t<Node>>;
  const int doubled =
      reals == 2 && x.squares ? 1 : 0;  // a shift, from rows of reals to the operand's
  const int rows = static_cast<int>(x.planes.extent(1) - top),
            depth = static_cast<int>(x.by_span.extent(2) * reals - first_k);

  const auto load = [&](auto k_major) {
    // Threads stand along the operand's faster axis, and each goes down the slower.
    constexpr int in_row = k_major.value ? split_depth : split_span, step = split_threads / in_row;
    constexpr int down = k_major.value ? step : 0, along = step - down;
    const int i = k_major.value ? thread_x() / in_row : thread_x() % in_row,
              l = k_major.value ? thread_x() % in_row : thread_x() / in_row;
    const auto first =
        detail::cursor_at(x.by_span, {batch, (top + i) >> doubled, (first_k + l) / reals});
    const auto values = detail::make_array<float, each>([&](int e) {
      if (i + e * down >= rows || l + e * along >= depth) return 0.0F;
      return detail::real_part_at(first.load(e * down >> doubled, e * along / reals), l % reals,
                                  i & doubled, x.squares);
    });
    CB_UNROLL
    for (int e = 0; e < each; ++e) tile[i + e * down][l + e * along] = values[e];
  };
  x.k_major ? load(std::true_type{}) : load(std::false_type{});
  __syncthreads();

  const int i = thread_x() / (split_depth / each), l = thread_x() % (split_depth / each) * each;
  bool safe = true;
  auto rest = detail::make_array<float, each>([&](int e) {
    safe = safe && splits_safely(tile[i][l + e]);
    return tile[i][l + e] * plane_scale;
  });
  if (i >= rows) return true;
  bf16_bits* const first = &x.planes(batch, top + i, first_k * split_planes + l);
  CB_UNROLL
  for (int plane = high_plane; plane >= low_plane; --plane) {
    detail::store_array(
        first + plane * split_depth,
        detail::make_array<bf16_bits, each>([&](int e) { return take_leading_part(rest[e]); }));
  }
  return safe;
}

/// Each block writes its flag in `unsafe`. If b's planes are kept from the launch before, so are
/// the flags that were set then.
template <class A, class B>
static __global__ void __launch_bounds__(split_threads)
    split_into_planes(operand_to_split<A> a, operand_to_split<B> b, bool keeps_b,
                      std::uint8_t* unsafe) {
  __shared__ float tile[split_span][split_depth + 1];
  wait_for_previous_kernel();
  let_next_kernel_start();
  const index_t of_a = a.tiles.product(), of_both = of_a + (keeps_b ? 0 : b.tiles.product());
  bool any_unsafe = keeps_b && unsafe[blockIdx.x] != 0;
  for (index_t number = blockIdx.x; number < of_both; number += gridDim.x) {
    const bool safe = number < of_a ? detail::split_tile(a, number, tile)
                                    : detail::split_tile(b, number - of_a, tile);
    any_unsafe = __syncthreads_or(any_unsafe || !safe ? 1 : 0) != 0;
  }
  if (thread_x() == 0) unsafe[blockIdx.x] = any_unsafe ? 1 : 0;
}

}  // namespace detail
}  // namespace cb
