// The reducers behind `cb::mean` and `cb::variance`.
#pragma once

#include <cb/core/functor/named_reducers.cuh>

#include <cmath>

namespace cb::detail {

/// An integer with more digits than a `double` has.
template <class T>
concept long_integer = integer<T> && sizeof(T) >= 8;

/// Of no elements, such a reducer gives 0 / 0.
struct averaging {
  static constexpr bool averages = true;
};

struct mean_reducer : averaging {
  static constexpr bool commutes = true, ignores_index = true;

  template <class Sum>
  struct state {
    Sum sum;
    index_t count;
  };
  template <class T>
  using sum_t = std::conditional_t<long_integer<T>, wide_integer, real_t<T>>;

  template <class T>
  CB_HOST_DEVICE state<sum_t<T>> lift(const T& x, index_t /*index*/) const {
    return {detail::convert<sum_t<T>>(x), 1};
  }
  template <class Sum>
  CB_HOST_DEVICE state<Sum> combine(const state<Sum>& a, const state<Sum>& b) const {
    return {a.sum + b.sum, a.count + b.count};
  }
  template <class Sum>
  CB_HOST_DEVICE real_t<Sum> finish(const state<Sum>& s) const {
    return detail::convert<real_t<Sum>>(s.sum) / static_cast<real_t<Sum>>(s.count);
  }
};

/// `to - from`. Integers are subtracted exactly, and rounded after.
template <class T>
CB_HOST_DEVICE real_t<T> difference(const T& to, const T& from) {
  if constexpr (integer<T>) {
    using bits = std::conditional_t<sizeof(T) <= 8, std::uint64_t, __uint128_t>;
    const bool rises = from < to;
    const auto distance = static_cast<double>(static_cast<bits>(rises ? to : from) -
                                              static_cast<bits>(rises ? from : to));
    return rises ? distance : -distance;
  } else {
    return to - from;
  }
}

/// The product of two numbers, taking complex ones as vectors in the plane.
template <class T>
CB_HOST_DEVICE auto inner_product(const T& a, const T& b) {
  if constexpr (complex_number<T>) {
    return a.real() * b.real() + a.imag() * b.imag();
  } else {
    return T(a * b);
  }
}

/// Welford's update, in Chan's pairwise form. The mean is kept as an offset from one of the
/// samples, the pivot, so data far from zero loses no digits to it.
template <int LostDegrees>
struct variance_reducer : averaging {
  static constexpr bool commutes = true, ignores_index = true;

  template <class Pivot>
  struct state {
    Pivot pivot;
    real_t<Pivot> offset;
    using real = decltype(detail::inner_product(offset, offset));
    real squares;  // of the distances from the mean
    real count;    // only ratios of it matter, so it may round
  };
  template <class T>
  using pivot_t = std::conditional_t<long_integer<T>, T, real_t<T>>;

  template <class T>
  CB_HOST_DEVICE state<pivot_t<T>> lift(const T& x, index_t /*index*/) const {
    // The squares carry a NaN to the end, whichever other samples this one meets.
    using real = typename state<pivot_t<T>>::real;
    return {detail::convert<pivot_t<T>>(x), 0, detail::is_finite(x) ? real(0) : real(NAN), 1};
  }

  template <class T>
  static constexpr bool lifts_items = std::floating_point<single_t<T>>;

  /// The mean first, and then the distances from it, as in a textbook.
  template <int N, class Get, class Index>
  CB_HOST_DEVICE auto lift_items(const Get& element, const Index& /*index*/) const {
    auto all = lift(element(0), 0);
    using real = decltype(all.pivot);
    real from_pivot[N];
    CB_UNROLL
    for (int e = 0; e < N; ++e) from_pivot[e] = detail::convert<real>(element(e)) - all.pivot;
    all.offset =
        detail::pairwise<N>(operator_reducer<plus>{}, [&](int e) { return from_pivot[e]; }) *
        (real{1} / N);
    CB_UNROLL
    for (const real distance : from_pivot) all.squares += square{}(distance - all.offset);
    all.count = N;
    return all;
  }

  template <class Pivot>
  CB_HOST_DEVICE state<Pivot> combine(const state<Pivot>& a, const state<Pivot>& b) const {
    const typename state<Pivot>::real count = a.count + b.count;
    const real_t<Pivot> gap = detail::difference(b.pivot, a.pivot) + (b.offset - a.offset);
    const real_t<Pivot> shift = gap * (b.count / count);
    return {a.pivot, a.offset + shift,
            a.squares + b.squares + detail::inner_product(gap, shift) * a.count, count};
  }
  template <class Pivot>
  CB_HOST_DEVICE typename state<Pivot>::real finish(const state<Pivot>& s) const {
    return s.squares / (s.count - LostDegrees);
  }
};

}  // namespace cb::detail
