// The strategies that use tensor cores, and which products they take.
#pragma once

#include <cb/algorithms/common/product/tensor_cores.cuh>
#include <cb/algorithms/matmul/algorithm.cuh>
#include <cb/tile/matrix/mma.cuh>

namespace cb {

// clang-format off
namespace tag {
struct mma             : detail::needs_turing { static constexpr auto name = "mma"; };
struct tf32            : detail::needs_ampere { static constexpr auto name = "tf32"; };
struct split_precision : detail::needs_ampere { static constexpr auto name = "split_precision"; };
}  // namespace tag
// clang-format on

namespace via {
/// The simplest kernel on tensor cores.
inline constexpr strategy<tag::mma> mma;
/// Floats on tensor cores, rounded to 11 bits.
inline constexpr strategy<tag::tf32> tf32;
/// Floats on tensor cores, in three exact parts.
inline constexpr strategy<tag::split_precision> split_precision;
}  // namespace via

}  // namespace cb

namespace CB_LOCAL cb {
namespace detail {

template <class Product, class... Types>
concept plain_product_of = (Product::template is_plain<Types> || ...);

template <class A, class B>
concept tensor_core_types =
    (std::same_as<A, B> && (float16<A> || std::same_as<A, std::int8_t> || std::same_as<A, double> ||
                            complex_double<A>)) ||
    (float8<A> && float8<B>) || (float16<A> && narrow_weight<B>) ||
    (narrow_weight<A> && float16<B>);

template <class Product>
concept tensor_core_product =
    Product::is_ordinary &&
    tensor_core_types<typename Product::a_element, typename Product::b_element>;

template <class Product>
concept float_product = plain_product_of<Product, float>;

/// Whether that generation's tensor cores take a `tensor_core_product`. They must take both types.
template <class Product>
__host__ __device__ constexpr bool suits_generation(generation built) {
  return has_tensor_cores_for<typename Product::a_element>(built) &&
         has_tensor_cores_for<typename Product::b_element>(built);
}

template <class Product>
void require_generation(const context& ctx) {
  ctx.supports(detail::suits_generation<Product>(tensor_generation()), "via::", ctx.strategy,
               " needs a GPU and a build from sm_80 on for this type: sm_75 has only __half and "
               "8-bit types");
}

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

}  // namespace detail
}  // namespace cb
