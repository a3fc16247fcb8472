// In `mma` the tensor cores mostly wait for their operands: they are some fifteen times as fast as
// the FMA units. The work is all in keeping them fed: see `tensor_core/ampere.cuh`, then
// `tensor_core/hopper.cuh`.
#pragma once

#include <cb/algorithms/matmul/pieces.cuh>
#include <cb/algorithms/matmul/tensor_core/ampere.cuh>
#include <cb/algorithms/matmul/tensor_core/hopper.cuh>
#include <cb/algorithms/matmul/tensor_core/support.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// Calls `f(tensor_product)`, with the operands as an A and a B.
template <class A, class B, class Product, class F>
void with_tensor_product(const context& ctx, const Product& p, F f) {
  using output = decltype(p.out);
  constexpr int axes = output::batch_axes;
  const product_size size = detail::size_of(p);
  const fed_operand<A, B, axes> a(ctx, p.a, size.n);
  const fed_operand<B, A, axes> b(ctx, cb::transposed(p.b), size.m);
  // Now even an expression and a view can trade places: see `along_rows`.
  if constexpr (std::same_as<A, B> && !Product::reduces_rows) {
    if (detail::lies_by_columns(p.out.c))
      return f(
          tensor_product<A, B, output>{b.get(), a.get(), size.transposed(), p.out.transposed()});
  }
  f(tensor_product<A, B, output>{a.get(), b.get(), size, p.out});
}

/// By `wgmma` on an A and a B, or else by `mma.sync` on two of `Older`.
template <class A, class B, class Older, class Product>
void multiply_as(const context& ctx, const Product& p) {
  constexpr bool has_epilogue = !decltype(p.out)::is_mere_conversion,
                 reduces = Product::reduces_rows;
  if (tensor_generation() == generation::hopper) {
    detail::with_tensor_product<A, B>(ctx, p, [&](const auto& q) {
      detail::multiply_on_hopper<hopper_large<A, B, has_epilogue, reduces>,
                                 hopper_small<A, B, has_epilogue, reduces>>(ctx, q);
    });
  } else {
    detail::with_tensor_product<Older, Older>(ctx, p, [&](const auto& q) {
      detail::multiply_on_ampere<ampere_large<Older>, ampere_medium<Older>, ampere_small<Older>>(
          ctx, q);
    });
  }
}

template <class T, class Output>
void multiply_doubles(const context& ctx, const tensor_product<T, T, Output>& p) {
  if constexpr (complex_double<T>) {
    detail::multiply_on_ampere<ampere_complex_large<T>, ampere_complex_medium<T>,
                               ampere_complex_small<T>>(ctx, p);
  } else if (detail::vectorizable<2>(p.a.node) && detail::vectorizable<2>(p.b.node)) {
    detail::multiply_on_ampere<ampere_medium<T>, ampere_small<T>, ampere_double_narrow,
                               ampere_double_tiny>(ctx, p);
  } else {
    detail::multiply_on_ampere<unaligned<ampere_medium<T>>, unaligned<ampere_small<T>>,
                               ampere_double_narrow, ampere_double_tiny>(ctx, p);
  }
}

/// With up to so many rows in a, reading narrow weights takes longer than multiplying them, so they
/// are widened on the way in. With more, a wide copy for the fastest kernel pays.
inline constexpr index_t most_rows_for_narrow_weights = 256;

/// The weights are b.
template <class Product>
void multiply_by_narrow_weights(const context& ctx, const Product& p) {
  using A = typename Product::a_element;
  using B = typename Product::b_element;
  detail::with_tensor_product<A, B>(ctx, p, [&](const auto& q) {
    detail::multiply_on_ampere<ampere_weights_flat<A, B>, ampere_weights<A, B>>(ctx, q);
  });
}

template <class Product>
void multiply_piece_on_tensor_cores(const context& ctx, const Product& p) {
  using A = typename Product::a_element;
  using B = typename Product::b_element;
  if constexpr (sizeof(A) >= 8) {
    detail::with_tensor_product<A, A>(ctx, p,
                                      [&](const auto& q) { detail::multiply_doubles(ctx, q); });
  } else if constexpr (sizeof(A) == sizeof(B)) {
    detail::multiply_as<A, B, std::conditional_t<float8<A>, __half, A>>(ctx, p);
  } else if constexpr (sizeof(A) > sizeof(B)) {
    if (p.out.m() <= most_rows_for_narrow_weights)
      return detail::multiply_by_narrow_weights(ctx, p);
    detail::multiply_as<A, A, A>(ctx, p);
  } else {
    if constexpr (!Product::reduces_rows) {
      if (p.out.n() <= most_rows_for_narrow_weights)
        return detail::multiply_by_narrow_weights(
            ctx, detail::make_product(cb::transposed(p.b), cb::transposed(p.a), plus_times{},
                                      p.out.transposed()));
    }
    detail::multiply_as<B, B, B>(ctx, p);
  }
}

template <class Product>
void multiply_on_tensor_cores(const context& ctx, const Product& p) {
  detail::require_short_axes(ctx, p);
  detail::hint_at_build<typename Product::a_element>();
  detail::with_room_for_slices(
      p, [&](const Product& piece) { detail::multiply_piece_on_tensor_cores(ctx, piece); });
}

}  // namespace detail

template <>
struct rung<algorithm::matmul, tag::tensor_core> {
  static constexpr bool reduces_rows = true;

  template <class Product>
  static void run(const context& ctx, const Product& p) {
    ctx.supports(detail::tensor_core_product<Product>,
                 "via::tensor_core takes ordinary products of one 16-bit float, int8_t, double or "
                 "complex double, of 8-bit floats, or of a 16-bit float and an 8-bit type");
    if constexpr (detail::tensor_core_product<Product>) {
      detail::require_generation<Product>(ctx);
      detail::multiply_on_tensor_cores(ctx, p);
    }
  }
};

/// Rounds each `float` to 11 significant bits, so `best` never chooses it.
template <>
struct rung<algorithm::matmul, tag::tf32> {
  static constexpr bool reduces_rows = true;

  template <class Product>
  static void run(const context& ctx, const Product& p) {
    ctx.supports(detail::float_product<Product>, "via::tf32 takes ordinary products of float");
    if constexpr (detail::float_product<Product>) detail::multiply_on_tensor_cores(ctx, p);
  }
};

}  // namespace cb
