// A complex product is a real one with twice the n and twice the k. The rows of a and c are read as
// they lie, real and imaginary parts in turn, and each element x + iy of b becomes a square:
//
//   (re  im)  |  x  y |  =  (re x - im y   re y + im x)
//             | -y  x |
#pragma once

#include <cb/algorithms/matmul/algorithm.cuh>

namespace cb::detail {

/// How many reals an element is.
template <class T>
inline constexpr int reals_in = standard_complex<T> ? 2 : 1;

/// The real in row `l` and column `j` of an element's square. For a, `j` is 0 and `in_square`
/// false.
template <class T>
__device__ float real_part_at(const T& z, int l, int j, bool in_square) {
  if constexpr (standard_complex<T>) {
    return l == j ? z.real() : in_square && l == 1 ? -z.imag() : z.imag();
  } else {
    return z;
  }
}

/// Only an output with no epilogue can be stored one real at a time.
template <class Output, class T>
concept stores_plainly =
    stored_matrices<decltype(Output::c)> && std::same_as<typename Output::stored, T> &&
    std::same_as<decltype(Output::epilogue), no_epilogue>;

/// A complex output must have contiguous rows.
template <class Output>
auto as_real_output(const Output& out) {
  if constexpr (standard_complex<typename Output::accumulator>) {
    const auto& slots = detail::slots_of(out.c);
    const tensor_view<float, 3> reals(reinterpret_cast<float*>(slots.data()),
                                      slots.shape().with(2, 2 * out.n()),
                                      {2 * slots.stride(0), 2 * slots.stride(1), 1});
    if constexpr (Output::batch_axes == 1) {
      return product_output<float, tensor_view<float, 3>, no_epilogue>{reals, {}};
    } else {
      return product_output<float, folded<float*, Output::batch_axes>, no_epilogue,
                            Output::batch_axes>{{reals, out.c.map(), out.batches()}, {}};
    }
  } else {
    return out;
  }
}

}  // namespace cb::detail
