// A product with few results and a long k would leave any tile nearly empty. It is really a few dot
// products, so here the threads spread along k, as a reduction's do.
#pragma once

#include <cb/algorithms/matmul/cursor.cuh>
#include <cb/algorithms/matmul/split_k.cuh>
#include <cb/tile/block.cuh>

namespace CB_LOCAL cb {
namespace detail {

inline constexpr int dots_threads = 256;

/// A block takes `Side` by `Side` results, and one slice of k. `a` is (batches, m, k) and `b` is
/// (batches, n, k). The kernel only writes partial sums, so all epilogues share it. Its grid is
/// (squares, slices, batches).
template <int Side, class A, class B, class Math>
static __global__ void __launch_bounds__(dots_threads)
    matmul_dot_products(A a, B b, Math math, tensor_view<typename Math::accumulator, 4> partials) {
  using accumulator = typename Math::accumulator;
  constexpr int side = Side, in_flight = Side == 1 ? 8 : 4;
  wait_for_previous_kernel();
  let_next_kernel_start();
  const int squares_across = ceil_div(static_cast<int>(b.extent(1)), side);
  const int top = block_x() / squares_across * side, left = block_x() % squares_across * side;
  const int rows = static_cast<int>(a.extent(1)) - top,
            columns = static_cast<int>(b.extent(1)) - left;
  const index_t batch = blockIdx.z;
  const unsigned k = static_cast<unsigned>(a.extent(2)), stride = gridDim.y * dots_threads;

  // Rows and columns beyond the edge repeat the last, which the L1 cache has.
  const auto rows_of = [&]<class Node>(const Node& x, int first, int count) {
    return detail::make_array<cursor<Node>, side>(
        [&](int e) { return detail::cursor_at(x, {batch, first + lesser(e, count - 1), 0}); });
  };
  const auto column_of = [&]<class Node>(const register_array<cursor<Node>, side>& x, unsigned l) {
    return detail::make_array<value_t<Node>, side>(
        [&](int e) { return x[e].load(0, lesser(l, k - 1)); });
  };
  const auto a_rows = rows_of(a, top, rows);
  const auto b_rows = rows_of(b, left, columns);
  auto sums = detail::make_array<accumulator, side * side>([&](int /*e*/) { return math.zero(); });
  for (unsigned l = blockIdx.y * dots_threads + threadIdx.x; l < k; l += in_flight * stride) {
    register_array<register_array<value_t<A>, side>, in_flight> of_a;
    register_array<register_array<value_t<B>, side>, in_flight> of_b;
    CB_UNROLL
    for (int s = 0; s < in_flight; ++s) {
      of_a.set(s, column_of(a_rows, l + s * stride));
      of_b.set(s, column_of(b_rows, l + s * stride));
    }
    CB_UNROLL
    for (int s = 0; s < in_flight; ++s) {
      if (l + s * stride >= k) break;
      CB_UNROLL
      for (int e = 0; e < side * side; ++e)
        sums[e] =
            math.step(sums[e], math.prepare(of_a[s][e / side]), math.prepare(of_b[s][e % side]));
    }
  }

  const auto add = [&](const accumulator& x, const accumulator& y) {
    return math.semiring.add(x, y);
  };
  CB_UNROLL
  for (int e = 0; e < side * side; ++e) {
    if (e / side >= rows || e % side >= columns) continue;
    const accumulator total = detail::reduce_threads(sums[e], add, dots_threads);
    if (thread_x() == 0)
      partials(blockIdx.y, batch, top + e / side, left + e % side) = math.settle(total);
  }
}

/// Terms are added out of order, which only numbers are sure to allow.
template <class Product>
concept may_be_dot_products =
    adds_in_any_order<decltype(Product::math_type::semiring), typename Product::accumulator> &&
    real_or_complex<typename Product::a_element> && real_or_complex<typename Product::b_element>;

/// Tensor cores are so fast on narrow types that they can afford an emptier tile.
inline bool is_few_dot_products(const product_size& size, bool has_fast_tiles) {
  return greater(size.m, size.n) <= (has_fast_tiles ? 4 : 8) && size.k >= 8 * dots_threads &&
         size.k <= index_t{1} << 31 && size.batches <= 4096;
}

template <class Product>
void multiply_as_dot_products(const context& ctx, const Product& p) {
  using accumulator = typename Product::accumulator;
  using operand = decltype(p.a);
  using math = typename Product::math_type;
  const product_size size = detail::size_of(p);
  const int side = size.m * size.n == 1 ? 1 : 4;
  const index_t squares = ceil_div(size.m, side) * ceil_div(size.n, side);
  const auto b = cb::transposed(p.b);
  const auto kernel = side == 1 ? matmul_dot_products<1, operand, decltype(p.b), math>
                                : matmul_dot_products<4, operand, decltype(p.b), math>;
  const index_t to_fill = detail::resident_blocks(kernel, dots_threads) / (squares * size.batches);
  const index_t slices = clamped(to_fill, ceil_div(size.k, dots_threads * longest_serial_sum),
                                 ceil_div(size.k, 4 * dots_threads));
  const coords<4> shape{slices, size.batches, size.m, size.n};
  const scratch<accumulator> partials(ctx, shape.product());
  detail::enqueue(ctx,
                  {.name = "matmul_dot_products",
                   .tile = {side, side},
                   .slices = static_cast<int>(slices),
                   .dependent_launch = true},
                  {{squares, slices, size.batches}, dots_threads}, kernel, p.a, b, p.math,
                  detail::row_major(partials.data(), shape));
  detail::reduce_split_k_slices<decltype(p.math.semiring), accumulator>(
      ctx, p.math.semiring, partials.data(), static_cast<int>(slices), p.out);
}

}  // namespace detail
}  // namespace cb
