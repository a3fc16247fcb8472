// The functors behind the lazy `% & | ^ << >>`. They give what C++ gives wherever that is defined,
// but signs meet by value.
#pragma once

#include <cb/core/functor/number.cuh>
#include <cb/core/runtime/bad_value.cuh>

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

enum class bit_operation : std::uint8_t { bit_and, bit_or, bit_xor };

/// Two masks make a mask.
template <bit_operation Operation>
struct bitwise {
  template <integer A, integer B>
  CB_HOST_DEVICE constexpr auto operator()(const A& a, const B& b) const {
    using result =
        std::conditional_t<std::same_as<A, bool> && std::same_as<B, bool>, bool, promotion_t<A, B>>;
    const result x(a), y(b);
    if constexpr (Operation == bit_operation::bit_and) return result(x & y);
    if constexpr (Operation == bit_operation::bit_or) return result(x | y);
    if constexpr (Operation == bit_operation::bit_xor) return result(x ^ y);
  }
};

enum class shift_direction : std::uint8_t { left, right };

/// As in NumPy, a count that is negative, or the type's width or more, shifts every bit out.
template <shift_direction To>
struct shift {
  template <integer A, integer B>
  CB_HOST_DEVICE constexpr auto operator()(const A& a, const B& count) const {
    using result = decltype(a + a);
    constexpr int width = 8 * sizeof(result);
    const result x(a);
    const auto places = detail::as_unsigned(count);
    const bool is_all = places >= width;
    if constexpr (To == shift_direction::left) {
      return is_all ? result(0) : result(x << places);
    } else {
      return is_all ? result(x >> (width - 1) >> 1) : result(x >> places);
    }
  }
};

}  // namespace cb::detail
