// The product's kernels for tensor cores, on a ragged schedule. `hopper.cuh` has the one for
// sm_90a.
#pragma once

#include <cb/algorithms/matmul/tensor_core/ampere.cuh>
#include <cb/algorithms/matmul/tensor_core/support.cuh>
#include <cb/algorithms/matmul_segments/hopper.cuh>

namespace CB_LOCAL cb {
namespace detail {

template <class Tuning, class T, class Output, class Offsets>
void multiply_segments_on_ampere(const context& ctx, const tensor_product<T, T, Output>& p,
                                 const Offsets& offsets) {
  using operand = tensor_operand<T, 1>;
  auto to = detail::ragged_destination<tensor_accumulator_t<T>>(p.out);
  const std::size_t bytes = Tuning::stages_in(tensor_generation()) * Tuning::stage_bytes;
  detail::with_ragged_schedule(
      ctx, p.size, offsets, {Tuning::rows, Tuning::rows}, Tuning::columns, Tuning::depth,
      [&](const ragged_schedule& schedule, index_t most_tasks) {
        detail::enqueue(
            ctx, ragged_launch("matmul_ampere", {Tuning::rows, Tuning::columns, Tuning::depth}),
            {most_tasks, Tuning::threads, bytes},
            matmul_ampere<Tuning, operand, operand, decltype(to), ragged_schedule>, p.a, p.b, to,
            schedule, gate{});
      });
}

/// Calls `f(tensor_product)`, with the operands as an A and a B.
template <class A, class B, class Product, class F>
void with_ragged_operands(const context& ctx, const Product& p, const F& f) {
  const product_size size = detail::size_of(p);
  const fed_operand<A, B, 1> a(ctx, p.a, size.n, /*start_anywhere=*/true);
  const fed_operand<B, A, 1> b(ctx, cb::transposed(p.b), ceil_div(size.m, size.batches));
  f(tensor_product<A, B, decltype(p.out)>{a.get(), b.get(), size, p.out});
}

template <class Product, class Offsets>
void multiply_segments_on_tensor_cores(const context& ctx, const Product& p,
                                       const Offsets& offsets) {
  using given_a = typename Product::a_element;
  using given_b = typename Product::b_element;
  // Of two widths, the narrower operand is widened in a copy.
  using A = std::conditional_t<(sizeof(given_a) < sizeof(given_b)), given_b, given_a>;
  using B = std::conditional_t<(sizeof(given_b) < sizeof(given_a)), given_a, given_b>;
  if constexpr (sizeof(A) < 8) {
    if (tensor_generation() == generation::hopper)
      return detail::with_ragged_operands<A, B>(
          ctx, p, [&](const auto& q) { detail::multiply_segments_on_hopper(ctx, q, offsets); });
  }
  using T = std::conditional_t<float8<A>, __half, A>;
  using tuning = std::conditional_t<
      complex_double<T>, ampere_complex_medium<T>,
      std::conditional_t<sizeof(T) == 8, unaligned<ampere_medium<T>>, ampere_medium<T>>>;
  detail::with_ragged_operands<T, T>(
      ctx, p, [&](const auto& q) { detail::multiply_segments_on_ampere<tuning>(ctx, q, offsets); });
}

}  // namespace detail

template <>
struct rung<algorithm::matmul_segments, tag::tensor_core> {
  template <class Product, class Offsets>
  static void run(const context& ctx, const Product& p, const Offsets& offsets) {
    ctx.supports(detail::tensor_core_product<Product> && detail::suits_ragged_tiles(p),
                 "via::tensor_core takes the types that it does in matmul, a k from 1 to 65,536, "
                 "and under 2^31 tiles");
    if constexpr (detail::tensor_core_product<Product>) {
      detail::require_generation<Product>(ctx);
      detail::hint_at_build<typename Product::a_element>();
      detail::multiply_segments_on_tensor_cores(ctx, p, offsets);
    }
  }
};

}  // namespace cb
