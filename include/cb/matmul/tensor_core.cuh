// A tensor core multiplies small matrices in one instruction, some fifteen times as fast as the FMA
// units. The work is then all in keeping it fed: see `tensor_core/ampere.cuh`, then
// `tensor_core/hopper.cuh`.
#pragma once

#include <cb/matmul/pieces.cuh>

#if CB_CUDA
#include <cb/matmul/tensor_core/ampere.cuh>
#include <cb/matmul/tensor_core/hopper.cuh>
#endif

namespace cb {
namespace detail {

struct needs_tensor_cores : kind::gpu_only {
#if CB_CUDA
  CB_LOCAL static bool available() { return tensor_generation() != generation::none; }
#endif
};

}  // namespace detail

// clang-format off
namespace tag {
struct tensor_core     : detail::needs_tensor_cores { static constexpr auto name = "tensor_core"; };
struct tf32            : detail::needs_tensor_cores { static constexpr auto name = "tf32"; };
struct split_precision : detail::needs_tensor_cores { static constexpr auto name = "split_precision"; };
}  // namespace tag
// clang-format on

namespace via {
inline constexpr strategy<tag::tensor_core> tensor_core;
inline constexpr strategy<tag::tf32> tf32;
inline constexpr strategy<tag::split_precision> split_precision;
}  // namespace via

}  // namespace cb

namespace CB_LOCAL cb {
namespace detail {

template <class Product, class... Types>
concept plain_product_of = (Product::template is_plain<Types> || ...);

template <class Product>
concept tensor_core_product = plain_product_of<Product, __half, __nv_bfloat16, std::int8_t, double>;

template <class Product>
concept float_product = plain_product_of<Product, float>;

/// The tensor-core kernels count in 32 bits along each axis.
template <class Product>
bool has_short_axes(const Product& p) {
  return std::max({p.out.batches(), p.out.m(), p.out.n(), p.k()}) <= index_t{1} << 29;
}

template <class Product>
void require_short_axes(const context& ctx, const Product& p) {
  ctx.supports(detail::has_short_axes(p), "tensor cores take extents up to 2^29, but a is ",
               p.a.shape(), " and b is ", p.b.shape());
}

#if CB_CUDA
template <class T, class Output>
void multiply_factors(const context& ctx, const tensor_product<T, Output>& p) {
  if constexpr (std::same_as<T, double>) {
    detail::multiply_on_ampere<ampere_double_large, ampere_double_small>(ctx, p);
  } else if (tensor_generation() == generation::hopper) {
    detail::multiply_on_hopper<hopper_large<T>, hopper_medium<T>, hopper_small<T>, hopper_tiny<T>>(
        ctx, p);
  } else {
    detail::multiply_on_ampere<ampere_large<T>, ampere_small<T>>(ctx, p);
  }
}

template <class Product>
void multiply_piece_on_tensor_cores(const context& ctx, const Product& p) {
  using T = typename Product::a_element;
  using output = decltype(p.out);
  const product_size size = detail::size_of(p);
  detail::with_tensor_factor<T>(ctx, p.a, [&](const tensor_factor<T>& a) {
    detail::with_tensor_factor<T>(ctx, cb::transposed(p.b), [&](const tensor_factor<T>& b) {
      if constexpr (is_view<decltype(p.out.c)> &&
                    std::same_as<decltype(p.out.epilogue), no_epilogue>) {
        // Stores are fast along rows, so compute the transpose.
        if (p.out.c.stride(1) == 1 && p.out.c.stride(2) != 1)
          return detail::multiply_factors(
              ctx,
              tensor_product<T, output>{b,
                                        a,
                                        {size.batches, size.n, size.m, size.k, size.fewest_parts},
                                        {cb::transposed(p.out.c), {}}});
      }
      detail::multiply_factors(ctx, tensor_product<T, output>{a, b, size, p.out});
    });
  });
}

template <class Product>
void multiply_on_tensor_cores(const context& ctx, const Product& p) {
  detail::require_short_axes(ctx, p);
  detail::with_room_for_parts(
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
