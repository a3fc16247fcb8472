// Semirings: the two operations of a matrix product, and the value of an empty sum.
#pragma once

#include <cb/functor/elementwise.cuh>

#include <cuda/std/limits>

namespace cb {

/// The two operations of a product: `multiply(a, b)` makes a term, and `add(a, b)` joins terms.
/// `add` must be associative, and `zero<T>()` its identity.
///
/// ```cpp
/// static_assert(cb::semiring_like<cb::min_plus, float>);
/// ```
template <class S, class A, class B = A>
concept semiring_like = requires(const S& s, const A& a, const B& b) {
  s.add(s.multiply(a, b), s.multiply(a, b));
  s.template zero<std::decay_t<decltype(s.multiply(a, b))>>();
};

/// The ordinary product: `add` is `+`, `multiply` is `*`, and `zero` is `T{}`.
///
/// ```cpp
/// assert(cb::plus_times{}.multiply(2, 3) == 6);
/// ```
struct plus_times {
  template <class T>
  CB_HOST_DEVICE constexpr T add(const T& a, const T& b) const {
    return a + b;
  }
  template <class A, class B>
  CB_HOST_DEVICE constexpr auto multiply(const A& a, const B& b) const {
    return multiplies{}(a, b);
  }
  template <class T>
  CB_HOST_DEVICE constexpr T zero() const {
    return T{};
  }
};

namespace detail {

/// The far end of T's range: an infinity if it has one.
template <class T, bool Positive>
CB_HOST_DEVICE constexpr T infinity() {
  using limits = cuda::std::numeric_limits<single_t<T>>;
  if constexpr (std::same_as<T, wide_integer>) {
    return T(infinity<std::int64_t, Positive>());
  } else if constexpr (limits::has_infinity) {
    return T(Positive ? limits::infinity() : -limits::infinity());
  } else {
    return Positive ? limits::max() : limits::lowest();
  }
}

/// Best paths: lengths add along a path, and the best path wins. No path at all is infinitely bad.
template <class Best, bool InfinityIsPositive>
struct tropical {
  static constexpr bool keeps_narrow_integers = true;  // widening would make infinity finite
  static constexpr bool infinity_is_positive = InfinityIsPositive;

  template <class T>
  CB_HOST_DEVICE T add(const T& a, const T& b) const {
    return Best{}(a, b);
  }
  template <class A, class B>
  CB_HOST_DEVICE common_t<A, B> multiply(const A& a, const B& b) const {
    using T = common_t<A, B>;
    const bool absorbed =
        (std::integral<A> && a == zero<A>()) || (std::integral<B> && b == zero<B>());
    return absorbed ? zero<T>() : static_cast<T>(detail::convert<T>(a) + detail::convert<T>(b));
  }
  template <class T>
  CB_HOST_DEVICE constexpr T zero() const {
    return infinity<T, InfinityIsPositive>();
  }
};

template <class Add, class Multiply, class Zero>
struct custom_semiring {
  known_result_t<Add> adder;
  known_result_t<Multiply> multiplier;
  Zero nothing;

  template <class T>
  CB_HOST_DEVICE T add(const T& a, const T& b) const {
    return detail::convert<T>(detail::call_functor(adder, a, b));
  }
  template <class A, class B>
  CB_HOST_DEVICE result_t<Multiply, A, B> multiply(const A& a, const B& b) const {
    return detail::call_functor(multiplier, a, b);
  }
  template <class T>
  CB_HOST_DEVICE T zero() const {
    return detail::convert<T>(nothing);
  }
};

}  // namespace detail

/// Shortest paths: `add` is the minimum, `multiply` is `+`, and `zero` is infinity.
///
/// ```cpp
/// cb::matmul(cb::view(a, m, k), cb::view(b, k, n), cb::view(c, m, n), cb::min_plus{});
/// assert(c[0] == 1 + 2);
/// ```
struct min_plus : detail::tropical<minimum, true> {};

/// Longest paths, or the likeliest ones in log space: `add` is the maximum, and `multiply` is `+`.
///
/// ```cpp
/// assert(cb::max_plus{}.add(2, 3) == 3);
/// ```
struct max_plus : detail::tropical<maximum, false> {};

/// Widest paths: `add` is the maximum, `multiply` is the minimum, and `zero` is -infinity. It
/// `keeps_narrow_integers`, so that their infinity survives.
///
/// ```cpp
/// assert(cb::max_min{}.multiply(2, 3) == 2);
/// ```
struct max_min {
  static constexpr bool keeps_narrow_integers = true;

  template <class T>
  CB_HOST_DEVICE T add(const T& a, const T& b) const {
    return maximum{}(a, b);
  }
  template <class A, class B>
  CB_HOST_DEVICE auto multiply(const A& a, const B& b) const {
    return minimum{}(a, b);
  }
  template <class T>
  CB_HOST_DEVICE constexpr T zero() const {
    return detail::infinity<T, false>();
  }
};

/// Reachability: `add` is `||`, `multiply` is `&&`, and `zero` is false. It
/// `keeps_narrow_integers`.
///
/// ```cpp
/// assert(cb::or_and{}.add(false, true));
/// ```
struct or_and {
  static constexpr bool keeps_narrow_integers = true;

  CB_HOST_DEVICE static constexpr bool add(bool a, bool b) { return a || b; }
  template <class A, class B>
  CB_HOST_DEVICE constexpr bool multiply(const A& a, const B& b) const {
    return static_cast<bool>(a) && static_cast<bool>(b);
  }
  template <class T>
  CB_HOST_DEVICE constexpr T zero() const {
    return T(false);
  }
};

/// A semiring from two functors and the identity of the first.
///
/// ```cpp
/// const auto likeliest = cb::semiring(cb::maximum{}, cb::multiplies{}, 0.0F);
/// cb::matmul(cb::view(a, m, k), cb::view(b, k, n), cb::view(c, m, n), likeliest);
/// assert(c[0] == 2);
/// ```
template <class Add, class Multiply, class Zero>
constexpr detail::custom_semiring<Add, Multiply, Zero> semiring(Add add, Multiply multiply,
                                                                Zero zero) {
  return {add, multiply, zero};
}

}  // namespace cb
