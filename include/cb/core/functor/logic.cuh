// The functors behind the lazy comparisons, and `where`.
#pragma once

#include <cb/core/functor/number.cuh>

namespace cb::detail {

// Not libcu++'s functors, whose header would slow every file that includes cb.
enum class relation : std::uint8_t { less, less_equal, greater, greater_equal, equal, not_equal };

/// Compares by value: a negative integer is less than any unsigned one.
template <relation R>
struct compares {
  template <class A, class B>
  CB_HOST_DEVICE constexpr bool operator()(const A& a, const B& b) const {
    const auto& x = detail::promoted_for<B>(a);
    const auto& y = detail::promoted_for<A>(b);
    if constexpr (R == relation::less) return x < y;
    if constexpr (R == relation::less_equal) return x <= y;
    if constexpr (R == relation::greater) return x > y;
    if constexpr (R == relation::greater_equal) return x >= y;
    if constexpr (R == relation::equal) return x == y;
    if constexpr (R == relation::not_equal) return x != y;
  }
};

struct logical_and {
  template <class A, class B>
  CB_HOST_DEVICE constexpr bool operator()(const A& a, const B& b) const {
    return detail::convert<bool>(a) && detail::convert<bool>(b);
  }
};

struct logical_or {
  template <class A, class B>
  CB_HOST_DEVICE constexpr bool operator()(const A& a, const B& b) const {
    return detail::convert<bool>(a) || detail::convert<bool>(b);
  }
};

struct logical_not {
  template <class T>
  CB_HOST_DEVICE constexpr bool operator()(const T& x) const {
    return !detail::convert<bool>(x);
  }
};

struct choose {
  template <class Mask, class A, class B>
  CB_HOST_DEVICE constexpr common_t<A, B> operator()(const Mask& mask, const A& a,
                                                     const B& b) const {
    return detail::convert<bool>(mask) ? detail::convert<common_t<A, B>>(a)
                                       : detail::convert<common_t<A, B>>(b);
  }
};

}  // namespace cb::detail
