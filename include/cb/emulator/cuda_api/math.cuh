// CUDA's arithmetic. The fast functions are as exact as the slow ones here.
#pragma once

#include <math.h>  // NOLINT(modernize-deprecated-headers): kernels call `sqrt` with no `std::`

#include <algorithm>
#include <limits>
#include <type_traits>

namespace cb::detail {

/// Of a whole number. A GPU clamps it to the type's range, and takes NaN for 0.
template <class Integer>
Integer saturated(double whole) {
  using limits = std::numeric_limits<Integer>;
  return std::isnan(whole)
             ? 0
             : static_cast<Integer>(std::clamp<double>(whole, limits::min(), limits::max()));
}

/// Keeps the compiler from fusing the operation that made it with the next.
template <class Real>
Real rounded(Real x) {
  const volatile Real stored = x;
  return stored;
}

}  // namespace cb::detail

// Not templates, so that these win over `std::min` and `std::max`. Both ignore a NaN.
#define CB_MIN_MAX(A, B, T, lesser, greater)                                      \
  inline T min(A a, B b) { return lesser(static_cast<T>(a), static_cast<T>(b)); } \
  inline T max(A a, B b) { return greater(static_cast<T>(a), static_cast<T>(b)); }
// `Wide` is what a mixture of the two types gives.
#define CB_MIN_MAX_OF_PAIR(Narrow, Wide, lesser, greater) \
  CB_MIN_MAX(Narrow, Narrow, Narrow, lesser, greater)     \
  CB_MIN_MAX(Narrow, Wide, Wide, lesser, greater)         \
  CB_MIN_MAX(Wide, Narrow, Wide, lesser, greater)         \
  CB_MIN_MAX(Wide, Wide, Wide, lesser, greater)
CB_MIN_MAX_OF_PAIR(int, unsigned, std::min, std::max)
CB_MIN_MAX_OF_PAIR(long, unsigned long, std::min, std::max)
CB_MIN_MAX_OF_PAIR(long long, unsigned long long, std::min, std::max)
CB_MIN_MAX_OF_PAIR(float, double, std::fmin, std::fmax)
#undef CB_MIN_MAX_OF_PAIR
#undef CB_MIN_MAX

// NOLINTBEGIN(bugprone-reserved-identifier, readability-inconsistent-declaration-parameter-name)
// glibc declares these names too. Always inlined, they never stand in for its own.
#define CB_C_FUNCTION extern "C" [[gnu::always_inline]] inline
CB_C_FUNCTION float rsqrtf(float x) noexcept {
  return static_cast<float>(1 / std::sqrt(double{x}));
}
CB_C_FUNCTION double rsqrt(double x) noexcept { return 1 / std::sqrt(x); }
CB_C_FUNCTION float __expf(float x) noexcept { return expf(x); }
CB_C_FUNCTION float __exp10f(float x) noexcept { return powf(10, x); }
CB_C_FUNCTION float __logf(float x) noexcept { return logf(x); }
CB_C_FUNCTION float __log2f(float x) noexcept { return log2f(x); }
CB_C_FUNCTION float __log10f(float x) noexcept { return log10f(x); }
CB_C_FUNCTION float __powf(float x, float y) noexcept { return exp2f(y * log2f(x)); }
CB_C_FUNCTION float __sinf(float x) noexcept { return sinf(x); }
CB_C_FUNCTION float __cosf(float x) noexcept { return cosf(x); }
CB_C_FUNCTION float __tanf(float x) noexcept { return tanf(x); }
CB_C_FUNCTION void __sincosf(float x, float* sine, float* cosine) noexcept {
  *sine = sinf(x);
  *cosine = cosf(x);
}
#undef CB_C_FUNCTION

inline float rsqrt(float x) { return rsqrtf(x); }
inline float __fdividef(float x, float y) { return x / y; }
inline float __saturatef(float x) { return min(max(x, 0.0F), 1.0F); }

inline float __fadd_rn(float x, float y) { return cb::detail::rounded(x + y); }
inline float __fsub_rn(float x, float y) { return cb::detail::rounded(x - y); }
inline float __fmul_rn(float x, float y) { return cb::detail::rounded(x * y); }
inline float __fdiv_rn(float x, float y) { return x / y; }
inline float __fmaf_rn(float x, float y, float z) { return fmaf(x, y, z); }
inline float __frcp_rn(float x) { return 1 / x; }
inline float __fsqrt_rn(float x) { return sqrtf(x); }
inline float __frsqrt_rn(float x) { return rsqrtf(x); }

inline int __float2int_rn(float x) { return cb::detail::saturated<int>(nearbyintf(x)); }
inline int __float2int_rz(float x) { return cb::detail::saturated<int>(truncf(x)); }
inline int __float2int_ru(float x) { return cb::detail::saturated<int>(ceilf(x)); }
inline int __float2int_rd(float x) { return cb::detail::saturated<int>(floorf(x)); }
inline unsigned __float2uint_rn(float x) { return cb::detail::saturated<unsigned>(nearbyintf(x)); }
inline unsigned __float2uint_rz(float x) { return cb::detail::saturated<unsigned>(truncf(x)); }
inline float __int2float_rn(int x) { return static_cast<float>(x); }
inline float __uint2float_rn(unsigned x) { return static_cast<float>(x); }
// NOLINTEND(bugprone-reserved-identifier, readability-inconsistent-declaration-parameter-name)
