// What the CMake target `cb::products` compiles. Each of its sources includes this header, and
// instantiates `compiled_products` for one pair of types. A program has no need of it.
#pragma once

#include <cb/matmul.cuh>

#if CB_CUDA
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#endif

namespace CB_LOCAL cb {
namespace detail {

/// Calls `f(a, b, c)` with views of the ranks that the caller gave, so that errors name its shapes.
/// All ranks lead to the same kernels.
template <class T, class Result, class F>
void with_own_ranks(const matrices<T>& a, const matrices<T>& b, const matrices<Result>& c, F f) {
  if (!c.is_batch) return f(a.matrix, b.matrix, c.matrix);
  const auto with_a = [&](const auto& left) {
    b.is_batch ? f(left, b.batch, c.batch) : f(left, b.matrix, c.batch);
  };
  a.is_batch ? with_a(a.batch) : with_a(a.matrix);
}

template <class T, class Result>
void compiled_products<T, Result>::matmul(const best& via, const input& a, const input& b,
                                          const output& c) {
  detail::with_own_ranks(a, b, c, [&](const auto& left, const auto& right, const auto& out) {
    detail::store_product(via, left, right, out, plus_times{});
  });
}

template <class T, class Result>
void compiled_products<T, Result>::gemm_plainly(const best& via, plain_weight alpha, const input& a,
                                                const input& b, plain_weight beta,
                                                const output& c) {
  detail::with_own_ranks(a, b, c, [&](const auto& left, const auto& right, const auto& out) {
    detail::store_scaled_product(via, alpha, left, right, beta, out);
  });
}

template <class T, class Result>
void compiled_products<T, Result>::gemm_by_doubles(const best& via, double alpha, const input& a,
                                                   const input& b, double beta, const output& c) {
  detail::with_own_ranks(a, b, c, [&](const auto& left, const auto& right, const auto& out) {
    detail::store_scaled_product(via, alpha, left, right, beta, out);
  });
}

}  // namespace detail
}  // namespace cb
