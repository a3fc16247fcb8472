// What lies beyond the ends of an axis.
#pragma once

#include <cb/core/functor/number.cuh>
#include <cb/core/operand/register_array.cuh>

namespace cb {
namespace detail {

enum class border_kind : std::uint8_t { constant, clamp, wrap, reflect };

/// The type of `border::clamp`, `wrap` and `reflect`, which repeat the axis's own elements.
struct repeating_border {
  border_kind kind;
};

template <class T>
struct constant_border {
  static constexpr border_kind kind = border_kind::constant;
  T value;
};

template <class Border>
concept border_like = std::same_as<decltype(Border::kind), border_kind> ||
                      std::same_as<decltype(Border::kind), const border_kind>;

/// What a constant border holds. Any other has no use for this, and gives zero bits.
template <class T, border_like Border>
T fill_of([[maybe_unused]] const Border& border) {
  if constexpr (std::same_as<Border, repeating_border>) {
    register_array<T, 1> zeros;
    std::memset(static_cast<void*>(&zeros), 0, sizeof(T));
    return zeros[0];
  } else {
    return detail::convert<T>(border.value);
  }
}

/// Whether it is from 0 to below `end`. A negative one wraps round, so one test serves for both.
template <std::signed_integral I>
CB_HOST_DEVICE bool is_below(I place, I end) {
  return static_cast<std::make_unsigned_t<I>>(place) < static_cast<std::make_unsigned_t<I>>(end);
}

/// From 0 to below b, whatever the sign of a. It is long in a kernel, so all uses share one copy.
[[gnu::noinline]] CB_HOST_DEVICE inline index_t floor_remainder(index_t a, index_t b) {
  return (a % b + b) % b;
}

/// Takes any place, inside an axis or not, to the element that stands there.
struct border_index {
  static constexpr int filled = -1;  // where a constant stands
  border_kind kind;
  index_t extent;

  /// It is worked out in the type of the place, which must hold twice the extent.
  template <std::signed_integral I>
  CB_HOST_DEVICE I operator()(I place) const {
    const auto length = static_cast<I>(extent);
    if (detail::is_below(place, length)) return place;
    if (kind == border_kind::constant) return filled;
    if (kind == border_kind::clamp) return place < 0 ? 0 : length - 1;
    const I period = kind == border_kind::wrap ? length : greater<I>(2 * length - 2, 1);
    // A division is slow, and few places are more than a period out.
    I phase = place < 0 ? place + period : place < period ? place : place - period;
    if (!detail::is_below(phase, period)) [[unlikely]]
      phase = static_cast<I>(detail::floor_remainder(phase, period));
    return phase < length ? phase : period - phase;
  }
};

}  // namespace detail

/// What `padded` and `stencil` find outside an axis, however far out. They are NumPy's `constant`,
/// `edge`, `wrap` and `reflect`.
namespace border {

/// `v v | a b c | v v`. The value converts to the operand's type.
///
/// ```cpp
/// assert(cb::sum(cb::padded(x, 0, 2, 1, cb::border::constant(10))) == n + 30);
/// ```
template <class T>
constexpr detail::constant_border<T> constant(const T& v) {
  return {v};
}

/// `a a | a b c | c c`
inline constexpr detail::repeating_border clamp{detail::border_kind::clamp};
/// `b c | a b c | a b`
inline constexpr detail::repeating_border wrap{detail::border_kind::wrap};
/// `c b | a b c | b a`
inline constexpr detail::repeating_border reflect{detail::border_kind::reflect};

}  // namespace border
}  // namespace cb
