// The calls of the `any-product` families. Their epilogues take indices, which tell cb nothing of
// what they read.
#pragma once

#include <cb/matmul.cuh>

#include "product_shapes.cuh"

namespace bench {

template <class T>
using sum_of = std::conditional_t<sizeof(T) == 8, double, float>;

template <class T>
struct add_bias_and_relu {
  const T* bias;
  __device__ sum_of<T> operator()(sum_of<T> sum, index_t /*batch*/, index_t /*i*/,
                                  index_t j) const {
    return cb::relu{}(sum + sum_of<T>(bias[j]));
  }
};

template <class T>
struct add_residual {
  cb::tensor_view<T, 3> residual;
  __device__ sum_of<T> operator()(sum_of<T> sum, index_t batch, index_t i, index_t j) const {
    return sum + sum_of<T>(residual(batch, i, j));
  }
};

/// `other` lies as `c` does. It is the residual, and its first elements are the bias.
template <class T>
void multiply_in_form(product_form form, const cb::strategy_like auto& via, cb::tensor_view<T, 3> a,
                      cb::tensor_view<T, 3> b, cb::tensor_view<T, 3> c,
                      cb::tensor_view<T, 3> other) {
  switch (form) {
    case product_form::plain: return cb::matmul(via, a, b, c);
    case product_form::beta: return cb::gemm(via, sum_of<T>{1}, a, b, sum_of<T>{1}, c);
    case product_form::bias:
      return cb::matmul(via, a, b, c, cb::epilogue(add_bias_and_relu<T>{other.data()}));
    case product_form::residual:
      return cb::matmul(via, a, b, c, cb::epilogue(add_residual<T>{other}));
  }
}

}  // namespace bench
