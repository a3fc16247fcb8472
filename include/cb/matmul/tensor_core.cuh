// In `mma` the tensor cores mostly wait for their operands: they are some fifteen times as fast as
// the FMA units. The work is all in keeping them fed: see `tensor_core/ampere.cuh`, then
// `tensor_core/hopper.cuh`.
#pragma once

#include <cb/matmul/pieces.cuh>
#include <cb/matmul/tensor_core/support.cuh>

#if CB_CUDA
#include <cb/matmul/tensor_core/ampere.cuh>
#include <cb/matmul/tensor_core/hopper.cuh>
#endif

namespace CB_LOCAL cb {
namespace detail {

#if CB_CUDA
template <class T, class Output>
void multiply_operands(const context& ctx, const tensor_product<T, Output>& p) {
  if constexpr (std::same_as<T, double>) {
    if (detail::packable<2>(p.a.node) && detail::packable<2>(p.b.node)) {
      detail::multiply_on_ampere<ampere_medium<T>, ampere_small<T>, ampere_double_narrow,
                                 ampere_double_tiny>(ctx, p);
    } else {
      detail::multiply_on_ampere<unaligned<ampere_medium<T>>, unaligned<ampere_small<T>>,
                                 ampere_double_narrow, ampere_double_tiny>(ctx, p);
    }
  } else if (tensor_generation() == generation::hopper) {
    constexpr bool has_epilogue = !Output::is_mere_conversion;
    detail::multiply_on_hopper<hopper_large<T, has_epilogue>, hopper_small<T, has_epilogue>>(ctx,
                                                                                             p);
  } else {
    detail::multiply_on_ampere<ampere_large<T>, ampere_medium<T>, ampere_small<T>>(ctx, p);
  }
}

template <class Product>
void multiply_piece_on_tensor_cores(const context& ctx, const Product& p) {
  using T = typename Product::a_element;
  using output = decltype(p.out);
  const product_size size = detail::size_of(p);
  detail::with_tensor_operand<T>(ctx, p.a, size.n, [&](const tensor_operand<T>& a) {
    detail::with_tensor_operand<T>(
        ctx, cb::transposed(p.b), size.m, [&](const tensor_operand<T>& b) {
          if constexpr (is_view<decltype(p.out.c)> &&
                        std::same_as<decltype(p.out.epilogue), no_epilogue>) {
            // Stores are fast along rows, so compute the transpose.
            if (p.out.c.stride(1) == 1 && p.out.c.stride(2) != 1)
              return detail::multiply_operands(
                  ctx, tensor_product<T, output>{
                           b, a, size.transposed(), {cb::transposed(p.out.c), {}}});
          }
          detail::multiply_operands(ctx, tensor_product<T, output>{a, b, size, p.out});
        });
  });
}

template <class Product>
void multiply_on_tensor_cores(const context& ctx, const Product& p) {
  detail::require_short_axes(ctx, p);
  detail::hint_at_build<typename Product::a_element>();
  detail::with_room_for_slices(
      p, [&](const Product& piece) { detail::multiply_piece_on_tensor_cores(ctx, piece); });
}
#endif

}  // namespace detail

template <>
struct rung<algorithm::matmul, tag::tensor_core> {
#if CB_CUDA
  template <class Product>
  static void run(const context& ctx, const Product& p) {
    ctx.supports(
        detail::tensor_core_product<Product>,
        "via::tensor_core takes ordinary products of one type: a 16-bit float, int8_t or double");
    if constexpr (detail::tensor_core_product<Product>) detail::multiply_on_tensor_cores(ctx, p);
  }
#endif
};

/// Rounds each `float` to 11 significant bits, so `best` never chooses it.
template <>
struct rung<algorithm::matmul, tag::tf32> {
#if CB_CUDA
  template <class Product>
  static void run(const context& ctx, const Product& p) {
    ctx.supports(detail::float_product<Product>, "via::tf32 takes ordinary products of float");
    if constexpr (detail::float_product<Product>) detail::multiply_on_tensor_cores(ctx, p);
  }
#endif
};

}  // namespace cb
