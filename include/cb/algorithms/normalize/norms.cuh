// Softmax and the norms, each as a reducer whose result is all that an element needs, and a functor
// that applies it.
#pragma once

#include <cb/core/functor/log_sum_exp.cuh>
#include <cb/core/functor/statistics.cuh>

#include <cuda/std/limits>

namespace cb::detail {

struct softmax_rule : log_sum_exp_reducer {
  template <class Real>
  struct of_line {
    Real shift, scale;
  };

  /// A line of nothing but -inf is masked out whole, and gets zeros. One with +inf or NaN gets NaN.
  template <class Real>
  CB_HOST_DEVICE of_line<Real> finish(const scaled_sum<Real>& all) const {
    if (detail::is_finite(all.greatest)) return {all.greatest, 1 / all.sum};
    return {0, !detail::is_nan(all.greatest) && all.greatest < 0 ? Real(0) : Real(NAN)};
  }

  template <class T, class Real>
  CB_HOST_DEVICE Real operator()(const T& x, const of_line<Real>& line) const {
    // `quick_exp` gives 0 for a subnormal, but the root of one is a normal number.
    const Real root = detail::quick_exp((detail::convert<Real>(x) - line.shift) * Real(0.5));
    return root * line.scale * root;
  }
};

/// `1 / sqrt(mean_square)`. If the squares have overflowed or underflowed, that would turn a line
/// into zeros or infinities, which look like results. It gives NaN instead.
template <class Real>
CB_HOST_DEVICE Real normalizer(Real mean_square) {
  const bool is_sound =
      detail::is_finite(mean_square) && mean_square >= cuda::std::numeric_limits<Real>::min();
  return is_sound ? rsqrt{}(mean_square) : Real(NAN);
}

template <class Real>
struct layer_norm_rule : variance_reducer<0> {
  Real epsilon;

  /// The mean stays in two parts, so that data far from zero loses no digits to it.
  struct of_line {
    Real pivot, offset, scale;
  };

  CB_HOST_DEVICE of_line finish(const state<Real>& all) const {
    return {all.pivot, all.offset, detail::normalizer(all.squares / all.count + epsilon)};
  }

  template <class T, class Scale, class Shift>
  CB_HOST_DEVICE Real operator()(const T& x, const of_line& line, const Scale& scale,
                                 const Shift& shift) const {
    return (detail::convert<Real>(x) - line.pivot - line.offset) * line.scale *
               detail::convert<Real>(scale) +
           detail::convert<Real>(shift);
  }
};

template <class Real>
struct rms_norm_rule : operator_reducer<plus> {
  Real length, epsilon;

  template <class T>
  CB_HOST_DEVICE Real lift(const T& x, index_t /*index*/) const {
    return square{}(detail::convert<Real>(x));
  }
  CB_HOST_DEVICE Real finish(Real squares) const {
    return detail::normalizer(squares / length + epsilon);
  }

  template <class T, class Scale>
  CB_HOST_DEVICE Real operator()(const T& x, Real of_line, const Scale& scale) const {
    return detail::convert<Real>(x) * of_line * detail::convert<Real>(scale);
  }
};

}  // namespace cb::detail
