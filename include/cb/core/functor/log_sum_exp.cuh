// The logarithm of a sum of exponentials. They overflow easily, so each is taken relative to the
// greatest element so far. This is Milakov and Gimelshein's online softmax.
#pragma once

#include <cb/core/functor/named_reducers.cuh>
#include <cb/core/functor/real_functions.cuh>

namespace cb::detail {

/// Stands for `exp(greatest) * sum`.
template <class Real>
struct scaled_sum {
  Real greatest, sum;

  /// What to take from each element before `exp`. Infinity less itself would be NaN.
  CB_HOST_DEVICE Real shift() const { return detail::is_finite(greatest) ? greatest : 0; }
};

struct log_sum_exp_reducer {
  static constexpr bool commutes = true, ignores_index = true;
  template <class T>
  static constexpr bool lifts_items = true;

  template <class T>
  CB_HOST_DEVICE scaled_sum<real_t<T>> lift(const T& x, index_t /*index*/) const {
    return {detail::convert<real_t<T>>(x), 1};
  }

  /// With the greatest found first, no sum need be rescaled.
  template <int N, class Get, class Index>
  CB_HOST_DEVICE auto lift_items(const Get& element, const Index& /*index*/) const {
    using real = decltype(lift(element(0), 0).sum);
    real values[N];
    CB_UNROLL
    for (int e = 0; e < N; ++e) values[e] = detail::convert<real>(element(e));
    const auto value = [&](int e) { return values[e]; };
    scaled_sum<real> all{detail::pairwise<N>(operator_reducer<maximum>{}, value), 0};
    const auto shift = all.shift();
    all.sum = detail::pairwise<N>(operator_reducer<plus>{},
                                  [&](int e) { return detail::quick_exp(value(e) - shift); });
    return all;
  }

  template <class Real>
  CB_HOST_DEVICE scaled_sum<Real> combine(const scaled_sum<Real>& a,
                                          const scaled_sum<Real>& b) const {
    const Real gap = a.greatest == b.greatest ? 0 : a.greatest - b.greatest;
    const Real scale = detail::quick_exp(-std::abs(gap));
    return {maximum{}(a.greatest, b.greatest),
            gap < 0 ? a.sum * scale + b.sum : a.sum + b.sum * scale};
  }

  template <class Real>
  CB_HOST_DEVICE Real finish(const scaled_sum<Real>& all) const {
    return all.greatest + std::log(all.sum);
  }

  template <class T>
  CB_HOST_DEVICE real_t<T> empty() const {
    return -INFINITY;
  }
};

}  // namespace cb::detail
