// No standard type holds both a negative number and every `uint64_t`, so they meet in this one.
#pragma once

#include <cb/core/runtime/config.cuh>

#include <iosfwd>
#include <string>

namespace cb::detail {

/// A 128-bit integer that converts to any number and, unlike `__int128`, prints.
struct wide_integer {
  __int128_t value;

  wide_integer() = default;
  CB_HOST_DEVICE constexpr explicit wide_integer(__int128_t x) : value(x) {}
  CB_HOST_DEVICE constexpr operator __int128_t() const { return value; }

  // Done on unsigned bits, so that a hash which overflows keeps its low 64.
  CB_HOST_DEVICE friend constexpr wide_integer operator+(wide_integer a, wide_integer b) {
    return wide_integer(a.bits() + b.bits());
  }
  CB_HOST_DEVICE friend constexpr wide_integer operator-(wide_integer a, wide_integer b) {
    return wide_integer(a.bits() - b.bits());
  }
  CB_HOST_DEVICE friend constexpr wide_integer operator*(wide_integer a, wide_integer b) {
    return wide_integer(a.bits() * b.bits());
  }
  CB_HOST_DEVICE friend constexpr wide_integer operator/(wide_integer a, wide_integer b) {
    return wide_integer(a.value / b.value);
  }
  CB_HOST_DEVICE constexpr wide_integer operator-() const { return wide_integer(0 - bits()); }

  template <class Traits>
  friend auto& operator<<(std::basic_ostream<char, Traits>& out, wide_integer x) {
    std::string digits;
    for (__uint128_t rest = (x.value < 0 ? -x : x).bits(); rest > 0 || digits.empty(); rest /= 10)
      digits.insert(0, 1, static_cast<char>('0' + rest % 10));
    return out << (x.value < 0 ? '-' + digits : digits);
  }

  CB_HOST_DEVICE constexpr __uint128_t bits() const { return static_cast<__uint128_t>(value); }
};

}  // namespace cb::detail
