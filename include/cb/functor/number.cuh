// The rules for numbers: what converts to what, and what sums are carried in.
#pragma once

#include <cb/runtime/config.cuh>

#include <concepts>
#include <type_traits>

// Declared only: a program that has such values has included their headers.
struct __half;         // NOLINT(bugprone-reserved-identifier)
struct __nv_bfloat16;  // NOLINT(bugprone-reserved-identifier)

namespace cb::detail {

template <class T>
concept float16 = std::same_as<T, __half> || std::same_as<T, __nv_bfloat16>;

template <class T>
concept number = std::is_arithmetic_v<T> || float16<T>;

/// A 16-bit float as `float`; anything else as it is.
template <class T>
using single_t = std::conditional_t<float16<T>, float, T>;

/// What sums of T are carried in.
template <class T>
using widened_t =
    std::conditional_t<std::is_integral_v<T> && sizeof(T) <= 8,
                       std::conditional_t<std::is_unsigned_v<T> && !std::same_as<T, bool>,
                                          std::uint64_t, std::int64_t>,
                       single_t<T>>;

/// `static_cast`, by way of `float` where a 16-bit float would find it ambiguous.
template <class To, class From>
CB_HOST_DEVICE constexpr To convert(const From& x) {
  if constexpr (float16<From> && number<To> && !std::same_as<To, From>) {
    return static_cast<To>(static_cast<float>(x));
  } else {
    return static_cast<To>(x);
  }
}

/// `x`, ready for arithmetic with an `Other`: a 16-bit float meets any other type as `float`.
template <class Other, class T>
CB_HOST_DEVICE constexpr decltype(auto) meeting(const T& x) {
  if constexpr (float16<T> && !std::same_as<T, Other>) {
    return static_cast<float>(x);
  } else {
    return x;
  }
}

template <class A, class B>
using common_t =
    std::conditional_t<std::same_as<A, B>, A, std::common_type_t<single_t<A>, single_t<B>>>;

template <class T>
CB_HOST_DEVICE constexpr bool is_nan(const T& x) {
  if constexpr (std::floating_point<single_t<T>>) {
    const auto value = static_cast<single_t<T>>(x);
    return value != value;  // NOLINT(misc-redundant-expression): true of NaN alone
  } else {
    return false;
  }
}

}  // namespace cb::detail
