// The rules for numbers: what converts to what, and what sums are carried in.
#pragma once

#include <cb/core/functor/wide_integer.cuh>

#include <cuda/std/bit>

#include <concepts>
#include <cstring>
#include <limits>
#include <type_traits>

// Declared only: a program that has such values has included their headers.
// NOLINTBEGIN(bugprone-reserved-identifier)
struct __half;
struct __nv_bfloat16;
struct __nv_fp8_e4m3;
struct __nv_fp8_e5m2;
// NOLINTEND(bugprone-reserved-identifier)

namespace cb::detail {

template <class T>
concept float16 = std::same_as<T, __half> || std::same_as<T, __nv_bfloat16>;

/// These have no arithmetic of their own, and finite values saturate as they are stored.
template <class T>
concept float8 = std::same_as<T, __nv_fp8_e4m3> || std::same_as<T, __nv_fp8_e5m2>;

template <class T>
concept narrow_float = float16<T> || float8<T>;

template <class T>
concept integer = std::integral<T> || std::same_as<T, wide_integer>;

template <class T>
concept number = std::is_arithmetic_v<T> || integer<T> || narrow_float<T>;

/// Thrust's, libcu++'s, or one like them.
template <class T>
concept complex_number = requires(const T& z) { T(z.real(), z.imag()); };

/// One that surely multiplies as complex numbers do: a user's dual numbers have no `proj`.
template <class T>
concept standard_complex = complex_number<T> && std::floating_point<typename T::value_type> &&
                           requires(const T& z) { proj(z); };

/// What may be added up in any order.
template <class T>
concept real_or_complex = number<T> || standard_complex<T>;

/// An 8- or 16-bit float as `float`; anything else as it is.
template <class T>
using single_t = std::conditional_t<narrow_float<T>, float, T>;

/// Of a floating-point type, its leading 1 included.
template <class T>
inline constexpr int significant_bits =
    std::same_as<T, __half>          ? 11
    : std::same_as<T, __nv_bfloat16> ? 8
    : std::same_as<T, __nv_fp8_e4m3> ? 4
    : std::same_as<T, __nv_fp8_e5m2> ? 3
                                     : std::numeric_limits<single_t<T>>::digits;

/// What statistics of T are worked out in.
template <class T>
using real_t = std::conditional_t<integer<T>, double, single_t<T>>;

/// What sums of T are carried in.
template <class T>
using widened_t =
    std::conditional_t<std::is_integral_v<T> && sizeof(T) <= 8,
                       std::conditional_t<std::is_unsigned_v<T> && !std::same_as<T, bool>,
                                          std::uint64_t, std::int64_t>,
                       single_t<T>>;

/// The same, but signed where that loses nothing and T is to meet a signed `Other`.
template <class Other, class T>
using widened_beside_t =
    std::conditional_t<std::signed_integral<Other> && std::integral<T> && (sizeof(T) < 8),
                       std::int64_t, widened_t<T>>;

/// A running `float` total loses digits as it grows, and after 2^24 equal terms stops growing. So
/// kernels add up at most this many terms one after another, and then add up those sums.
inline constexpr index_t longest_serial_sum = index_t{1} << 16;

// Under `-ffast-math` a host compiler takes every float to be finite, and drops the usual tests for
// NaN. So cb reads the bits.

/// The bits of |x|, less those of infinity: negative if x is finite, and positive if it is NaN.
template <class T>
CB_HOST_DEVICE auto beyond_infinity(const T& x) {
  constexpr bool single = sizeof(T) <= 4;
  const auto value = static_cast<std::conditional_t<single, float, double>>(x);
  std::conditional_t<single, std::int32_t, std::int64_t> bits = 0;
  memcpy(&bits, &value, sizeof(bits));
  if constexpr (single) {
    return (bits & INT32_MAX) - 0x7f800000;
  } else {
    return (bits & INT64_MAX) - 0x7ff0000000000000;
  }
}

/// A narrow float as a `float`. CUDA's own conversion of bf16 is assembly, so the compiler can't
/// merge it with the shift that takes a value out of its register.
template <narrow_float T>
CB_HOST_DEVICE float as_float(const T& x) {
  if constexpr (std::same_as<T, __nv_bfloat16>) {
    std::uint16_t upper_half = 0;
    memcpy(&upper_half, &x, sizeof(upper_half));
    return cuda::std::bit_cast<float>(std::uint32_t{upper_half} << 16);
  } else {
    return static_cast<float>(x);
  }
}

/// `static_cast`, by way of a built-in float where a narrow one would find it ambiguous.
template <class To, class From>
CB_HOST_DEVICE constexpr To convert(const From& x) {
  if constexpr (narrow_float<From> && number<To> && !std::same_as<To, From>) {
    return detail::convert<To>(detail::as_float(x));
  } else if constexpr (std::same_as<To, __nv_fp8_e5m2> && std::floating_point<From>) {
    // CUDA's conversion saturates even infinity, whose code follows that of the largest number.
    To stored(x);
    if (detail::beyond_infinity(x) == 0) ++stored.__x;
    return stored;
  } else if constexpr (narrow_float<To> && std::same_as<From, wide_integer>) {
    return static_cast<To>(static_cast<double>(x));
  } else {
    return static_cast<To>(x);
  }
}

/// Whether C++ would make a negative A or B unsigned, for the two to meet.
template <class A, class B>
concept drops_a_sign =
    std::integral<A> && std::integral<B> && std::is_signed_v<A> != std::is_signed_v<B> &&
    std::is_unsigned_v<decltype(A{} + B{})> && sizeof(A{} + B{}) <= 8;

template <class A, class B>
concept needs_wider_integer =
    drops_a_sign<A, B> || (std::same_as<A, wide_integer> && std::integral<B>) ||
    (std::same_as<B, wide_integer> && std::integral<A>);

template <class A, class B>
struct common : std::common_type<single_t<A>, single_t<B>> {};

template <class T>
struct common<T, T> : std::type_identity<T> {};

template <class A, class B>
  requires needs_wider_integer<A, B>
struct common<A, B>
    : std::conditional<sizeof(A) <= 4 && sizeof(B) <= 4, std::int64_t, wide_integer> {};

/// The type in which an A and a B meet. For two integers it holds every value of both.
template <class A, class B>
using common_t = typename common<A, B>::type;

/// `x`, ready for arithmetic with an `Other`: a 16-bit float meets any other type as `float`, an
/// 8-bit one meets every type so, and integers keep their values.
template <class Other, class T>
CB_HOST_DEVICE constexpr decltype(auto) promoted_for(const T& x) {
  if constexpr (float8<T> || (float16<T> && !std::same_as<T, Other>)) {
    return detail::as_float(x);
  } else if constexpr (needs_wider_integer<T, Other>) {
    return static_cast<common_t<T, Other>>(x);
  } else {
    return x;
  }
}

/// The same, for arithmetic with its own type.
template <class T>
CB_HOST_DEVICE constexpr decltype(auto) promoted(const T& x) {
  return detail::promoted_for<T>(x);
}

template <class T>
CB_HOST_DEVICE bool is_nan(const T& x) {
  if constexpr (std::floating_point<single_t<T>>) {
#ifdef __CUDA_ARCH__  // where no flag drops this test, and it is one instruction
    const auto value = static_cast<single_t<T>>(x);
    return value != value;  // NOLINT(misc-redundant-expression): true of NaN alone
#else
    return detail::beyond_infinity(x) > 0;
#endif
  } else {
    return false;
  }
}

template <class T>
CB_HOST_DEVICE bool is_finite(const T& x) {
  if constexpr (std::floating_point<single_t<T>>) {
    return detail::beyond_infinity(x) < 0;
  } else if constexpr (complex_number<T>) {
    return detail::is_finite(x.real()) && detail::is_finite(x.imag());
  } else {
    return true;
  }
}

}  // namespace cb::detail
