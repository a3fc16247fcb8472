// Arithmetic as functors, for any types that support it.
#pragma once

#include <cb/core/functor/number.cuh>
#include <cb/core/functor/real_functions.cuh>
#include <cb/core/functor/result.cuh>
#include <cb/core/functor/rounding.cuh>

#include <cmath>

namespace cb {

/// `a + b`, which `commutes`. Here and in the other functors, signed and unsigned integers meet by
/// value, and a 16-bit float meets another type as `float`.
///
/// ```cpp
/// assert(cb::plus{}(-2, 1U) == -1);
/// ```
struct plus {
  CB_FUNCTOR(plus, "a, b")

  static constexpr bool commutes = true;
  template <class A, class B>
  CB_HOST_DEVICE constexpr auto operator()(const A& a, const B& b) const {
    return detail::promoted_for<B>(a) + detail::promoted_for<A>(b);
  }
};

/// `a - b`.
///
/// ```cpp
/// assert(cb::minus{}(5, 2) == 3);
/// ```
struct minus {
  CB_FUNCTOR(minus, "a, b")

  template <class A, class B>
  CB_HOST_DEVICE constexpr auto operator()(const A& a, const B& b) const {
    return detail::promoted_for<B>(a) - detail::promoted_for<A>(b);
  }
};

/// `a * b`. It is known to commute for built-in numbers only.
///
/// ```cpp
/// assert(cb::multiplies{}(2, 3) == 6);
/// ```
struct multiplies {
  CB_FUNCTOR(multiplies, "a, b")

  template <class A, class B>
  CB_HOST_DEVICE constexpr auto operator()(const A& a, const B& b) const {
    return detail::promoted_for<B>(a) * detail::promoted_for<A>(b);
  }
};

// Numbers commute under multiplication. A user's matrices or quaternions may not.
template <class T>
inline constexpr bool detail::commutes<multiplies, T> = detail::number<T>;

/// `a / b`. Integers never trap: one over 0 is 0, and the lowest over -1 wraps round to itself.
///
/// ```cpp
/// assert(cb::divides{}(1.0, 4) == 0.25 && cb::divides{}(1, 0) == 0);
/// ```
struct divides {
  CB_FUNCTOR(divides, "a, b")

  template <class A, class B>
  CB_HOST_DEVICE constexpr auto operator()(const A& a, const B& b) const {
    const auto& x = detail::promoted_for<B>(a);
    const auto& y = detail::promoted_for<A>(b);
    if constexpr (detail::integer<A> && detail::integer<B>) {
      using quotient = decltype(x / y);
      using bits = std::conditional_t<sizeof(quotient) <= 8, std::uint64_t, __uint128_t>;
      if (quotient(y) == quotient(0)) return quotient(0);
      if (quotient(-1) < quotient(0) && quotient(y) == quotient(-1))
        return quotient(0 - static_cast<bits>(x));
    }
    return x / y;
  }
};

/// `-x`.
///
/// ```cpp
/// assert(cb::negate{}(2) == -2);
/// ```
struct negate {
  CB_FUNCTOR(negate, "view")

  template <class T>
  CB_HOST_DEVICE constexpr auto operator()(const T& x) const {
    return -detail::promoted(x);
  }
};

namespace detail {

/// The lesser or the greater of two values; NaN if either is.
template <bool Greater>
struct extreme {
  static constexpr bool commutes = true;

  template <class A, class B>
  CB_HOST_DEVICE common_t<A, B> operator()(const A& a, const B& b) const {
    return pick(detail::convert<common_t<A, B>>(a), detail::convert<common_t<A, B>>(b));
  }

 private:
  template <class T>
  CB_HOST_DEVICE static T pick(const T& a, const T& b) {
    const auto &x = detail::promoted(a), &y = detail::promoted(b);
    return detail::is_nan(y) || (!detail::is_nan(x) && (Greater ? x < y : y < x)) ? b : a;
  }

  /// By value. Between two references the compiler may pick an address, and so put both in memory.
  CB_HOST_DEVICE static double pick(double a, double b) {
    return detail::is_nan(b) || ((on_gpu || !detail::is_nan(a)) && (Greater ? a < b : b < a)) ? b
                                                                                              : a;
  }

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800  // one instruction in place of several
  template <float16 T>
  CB_HOST_DEVICE static T pick(const T& a, const T& b) {
    return Greater ? __hmax_nan(a, b) : __hmin_nan(a, b);
  }
#endif

  CB_HOST_DEVICE static float pick(float a, float b) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800  // one instruction in place of three
    if constexpr (Greater) asm("max.NaN.f32 %0, %1, %2;" : "=f"(a) : "f"(a), "f"(b));
    if constexpr (!Greater) asm("min.NaN.f32 %0, %1, %2;" : "=f"(a) : "f"(a), "f"(b));
    return a;
#else
    return pick<float>(a, b);
#endif
  }
};

}  // namespace detail

/// The lesser of two values; NaN if either is.
///
/// ```cpp
/// assert(cb::minimum{}(2, 3) == 2);
/// ```
struct minimum : detail::extreme<false> {
  CB_FUNCTOR(minimum, "a, b")
};

/// The greater of two values; NaN if either is.
///
/// ```cpp
/// assert(cb::maximum{}(2, 3) == 3);
/// ```
struct maximum : detail::extreme<true> {
  CB_FUNCTOR(maximum, "a, b")
};

/// x, brought within `low` and `high`: `minimum(maximum(x, low), high)`. So it is `high` if the
/// bounds cross, and NaN if any of the three is.
///
/// ```cpp
/// assert(cb::max(cb::map(cb::clamp{}, y, 0, 2)) == 2);
/// ```
struct clamp {
  CB_FUNCTOR(clamp, "view, low, high")

  template <class T, class Low, class High>
  CB_HOST_DEVICE auto operator()(const T& x, const Low& low, const High& high) const {
    return minimum{}(maximum{}(x, low), high);
  }
};

/// `x * x`.
///
/// ```cpp
/// assert(cb::square{}(3) == 9);
/// ```
struct square {
  CB_FUNCTOR(square, "view")

  template <class T>
  CB_HOST_DEVICE constexpr auto operator()(const T& x) const {
    return detail::promoted(x) * detail::promoted(x);
  }
};

/// The absolute value.
///
/// ```cpp
/// assert(cb::absolute{}(-3) == 3);
/// ```
struct absolute {
  CB_FUNCTOR(absolute, "view")

  template <class T>
  CB_HOST_DEVICE auto operator()(const T& x) const {
    using std::abs;
    if constexpr (std::is_unsigned_v<T>) {
      return x;
    } else if constexpr (std::same_as<T, detail::wide_integer>) {
      return x.value < 0 ? -x : x;
    } else if constexpr (detail::narrow_float<T>) {
      return detail::convert<T>(abs(static_cast<float>(x)));
    } else {
      return abs(x);
    }
  }
};

/// The complex conjugate. A real number is its own.
///
/// ```cpp
/// assert(cb::conj{}(2.0) == 2);
/// ```
struct conj {
  CB_FUNCTOR(conj, "view")

  template <class T>
  CB_HOST_DEVICE constexpr T operator()(const T& x) const {
    if constexpr (detail::complex_number<T>) {
      return T(x.real(), -x.imag());
    } else {
      return x;
    }
  }
};

/// The greater of x and 0.
///
/// ```cpp
/// assert(cb::relu{}(-2.0F) == 0);
/// ```
struct relu {
  CB_FUNCTOR(relu, "view")

  template <class T>
  CB_HOST_DEVICE T operator()(const T& x) const {
    return maximum{}(x, T(0));
  }
};

/// Converts to `To`, as `static_cast` does.
///
/// ```cpp
/// assert(cb::cast<int>{}(2.5) == 2);
/// ```
template <class To>
struct cast {
  template <class T>
  CB_HOST_DEVICE constexpr To operator()(const T& x) const {
    return detail::convert<To>(x);
  }
};

/// Its argument, unchanged.
///
/// ```cpp
/// assert(cb::identity{}(2) == 2);
/// ```
struct identity {
  template <class T>
  CB_HOST_DEVICE constexpr T operator()(const T& x) const {
    return x;
  }
};

}  // namespace cb
