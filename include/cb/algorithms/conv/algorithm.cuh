#pragma once

#include <cb/algorithms/common/halo/results.cuh>
#include <cb/algorithms/conv/shape.cuh>
#include <cb/algorithms/matmul/algorithm.cuh>
#include <cb/algorithms/matmul/output.cuh>

namespace CB_LOCAL cb {
namespace algorithm {

/// `run(context, job)` does a `conv_job`, whose output isn't empty.
struct conv {};

}  // namespace algorithm

namespace detail {

/// How a product lays the output out. Each group has a batch of `matrices`, whose `rows` are pixels
/// and whose `columns` are its outputs.
struct pixel_matrices {
  divisor<index_t> matrices;
  index_t rows, columns;

  struct place {
    index_t group, pixel;
  };
  CB_HOST_DEVICE place of(index_t batch, index_t i) const {
    const auto [group, matrix] = matrices.split(batch);
    return {group, matrix * rows + i};
  }
};

/// A user's functor that takes the indices of `out`, as a product calls it.
template <class Stored, int Axes, class F>
struct pixel_epilogue {
  static constexpr bool may_reach_matrices =
      indexed_epilogue<Stored, 1, vector_side::neither, F>::may_reach_matrices;
  F f;
  unravel<Axes + 1> pixel_at;
  pixel_matrices layout{};

  template <class Sum>
  CB_HOST_DEVICE Stored operator()(const Sum& sum, index_t batch, index_t i, index_t j) const {
    const auto [group, pixel] = layout.of(batch, i);
    return call(sum, pixel_at(pixel), group * layout.columns + j,
                std::make_integer_sequence<int, Axes + 1>{});
  }

  template <class Sum, int... Axis>
  CB_HOST_DEVICE Stored call(const Sum& sum, const coords<Axes + 1>& at, index_t output,
                             std::integer_sequence<int, Axis...> /*all*/) const {
    static_assert(takes<F, Sum, as_index<Axis>..., index_t>,
                  "cb::conv: with no operand, an epilogue's f takes the sum, and then an index for "
                  "each axis of out");
    return detail::call_epilogue<Stored>(f, sum, at[Axis]..., output);
  }
};

/// What lies outside x: the semiring's zero, as one of its elements.
template <class T, class Semiring>
CB_HOST_DEVICE T padding_for(const Semiring& semiring) {
  return detail::convert<T>(semiring.template zero<single_t<T>>());
}

/// x and `out` are (images, spatial axes, channels), and w is (spatial axes, channels of a group,
/// outputs). The epilogue is a product's, and its operands have the shape of `out`.
template <class X, class W, class Semiring, class Epilogue, class Out, class... Operands>
struct conv_job {
  static constexpr int rank = X::rank, axes = rank - 2;
  using x_element = value_t<X>;
  using w_element = value_t<W>;
  using semiring_type = Semiring;

  conv_shape<axes> shape;
  X x;
  W w;
  Semiring semiring;
  Epilogue epilogue;
  results<Out, Operands...> to;

  /// For a product that stores to `c`, as matrices that are laid out so.
  template <int BatchAxes, class C, class... Matrices>
  auto output(const pixel_matrices& layout, const C& c, const Matrices&... operands) const {
    if constexpr (requires { epilogue.layout; }) {
      return detail::make_output<Semiring, x_element, w_element, BatchAxes>(
          c, Epilogue{epilogue.f, epilogue.pixel_at, layout});
    } else {
      return detail::make_output<Semiring, x_element, w_element, BatchAxes>(c, epilogue,
                                                                            operands...);
    }
  }

  /// For any other kernel: the operands that `finish()` takes, beside the output. An epilogue with
  /// none takes indices, as if all pixels were the rows of one matrix.
  auto with_indices() const {
    if constexpr (sizeof...(Operands) > 0) {
      return to;
    } else {
      const leaf<counter, rank> pixel(
          {}, to.shape(), row_major_strides(to.shape().with(rank - 1, 1)).with(rank - 1, 0));
      return to.with_children(to.out(), detail::repeated(index_t{0}, to.shape()), pixel,
                              coordinate(to.shape(), rank - 1));
    }
  }
  auto finish() const { return output<1>({}, to.out()).epilogue; }

  using accumulator = accumulator_for<Semiring, x_element, w_element, value_t<Out>, Epilogue>;
  using math_type = arithmetic<Semiring, x_element, w_element, accumulator>;
};

template <class X, class W, class Semiring, class Epilogue, class Out, class... Operands>
conv_job<X, W, Semiring, Epilogue, Out, Operands...> make_conv_job(
    const conv_shape<X::rank - 2>& shape, const X& x, const W& w, const Semiring& semiring,
    const Epilogue& epilogue, const Out& out, const Operands&... operands) {
  return {shape, x, w, semiring, epilogue, results<Out, Operands...>(out, operands...)};
}

}  // namespace detail
}  // namespace cb
