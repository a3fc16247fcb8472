// CUDA's arithmetic. The fast functions are as exact as the slow ones here.
#pragma once

#include <cb/emulator/cuda_api/saturated.cuh>

#include <math.h>  // NOLINT(modernize-deprecated-headers): kernels call `sqrt` with no `std::`

namespace cb::detail {

/// Keeps the compiler from fusing the operation that made it with the next.
template <class Real>
Real rounded(Real x) {
  const volatile Real stored = x;
  return stored;
}

template <class T>
T smaller_of(T a, T b) {
  return b < a ? b : a;
}
template <class T>
T larger_of(T a, T b) {
  return a < b ? b : a;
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
CB_MIN_MAX_OF_PAIR(int, unsigned, cb::detail::smaller_of, cb::detail::larger_of)
CB_MIN_MAX_OF_PAIR(long, unsigned long, cb::detail::smaller_of, cb::detail::larger_of)
CB_MIN_MAX_OF_PAIR(long long, unsigned long long, cb::detail::smaller_of, cb::detail::larger_of)
CB_MIN_MAX_OF_PAIR(float, double, std::fmin, std::fmax)
#undef CB_MIN_MAX_OF_PAIR
#undef CB_MIN_MAX
inline unsigned umin(unsigned a, unsigned b) { return min(a, b); }
inline unsigned umax(unsigned a, unsigned b) { return max(a, b); }
inline long long llmin(long long a, long long b) { return min(a, b); }
inline long long llmax(long long a, long long b) { return max(a, b); }
inline unsigned long long ullmin(unsigned long long a, unsigned long long b) { return min(a, b); }
inline unsigned long long ullmax(unsigned long long a, unsigned long long b) { return max(a, b); }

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
/// It is exactly 0 at whole numbers.
CB_C_FUNCTION double sinpi(double x) noexcept {
  const double nearest = nearbyint(x);
  return (fmod(nearest, 2) == 0 ? 1 : -1) * std::sin(M_PI * (x - nearest));
}
CB_C_FUNCTION double cospi(double x) noexcept { return sinpi(0.5 - fmod(fabs(x), 2)); }
CB_C_FUNCTION float sinpif(float x) noexcept { return static_cast<float>(sinpi(x)); }
CB_C_FUNCTION float cospif(float x) noexcept { return static_cast<float>(cospi(x)); }
#undef CB_C_FUNCTION

inline float rsqrt(float x) { return rsqrtf(x); }
inline float rcbrtf(float x) { return 1 / cbrtf(x); }
inline float norm3df(float x, float y, float z) { return std::hypot(x, y, z); }
inline float rnorm3df(float x, float y, float z) { return 1 / norm3df(x, y, z); }
inline double normcdf(double x) { return erfc(-x * M_SQRT1_2) / 2; }
inline float normcdff(float x) { return static_cast<float>(normcdf(x)); }
inline void sincospif(float x, float* sine, float* cosine) {
  *sine = sinpif(x);
  *cosine = cospif(x);
}
inline float fdividef(float x, float y) { return x / y; }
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

inline double __dadd_rn(double x, double y) { return cb::detail::rounded(x + y); }
inline double __dsub_rn(double x, double y) { return cb::detail::rounded(x - y); }
inline double __dmul_rn(double x, double y) { return cb::detail::rounded(x * y); }
inline double __ddiv_rn(double x, double y) { return x / y; }
inline double __fma_rn(double x, double y, double z) { return fma(x, y, z); }
inline double __drcp_rn(double x) { return 1 / x; }
inline double __dsqrt_rn(double x) { return sqrt(x); }

// To nearest, toward zero, up and down.
#define CB_TO_INTEGER(name, Real, Integer)                                                       \
  inline Integer name##_rn(Real x) { return cb::detail::saturated<Integer>(std::nearbyint(x)); } \
  inline Integer name##_rz(Real x) { return cb::detail::saturated<Integer>(std::trunc(x)); }     \
  inline Integer name##_ru(Real x) { return cb::detail::saturated<Integer>(std::ceil(x)); }      \
  inline Integer name##_rd(Real x) { return cb::detail::saturated<Integer>(std::floor(x)); }
CB_TO_INTEGER(__float2int, float, int)
CB_TO_INTEGER(__float2uint, float, unsigned)
CB_TO_INTEGER(__float2ll, float, long long)
CB_TO_INTEGER(__double2int, double, int)
CB_TO_INTEGER(__double2uint, double, unsigned)
CB_TO_INTEGER(__double2ll, double, long long)
#undef CB_TO_INTEGER
inline float __int2float_rn(int x) { return static_cast<float>(x); }
inline float __uint2float_rn(unsigned x) { return static_cast<float>(x); }
inline float __ll2float_rn(long long x) { return static_cast<float>(x); }
inline float __double2float_rn(double x) { return static_cast<float>(x); }
inline double __int2double_rn(int x) { return x; }
// NOLINTEND(bugprone-reserved-identifier, readability-inconsistent-declaration-parameter-name)
