// What `__half` and `__nv_bfloat16` share. Each operation is done in double, and rounded once.
#pragma once

#include <cb/emulator/cuda_api/saturated.cuh>

#include <cuda_runtime.h>

#include <cmath>
#include <type_traits>

namespace cb::detail {

enum class rounding : unsigned char { nearest, toward_zero, up, down };

/// A float of 16 bits, of which so many are its fraction.
template <int Fraction>
struct float16_format {
  static constexpr int bias = (1 << (14 - Fraction)) - 1;
  static constexpr unsigned sign = 0x8000, nan = 0x7fff, infinity = nan >> Fraction << Fraction;

  static float widened(unsigned bits) {
    if constexpr (bias == 127) {
      return __builtin_bit_cast(float, bits << 16);
    } else {
      // In a float's places, the exponent is only biased wrongly. That holds for subnormals too.
      const unsigned size = bits & nan, placed = (bits & sign) << 16 | size << (23 - Fraction);
      return size >= infinity ? __builtin_bit_cast(float, placed | 0x7f800000)
                              : __builtin_bit_cast(float, placed) * 0x1p112F;
    }
  }

  static unsigned short rounded(double x, rounding mode) {
    if (__builtin_isnan(x) != 0) return nan;
    const auto bits = __builtin_bit_cast(unsigned long long, x);
    const unsigned own_sign = bits >> 48 & sign;
    if (__builtin_isinf(x) != 0) return static_cast<unsigned short>(own_sign | infinity);

    // In units of the last place, which subnormals share with the least normal exponent.
    const int found = static_cast<int>(bits >> 52 & 0x7ff) - 1023;
    const int exponent = found < 1 - bias ? 1 - bias : found > bias ? bias + 1 : found;
    const double units =
        __builtin_fabs(x) * __builtin_bit_cast(double, (1023ULL + Fraction - exponent) << 52);
    const bool grows = mode == (own_sign != 0 ? rounding::down : rounding::up);
    const double whole = mode == rounding::nearest ? __builtin_rint(units)
                         : grows                   ? __builtin_ceil(units)
                                                   : __builtin_floor(units);
    const double size = ((exponent + bias - 1) << Fraction) + whole;
    const unsigned largest = mode == rounding::nearest || grows ? infinity : infinity - 1;
    return static_cast<unsigned short>(own_sign | (size < largest ? unsigned(size) : largest));
  }
};

#define CB_ARITHMETIC(op, result)                                          \
  friend Self operator op(const Self& a, const Self& b) { return result; } \
  friend Self& operator op## = (Self & a, const Self& b) { return a = a op b; }

template <class Self, int Fraction>
struct float16_number {
  using format = float16_format<Fraction>;
  unsigned short bits;

  static Self from_bits(unsigned short given) { return __builtin_bit_cast(Self, given); }
  static Self from(double x, rounding mode = rounding::nearest) {
    return from_bits(format::rounded(x, mode));
  }

  operator float() const { return format::widened(bits); }
  double wide() const { return format::widened(bits); }

  CB_ARITHMETIC(+, from(a.wide() + b.wide()))
  CB_ARITHMETIC(-, from(a.wide() - b.wide()))
  CB_ARITHMETIC(*, from(a.wide() * b.wide()))
  CB_ARITHMETIC(/, from(a.wide() / b.wide()))
  friend Self operator-(const Self& a) { return from(-a.wide()); }
  friend Self& operator++(Self& a) { return a += from(1); }
  friend Self& operator--(Self& a) { return a -= from(1); }

  friend bool operator==(const Self& a, const Self& b) { return a.wide() == b.wide(); }
  friend bool operator!=(const Self& a, const Self& b) { return a.wide() != b.wide(); }
  friend bool operator<(const Self& a, const Self& b) { return a.wide() < b.wide(); }
  friend bool operator>(const Self& a, const Self& b) { return a.wide() > b.wide(); }
  friend bool operator<=(const Self& a, const Self& b) { return a.wide() <= b.wide(); }
  friend bool operator>=(const Self& a, const Self& b) { return a.wide() >= b.wide(); }
};

/// The operators of a pair, which has members `x` and `y`.
template <class Self>
struct float16_pair {
  CB_ARITHMETIC(+, Self(a.x + b.x, a.y + b.y))
  CB_ARITHMETIC(-, Self(a.x - b.x, a.y - b.y))
  CB_ARITHMETIC(*, Self(a.x* b.x, a.y* b.y))
  CB_ARITHMETIC(/, Self(a.x / b.x, a.y / b.y))
  friend Self operator-(const Self& a) { return Self(-a.x, -a.y); }
  friend bool operator==(const Self& a, const Self& b) { return a.x == b.x && a.y == b.y; }
  friend bool operator!=(const Self& a, const Self& b) { return a.x != b.x && a.y != b.y; }
};

#undef CB_ARITHMETIC

}  // namespace cb::detail

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and names
#define CB_FLOAT16_UNARY(One, Two, name, name2, result) \
  inline One name(One a) {                              \
    const double x = a.wide();                          \
    return One::from(result);                           \
  }                                                     \
  inline Two name2(Two a) { return {name(a.x), name(a.y)}; }

#define CB_FLOAT16_BINARY(One, Two, name, result)             \
  inline One name(One a, One b) { return One::from(result); } \
  inline Two name##2(Two a, Two b) { return {name(a.x, b.x), name(a.y, b.y)}; }

#define CB_FLOAT16_COMPARISON(One, Two, name, op)                              \
  inline bool __h##name(One a, One b) { return a op b; }                       \
  inline bool __hb##name##2(Two a, Two b) { return a.x op b.x && a.y op b.y; } \
  inline Two __h##name##2(Two a, Two b) { return {int(a.x op b.x), int(a.y op b.y)}; }

#define CB_FLOAT16_ROUNDED(One, word, suffix, mode)                                              \
  inline One __float2##word##_##suffix(float x) {                                                \
    return One::from(x, cb::detail::rounding::mode);                                             \
  }                                                                                              \
  inline One __int2##word##_##suffix(int x) { return One::from(x, cb::detail::rounding::mode); } \
  inline One __uint2##word##_##suffix(unsigned x) {                                              \
    return One::from(x, cb::detail::rounding::mode);                                             \
  }

/// Defines both types, and their functions. `word` stands for the type in the names of conversions.
#define CB_FLOAT16(One, Two, word, fraction)                                                      \
  struct One : cb::detail::float16_number<One, fraction> {                                        \
    One() = default;                                                                              \
    template <class Number, class = std::enable_if_t<std::is_arithmetic_v<Number>>>               \
    One(Number x) : float16_number{format::rounded(static_cast<double>(x), {})} {}                \
  };                                                                                              \
  struct alignas(4) Two : cb::detail::float16_pair<Two> {                                         \
    One x, y;                                                                                     \
    Two() = default;                                                                              \
    Two(One low, One high) : x(low), y(high) {}                                                   \
  };                                                                                              \
                                                                                                  \
  inline One __float2##word(float x) { return x; }                                                \
  inline One __double2##word(double x) { return x; }                                              \
  CB_FLOAT16_ROUNDED(One, word, rn, nearest)                                                      \
  CB_FLOAT16_ROUNDED(One, word, rz, toward_zero)                                                  \
  CB_FLOAT16_ROUNDED(One, word, ru, up)                                                           \
  CB_FLOAT16_ROUNDED(One, word, rd, down)                                                         \
  inline float __##word##2float(One a) { return a; }                                              \
  inline int __##word##2int_rn(One a) { return cb::detail::saturated<int>(std::rint(a.wide())); } \
  inline int __##word##2int_rz(One a) { return cb::detail::saturated<int>(a.wide()); }            \
  inline short __##word##_as_short(One a) { return static_cast<short>(a.bits); }                  \
  inline unsigned short __##word##_as_ushort(One a) { return a.bits; }                            \
  inline One __short_as_##word(short bits) { return One::from_bits(bits); }                       \
  inline One __ushort_as_##word(unsigned short bits) { return One::from_bits(bits); }             \
                                                                                                  \
  inline Two make_##word##2(One low, One high) { return {low, high}; }                            \
  inline Two __halves2##word##2(One low, One high) { return {low, high}; }                        \
  inline Two __##word##2##word##2(One both) { return {both, both}; }                              \
  inline Two __float2##word##2_rn(float both) { return {both, both}; }                            \
  inline Two __floats2##word##2_rn(float low, float high) { return {low, high}; }                 \
  inline Two __float22##word##2_rn(float2 both) { return {both.x, both.y}; }                      \
  inline float2 __##word##22float2(Two a) { return {a.x, a.y}; }                                  \
  inline One __low2##word(Two a) { return a.x; }                                                  \
  inline One __high2##word(Two a) { return a.y; }                                                 \
  inline float __low2float(Two a) { return a.x; }                                                 \
  inline float __high2float(Two a) { return a.y; }                                                \
  inline Two __lowhigh2highlow(Two a) { return {a.y, a.x}; }                                      \
                                                                                                  \
  CB_FLOAT16_BINARY(One, Two, __hadd, a.wide() + b.wide())                                        \
  CB_FLOAT16_BINARY(One, Two, __hsub, a.wide() - b.wide())                                        \
  CB_FLOAT16_BINARY(One, Two, __hmul, a.wide() * b.wide())                                        \
  CB_FLOAT16_BINARY(One, Two, __hmin, std::fmin(a.wide(), b.wide()))                              \
  CB_FLOAT16_BINARY(One, Two, __hmax, std::fmax(a.wide(), b.wide()))                              \
  inline One __hdiv(One a, One b) { return a / b; }                                               \
  inline Two __h2div(Two a, Two b) { return a / b; }                                              \
  inline One __hfma(One a, One b, One c) { return a.wide() * b.wide() + c.wide(); }               \
  inline Two __hfma2(Two a, Two b, Two c) {                                                       \
    return {__hfma(a.x, b.x, c.x), __hfma(a.y, b.y, c.y)};                                        \
  }                                                                                               \
  CB_FLOAT16_UNARY(One, Two, __hneg, __hneg2, -x)                                                 \
  CB_FLOAT16_UNARY(One, Two, __habs, __habs2, std::fabs(x))                                       \
  CB_FLOAT16_UNARY(One, Two, hsqrt, h2sqrt, std::sqrt(x))                                         \
  CB_FLOAT16_UNARY(One, Two, hrsqrt, h2rsqrt, 1 / std::sqrt(x))                                   \
  CB_FLOAT16_UNARY(One, Two, hrcp, h2rcp, 1 / x)                                                  \
  CB_FLOAT16_UNARY(One, Two, hexp, h2exp, std::exp(x))                                            \
  CB_FLOAT16_UNARY(One, Two, hexp2, h2exp2, std::exp2(x))                                         \
  CB_FLOAT16_UNARY(One, Two, hlog, h2log, std::log(x))                                            \
  CB_FLOAT16_UNARY(One, Two, hlog2, h2log2, std::log2(x))                                         \
  CB_FLOAT16_UNARY(One, Two, hsin, h2sin, std::sin(x))                                            \
  CB_FLOAT16_UNARY(One, Two, hcos, h2cos, std::cos(x))                                            \
  CB_FLOAT16_UNARY(One, Two, htanh, h2tanh, std::tanh(x))                                         \
  CB_FLOAT16_UNARY(One, Two, hfloor, h2floor, std::floor(x))                                      \
  CB_FLOAT16_UNARY(One, Two, hceil, h2ceil, std::ceil(x))                                         \
  CB_FLOAT16_COMPARISON(One, Two, eq, ==)                                                         \
  CB_FLOAT16_COMPARISON(One, Two, lt, <)                                                          \
  CB_FLOAT16_COMPARISON(One, Two, gt, >)                                                          \
  CB_FLOAT16_COMPARISON(One, Two, le, <=)                                                         \
  CB_FLOAT16_COMPARISON(One, Two, ge, >=)                                                         \
  inline bool __hne(One a, One b) { return a < b || a > b; }                                      \
  inline bool __hisnan(One a) { return std::isnan(a.wide()); }                                    \
  inline int __hisinf(One a) { return std::isinf(a.wide()) ? (a.wide() < 0 ? -1 : 1) : 0; }
// NOLINTEND(bugprone-macro-parentheses)
