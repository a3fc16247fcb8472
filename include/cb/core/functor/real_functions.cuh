// Functions of real numbers, as functors. Those that make sense for complex numbers take them too.
#pragma once

#include <cb/core/functor/logic.cuh>
#include <cb/core/functor/number.cuh>
#include <cb/core/functor/polynomial_exp.cuh>
#include <cb/core/runtime/misuse.cuh>

#include <cmath>

namespace cb {
namespace detail {

/// Gives a function of reals a 16-bit float as `float`, rounding back, and an integer as `double`.
template <class T, class F>
CB_HOST_DEVICE auto as_real(const T& x, F f) {
  if constexpr (float16<T>) {
    return T(f(static_cast<float>(x)));
  } else if constexpr (integer<T>) {
    return f(static_cast<double>(x));
  } else {
    return f(detail::promoted(x));
  }
}

/// 2 to the power of x. On the GPU it is one instruction, which gives 0 for a subnormal result.
CB_HOST_DEVICE inline float quick_exp2(float x) {
#ifdef __CUDA_ARCH__
  asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(x) : "f"(x));
  return x;
#else
  return std::exp2(x);
#endif
}

/// On the GPU, two instructions for a float in place of eight. It errs by about as much as a change
/// in the last bit of x would make, and gives 0 for a subnormal result. So it suits an x that has
/// just been rounded anyway.
template <std::floating_point Real>
CB_HOST_DEVICE Real quick_exp(Real x) {
#ifdef __CUDA_ARCH__
  if constexpr (std::same_as<Real, float>) return quick_exp2(x * float{M_LOG2E});
#endif
#if defined(__CUDA_ARCH__) || !CB_CUDA
  if constexpr (sizeof(Real) <= 8) return detail::polynomial_exp(x);
#endif
  return std::exp(x);
}

/// `a / b`, within two units of the last place, but 0 if a float b is past 2^126.
template <std::floating_point Real>
CB_HOST_DEVICE Real quick_divide(Real a, Real b) {
#ifdef __CUDA_ARCH__
  if constexpr (std::same_as<Real, float>)
    return __fdividef(a, b);
  else
#endif
    return a / b;
}

template <class Real>
CB_HOST_DEVICE Real reciprocal_root(const Real& x) {
  using std::sqrt;
#ifdef __CUDA_ARCH__
  if constexpr (std::same_as<Real, float>)
    return ::rsqrtf(x);
  else if constexpr (std::same_as<Real, double>)
    return ::rsqrt(x);
  else
#endif
    return Real(1) / sqrt(x);
}

/// By repeated squaring, on unsigned bits so that an overflow is defined.
template <class T, class Exponent>
CB_HOST_DEVICE T integer_power(const T& base, const Exponent& exponent) {
  using bits =
      std::conditional_t<sizeof(T) <= 8 && sizeof(Exponent) <= 8, std::uint64_t, __uint128_t>;
  // Only the powers of 1 and -1 survive a negative exponent, and only its last bit matters to them.
  const compares<relation::equal> equal;
  if (compares<relation::less>{}(exponent, 0) && !equal(base, 1) && !equal(base, -1)) return T(0);
  bits power = 1, factor = static_cast<bits>(base);
  // NOLINTNEXTLINE(bugprone-signed-char-misuse): an int8_t is a number here
  for (auto rest = static_cast<bits>(exponent); rest != 0; rest /= 2, factor *= factor)
    if (rest % 2 != 0) power *= factor;
  return T(power);
}

}  // namespace detail

/// The square root. Like the other functions of reals, it takes an integer as `double`.
///
/// ```cpp
/// assert(cb::sqrt{}(9) == 3);
/// ```
struct sqrt {
  CB_FUNCTOR(sqrt, "view")

  template <class T>
  CB_HOST_DEVICE auto operator()(const T& x) const {
    return detail::as_real(x, [](const auto& real) {
      using std::sqrt;
      return sqrt(real);
    });
  }
};

/// `1 / sqrt(x)`. A GPU has an instruction for it, which is within two units of the last place.
///
/// ```cpp
/// assert(cb::rsqrt{}(4.0F) == 0.5F);
/// ```
struct rsqrt {
  CB_FUNCTOR(rsqrt, "view")

  template <class T>
  CB_HOST_DEVICE auto operator()(const T& x) const {
    return detail::as_real(x, [](const auto& real) { return detail::reciprocal_root(real); });
  }
};

/// e to the power x.
///
/// ```cpp
/// assert(cb::exp{}(0.0F) == 1);
/// ```
struct exp {
  CB_FUNCTOR(exp, "view")

  template <class T>
  CB_HOST_DEVICE auto operator()(const T& x) const {
    return detail::as_real(x, [](const auto& real) {
      using std::exp;
      return exp(real);
    });
  }
};

/// The natural logarithm.
///
/// ```cpp
/// assert(cb::log{}(1.0F) == 0);
/// ```
struct log {
  CB_FUNCTOR(log, "view")

  template <class T>
  CB_HOST_DEVICE auto operator()(const T& x) const {
    return detail::as_real(x, [](const auto& real) {
      using std::log;
      return log(real);
    });
  }
};

/// `exp(x) - 1`, which keeps its digits for a small x.
///
/// ```cpp
/// assert(cb::expm1{}(1e-20) == 1e-20);
/// ```
struct expm1 {
  CB_FUNCTOR(expm1, "view")

  template <class T>
  CB_HOST_DEVICE auto operator()(const T& x) const {
    return detail::as_real(x, [](const auto& real) {
      using std::expm1;
      return expm1(real);
    });
  }
};

/// `log(1 + x)`, which keeps its digits for a small x.
///
/// ```cpp
/// assert(cb::log1p{}(1e-20) == 1e-20);
/// ```
struct log1p {
  CB_FUNCTOR(log1p, "view")

  template <class T>
  CB_HOST_DEVICE auto operator()(const T& x) const {
    return detail::as_real(x, [](const auto& real) {
      using std::log1p;
      return log1p(real);
    });
  }
};

/// The base to the power of the exponent. Of two integers it is exact, in 64 bits, and wraps round
/// beyond them. With a negative exponent it is then `1 / pow(base, -exponent)`, as by `divides`.
///
/// ```cpp
/// assert(cb::pow{}(2.0, -1) == 0.5 && cb::pow{}(3, 39) == 4052555153018976267);
/// ```
struct pow {
  CB_FUNCTOR(pow, "a, b")

  template <class A, class B>
  CB_HOST_DEVICE auto operator()(const A& base, const B& exponent) const {
    if constexpr (detail::integer<A> && detail::integer<B>) {
      return detail::integer_power(detail::convert<detail::widened_t<A>>(base), exponent);
    } else {
      return detail::as_real(detail::convert<detail::common_t<A, B>>(base),
                             [&]<class Real>(const Real& real) {
                               using std::pow;
                               return pow(real, detail::convert<Real>(exponent));
                             });
    }
  }
};

/// The sine of an angle in radians.
///
/// ```cpp
/// assert(cb::sin{}(0.0F) == 0);
/// ```
struct sin {
  CB_FUNCTOR(sin, "view")

  template <class T>
  CB_HOST_DEVICE auto operator()(const T& x) const {
    return detail::as_real(x, [](const auto& real) {
      using std::sin;
      return sin(real);
    });
  }
};

/// The cosine of an angle in radians.
///
/// ```cpp
/// assert(cb::cos{}(0.0F) == 1);
/// ```
struct cos {
  CB_FUNCTOR(cos, "view")

  template <class T>
  CB_HOST_DEVICE auto operator()(const T& x) const {
    return detail::as_real(x, [](const auto& real) {
      using std::cos;
      return cos(real);
    });
  }
};

/// Gauss's error function.
///
/// ```cpp
/// assert(cb::erf{}(10.0F) == 1);
/// ```
struct erf {
  CB_FUNCTOR(erf, "view")

  template <class T>
  CB_HOST_DEVICE auto operator()(const T& x) const {
    return detail::as_real(x, [](const auto& real) {
      using std::erf;
      return erf(real);
    });
  }
};

/// The hyperbolic tangent.
///
/// ```cpp
/// assert(cb::tanh{}(0.0F) == 0);
/// ```
struct tanh {
  CB_FUNCTOR(tanh, "view")

  template <class T>
  CB_HOST_DEVICE auto operator()(const T& x) const {
    return detail::as_real(x, [](const auto& real) {
      using std::tanh;
      return tanh(real);
    });
  }
};

/// `1 / (1 + exp(-x))`.
///
/// ```cpp
/// assert(cb::sigmoid{}(0.0F) == 0.5F);
/// ```
struct sigmoid {
  CB_FUNCTOR(sigmoid, "view")

  template <class T>
  CB_HOST_DEVICE auto operator()(const T& x) const {
    return detail::as_real(x, []<class Real>(const Real& real) {
      // Dividing by a complex number that has overflowed would give NaN.
      if constexpr (detail::complex_number<Real>) {
        if (real.real() < 0) return exp{}(real) / (Real(1) + exp{}(real));
      }
      return Real(1) / (Real(1) + exp{}(-real));
    });
  }
};

/// `x / 2 * (1 + tanh(u))`, where `u = sqrt(2 / pi) * (x + 0.044715 * x^3)`.
///
/// ```cpp
/// assert(cb::gelu{}(0.0F) == 0);
/// ```
struct gelu {
  CB_FUNCTOR(gelu, "view")

  template <class T>
  CB_HOST_DEVICE auto operator()(const T& x) const {
    return detail::as_real(x, []<class Real>(Real real) {
      // That is `x * sigmoid(2 * u)`, which loses no digits where tanh is near -1.
      constexpr double slope = M_2_SQRTPI * M_SQRT2;
      const Real twice_u = real * (Real(slope) + Real(slope * 0.044715) * real * real);
      // Below this the result is 0 anyway, and -infinity over infinity would be NaN.
      constexpr Real far_left = -1000;
      return detail::quick_divide(real < far_left ? far_left : real,
                                  1 + detail::quick_exp(-twice_u));
    });
  }
};

}  // namespace cb
