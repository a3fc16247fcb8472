// Semirings: the two operations of a matrix product, and the value of an empty sum.
#pragma once

#include <cb/core/functor/elementwise.cuh>

#include <cuda/std/limits>

namespace cb {

/// The two operations of a product: `multiply(a, b)` makes a term, and `add(a, b)` joins terms.
/// `add` must be associative, and `zero<T>()` its identity. Terms keep the order of k, unless a
/// `static constexpr bool commutes` frees cb to use faster kernels for thin products.
///
/// ```cpp
/// static_assert(cb::semiring_like<cb::min_plus, float>);
/// ```
template <class S, class A, class B = A>
concept semiring_like = requires(const S& s, const A& a, const B& b) {
  s.add(s.multiply(a, b), s.multiply(a, b));
  s.template zero<std::decay_t<decltype(s.multiply(a, b))>>();
};

/// The ordinary product: `add` is `+`, which `commutes`, `multiply` is `*`, and `zero` is `T{}`.
///
/// ```cpp
/// assert(cb::plus_times{}.multiply(2, 3) == 6);
/// ```
struct plus_times {
  static constexpr bool commutes = true;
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
    return detail::convert<T>(Positive ? limits::infinity() : -limits::infinity());
  } else {
    return Positive ? limits::max() : limits::lowest();
  }
}

/// A signed integer that holds the sum of any A and B, with room to spare.
template <std::integral A, std::integral B,
          std::size_t Bytes = (sizeof(A) > sizeof(B) ? sizeof(A) : sizeof(B))>
using path_sum_t = std::conditional_t<Bytes <= 2, std::int32_t,
                                      std::conditional_t<Bytes == 4, std::int64_t, __int128_t>>;

/// The length of a path as a `Length`: exact if it fits, and else infinite.
template <class Length, bool InfinityIsPositive, class Sum>
CB_HOST_DEVICE constexpr Length as_length(Sum sum) {
  if (sum == infinity<Sum, InfinityIsPositive>()) return infinity<Length, InfinityIsPositive>();
  if constexpr (std::floating_point<single_t<Length>>) {
    return detail::convert<Length>(static_cast<single_t<Length>>(sum));
  } else {
    const auto length = static_cast<Length>(sum);
    return static_cast<__int128_t>(length) == sum ? length : infinity<Length, InfinityIsPositive>();
  }
}

/// Best paths: lengths add along a path, and the best path wins. No path at all is infinitely bad.
template <class Best, bool InfinityIsPositive>
struct tropical {
  static constexpr bool commutes = true;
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
    if (absorbed) return zero<T>();
    if constexpr (std::integral<A> && std::integral<B>) {
      return detail::as_length<T, InfinityIsPositive>(path_sum_t<A, B>{a} + path_sum_t<A, B>{b});
    } else {
      return static_cast<T>(detail::convert<T>(a) + detail::convert<T>(b));
    }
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
template <class Add, class Multiply, class Zero, class T>
inline constexpr bool commutes<custom_semiring<Add, Multiply, Zero>, T> = commutes<Add, T>;

/// Whether a sum may take its terms out of order. A user's own type may break ties by order.
template <class Semiring, class Sum>
concept adds_in_any_order = real_or_complex<Sum> && commutes<Semiring, Sum>;

}  // namespace detail

/// Shortest paths: `add` is the minimum, `multiply` is `+`, and `zero` is infinity. For an
/// integer that is its greatest value, which also stands for any length that the type can't hold.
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

/// Widest paths: `add` is the maximum, which `commutes`, `multiply` is the minimum, and `zero` is
/// -infinity. It `keeps_narrow_integers`, so that their infinity survives.
///
/// ```cpp
/// assert(cb::max_min{}.multiply(2, 3) == 2);
/// ```
struct max_min {
  static constexpr bool commutes = true, keeps_narrow_integers = true;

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

/// Reachability: `add` is `||`, which `commutes`, `multiply` is `&&`, and `zero` is false. It
/// `keeps_narrow_integers`.
///
/// ```cpp
/// assert(cb::or_and{}.add(false, true));
/// ```
struct or_and {
  static constexpr bool commutes = true, keeps_narrow_integers = true;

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
