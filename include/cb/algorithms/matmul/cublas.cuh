// `cublasGemmEx`: ordinary products of a few built-in types, with no epilogue but `gemm`'s.
#pragma once

#include <cb/algorithms/matmul/complex_as_real.cuh>
#include <cb/algorithms/matmul/tensor_core/support.cuh>
#include <cb/core/runtime/cuda/cublas.cuh>

namespace CB_LOCAL cb {
namespace detail {

template <class T>
constexpr cudaDataType blas_type() {
  if (std::same_as<T, float>) return CUDA_R_32F;
  if (std::same_as<T, double>) return CUDA_R_64F;
  if (standard_complex<T>) return sizeof(T) == 8 ? CUDA_C_32F : CUDA_C_64F;
  if (std::same_as<T, __half>) return CUDA_R_16F;
  if (std::same_as<T, __nv_bfloat16>) return CUDA_R_16BF;
  return std::same_as<T, std::int8_t> ? CUDA_R_8I : CUDA_R_32I;
}

/// alpha and beta, if the epilogue is only that.
template <class Sum, class Epilogue>
std::optional<std::pair<Sum, Sum>> blas_weights(const Epilogue& /*other*/) {
  return std::nullopt;
}
template <class Sum>
std::optional<std::pair<Sum, Sum>> blas_weights(const no_epilogue& /*none*/) {
  return std::pair<Sum, Sum>(1, 0);
}
template <class Sum, real_or_complex Alpha, real_or_complex Beta>
  requires(standard_complex<Sum> || (std::floating_point<Sum> && number<Alpha> && number<Beta>) ||
           (std::integral<Alpha> && std::integral<Beta>))
std::optional<std::pair<Sum, Sum>> blas_weights(const scaled_epilogue<Alpha, Beta>& e) {
  return std::pair(detail::convert<Sum>(e.alpha), detail::convert<Sum>(e.beta));
}

template <class Product>
void multiply_with_cublas(const context& ctx, const Product& p, cublasComputeType_t compute) {
  using sum = typename Product::accumulator;
  const auto weights = detail::blas_weights<sum>(p.out.epilogue);
  ctx.supports(weights.has_value(), "via::cublas takes no epilogue");
  const auto [alpha, beta] = weights.value_or(std::pair<sum, sum>{});
  constexpr cudaDataType in = blas_type<typename Product::a_element>(),
                         out = blas_type<value_t<decltype(p.out.c)>>();

  // For a row-major c, cuBLAS computes its transpose, from b's and a's.
  const blas_layout c = detail::blas_layout_of(ctx, p.out.c);
  const auto first = c.row_major ? p.b : p.a, second = c.row_major ? p.a : p.b;
  const blas_layout x = detail::blas_layout_of(ctx, first), y = detail::blas_layout_of(ctx, second);
  const index_t rows = c.row_major ? p.out.n() : p.out.m(),
                columns = c.row_major ? p.out.m() : p.out.n();
  const auto op_x = x.to_read_as(c.row_major), op_y = y.to_read_as(c.row_major);
  detail::with_cublas(ctx, [&, alpha = alpha, beta = beta](cublasHandle_t handle) {
    if (p.out.batches() == 1)
      return cublasGemmEx_64(handle, op_x, op_y, rows, columns, p.k(), &alpha, first.data(), in,
                             x.ld, second.data(), in, y.ld, &beta, p.out.c.data(), out, c.ld,
                             compute, CUBLAS_GEMM_DEFAULT);
    return cublasGemmStridedBatchedEx_64(
        handle, op_x, op_y, rows, columns, p.k(), &alpha, first.data(), in, x.ld, x.batch_stride,
        second.data(), in, y.ld, y.batch_stride, &beta, p.out.c.data(), out, c.ld, c.batch_stride,
        p.out.batches(), compute, CUBLAS_GEMM_DEFAULT);
  });
}

}  // namespace detail

template <>
struct rung<algorithm::matmul, tag::cublas> {
  template <class Product>
  static void run(const context& ctx, const Product& p) {
    using namespace detail;
    using T = typename Product::a_element;
    using sum = typename Product::accumulator;
    using C = decltype(p.out.c);
    constexpr bool supported =
        is_view<decltype(p.a)> && is_view<decltype(p.b)> && is_view<C> &&
        (plain_product_of<Product, __half, __nv_bfloat16, std::int8_t, float, double> ||
         (Product::template is_plain<T> && standard_complex<T>)) &&
        (std::same_as<value_t<C>, sum> || (float16<T> && std::same_as<value_t<C>, T>));
    ctx.supports(supported,
                 "via::cublas takes ordinary products of views up to rank 3, of one type: float, "
                 "double, their complex numbers, a 16-bit float or int8_t");
    if constexpr (supported)
      detail::multiply_with_cublas(ctx, p,
                                   std::integral<sum>                 ? CUBLAS_COMPUTE_32I
                                   : sizeof(sum) == 4 * reals_in<sum> ? CUBLAS_COMPUTE_32F
                                                                      : CUBLAS_COMPUTE_64F);
  }
};

}  // namespace cb
