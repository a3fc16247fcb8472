// The functors behind the lazy `% & | ^ << >>`. They give what C++ gives wherever that is defined,
// but signs meet by value.
#pragma once

#include <cb/functor/number.cuh>

namespace cb::detail {

/// The type of `a + b`, which holds every value of both.
template <class A, class B>
using promotion_t = decltype(detail::promoted_for<B>(A{}) + detail::promoted_for<A>(B{}));

/// It has the sign of `a`.
struct modulus {
  template <integer A, integer B>
  CB_HOST_DEVICE constexpr auto operator()(const A& a, const B& b) const {
    using result = promotion_t<A, B>;
    const result x(a), y(b);
    // A processor traps on 0, and on the lowest number over -1. Nothing is left over from -1.
    const bool is_minus_one = result(-1) < result(0) && y == result(-1);
    return y == result(0) || is_minus_one ? result(0) : result(x % y);
  }
};

enum class bit_operation : std::uint8_t { both, either, one };

/// Two masks make a mask.
template <bit_operation Operation>
struct bitwise {
  template <integer A, integer B>
  CB_HOST_DEVICE constexpr auto operator()(const A& a, const B& b) const {
    using result =
        std::conditional_t<std::same_as<A, bool> && std::same_as<B, bool>, bool, promotion_t<A, B>>;
    const result x(a), y(b);
    if constexpr (Operation == bit_operation::both) return result(x & y);
    if constexpr (Operation == bit_operation::either) return result(x | y);
    if constexpr (Operation == bit_operation::one) return result(x ^ y);
  }
};

enum class towards : std::uint8_t { left, right };

/// As in NumPy, a count that is negative, or the type's width or more, shifts every bit out.
template <towards To>
struct shift {
  template <integer A, integer B>
  CB_HOST_DEVICE constexpr auto operator()(const A& a, const B& count) const {
    using result = decltype(a + a);
    constexpr int width = 8 * sizeof(result);
    const result x(a);
    // NOLINTNEXTLINE(bugprone-signed-char-misuse): an int8_t is a number here
    const auto places =
        static_cast<std::conditional_t<sizeof(B) <= 8, std::uint64_t, __uint128_t>>(count);
    const bool is_all = places >= width;
    if constexpr (To == towards::left) {
      return is_all ? result(0) : result(x << places);
    } else {
      return is_all ? result(x >> (width - 1) >> 1) : result(x >> places);
    }
  }
};

}  // namespace cb::detail
