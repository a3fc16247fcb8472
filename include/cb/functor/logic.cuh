// The functors behind the lazy comparisons, and `where`.
#pragma once

#include <cb/functor/number.cuh>

#include <cuda/std/functional>

namespace cb::detail {

/// `Compare`, by value: a negative integer is less than any unsigned one.
template <class Compare>
struct by_value {
  template <class A, class B>
  CB_HOST_DEVICE constexpr bool operator()(const A& a, const B& b) const {
    return Compare{}(detail::promoted_for<B>(a), detail::promoted_for<A>(b));
  }
};

/// `Logic`, on whatever converts to `bool`.
template <class Logic>
struct by_truth {
  template <class... T>
  CB_HOST_DEVICE constexpr bool operator()(const T&... x) const {
    return Logic{}(detail::convert<bool>(x)...);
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
