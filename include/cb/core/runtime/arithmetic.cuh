// Small integer helpers that work on the host and in kernels alike.
#pragma once

#include <cb/core/runtime/config.cuh>

#include <bit>
#include <type_traits>

namespace cb::detail {

template <class I>
CB_HOST_DEVICE constexpr I lesser(I a, std::type_identity_t<I> b) {
  return b < a ? b : a;
}

template <class I>
CB_HOST_DEVICE constexpr I greater(I a, std::type_identity_t<I> b) {
  return a < b ? b : a;
}

template <class I>
CB_HOST_DEVICE constexpr I clamped(I x, std::type_identity_t<I> low, std::type_identity_t<I> high) {
  return lesser(greater(x, low), high);
}

template <class I>
CB_HOST_DEVICE constexpr I ceil_div(I a, std::type_identity_t<I> b) {
  return (a + b - 1) / b;
}

template <class I>
CB_HOST_DEVICE constexpr I round_up(I a, std::type_identity_t<I> multiple) {
  return ceil_div(a, multiple) * multiple;
}

constexpr index_t power_of_two_above(index_t n) {
  return static_cast<index_t>(std::bit_ceil(static_cast<std::uint64_t>(n)));
}

constexpr index_t nearest_power_of_two(index_t n) {
  return power_of_two_above(ceil_div<index_t>(3 * n, 4));
}

/// The bits of a float, rounded to the 11 significant ones of tf32. Ties go away from zero, unless
/// they go `to_even`.
CB_HOST_DEVICE constexpr std::uint32_t rounded_to_tf32(std::uint32_t bits, bool to_even = false) {
  constexpr std::uint32_t dropped = (1U << 13) - 1, infinity = 0x7f800000;
  if ((bits & INT32_MAX) > infinity) return INT32_MAX & ~dropped;
  return (bits + dropped / 2 + (to_even ? bits >> 13 & 1 : 1)) & ~dropped;
}

/// Rounded down.
CB_HOST_DEVICE constexpr int log2_of(int n) {
  int log = 0;
  while ((n >>= 1) > 0) ++log;
  return log;
}

/// How many items of `size` bytes fit in `budget` bytes: a power of two, and at least 1.
CB_HOST_DEVICE constexpr int items_within(std::size_t budget, std::size_t size) {
  std::size_t items = 1;
  while (2 * items * size <= budget) items *= 2;
  return static_cast<int>(items);
}

/// A binary search: the first number from `low` up to `high` that isn't `before`, if all that are
/// come first. Otherwise it is still one in that range.
template <class I, class Before>
CB_HOST_DEVICE I partition_point(I low, I high, const Before& before) {
  while (low < high) {
    const I middle = (low + high) >> 1;
    if (before(middle)) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

/// Divides non-negative numbers by a fixed one with a multiplication and a shift, since a GPU has
/// no integer division (Granlund and Montgomery's method).
template <class I>
class divisor {
  using word = std::make_unsigned_t<I>;
  using double_word = std::conditional_t<sizeof(I) == 4, std::uint64_t, __uint128_t>;
  static constexpr int bits = 8 * sizeof(I);

 public:
  divisor() = default;
  CB_HOST_DEVICE explicit divisor(I value) : value_(greater<I>(value, 1)) {
    const auto d = static_cast<word>(value_);
    while ((word{1} << shift_) < d) ++shift_;
    multiplier_ = static_cast<word>((double_word{(word{1} << shift_) - d} << bits) / d + 1);
  }

  CB_HOST_DEVICE I value() const { return value_; }

  CB_HOST_DEVICE I divide(I n) const {
    const auto u = static_cast<word>(n);
    return static_cast<I>((high_half(u, multiplier_) + u) >> shift_);
  }

  struct division {
    I quotient, remainder;
  };
  CB_HOST_DEVICE division split(I n) const {
    const I quotient = divide(n);
    return {quotient, n - quotient * value_};
  }

 private:
  CB_HOST_DEVICE static word high_half(word a, word b) {
#ifdef __CUDA_ARCH__
    return static_cast<word>(bits == 32
                                 ? __umulhi(static_cast<unsigned>(a), static_cast<unsigned>(b))
                                 : __umul64hi(a, b));
#else
    return static_cast<word>(double_word{a} * b >> bits);
#endif
  }
  I value_ = 1;
  word multiplier_ = 1;
  int shift_ = 0;
};

}  // namespace cb::detail
