// Rounding to whole numbers, as functors.
#pragma once

#include <cb/core/functor/real_functions.cuh>

namespace cb {
namespace detail {

/// An integer is whole already, and might lose digits as a `double`.
template <class T, class F>
CB_HOST_DEVICE auto to_whole(const T& x, [[maybe_unused]] F f) {
  if constexpr (integer<T>) {
    return x;
  } else {
    return detail::as_real(x, f);
  }
}

}  // namespace detail

/// The greatest whole number that is at most x. Here and in `ceil` and `round`, an integer stays
/// as it is.
///
/// ```cpp
/// assert(cb::floor{}(-1.5) == -2);
/// ```
struct floor {
  CB_FUNCTOR(floor, "view")

  template <class T>
  CB_HOST_DEVICE auto operator()(const T& x) const {
    return detail::to_whole(x, [](const auto& real) {
      using std::floor;
      return floor(real);
    });
  }
};

/// The least whole number that is at least x.
///
/// ```cpp
/// assert(cb::ceil{}(-1.5) == -1);
/// ```
struct ceil {
  CB_FUNCTOR(ceil, "view")

  template <class T>
  CB_HOST_DEVICE auto operator()(const T& x) const {
    return detail::to_whole(x, [](const auto& real) {
      using std::ceil;
      return ceil(real);
    });
  }
};

/// The nearest whole number. A half goes away from zero, as in C++ but not in NumPy.
///
/// ```cpp
/// assert(cb::round{}(2.5) == 3);
/// ```
struct round {
  CB_FUNCTOR(round, "view")

  template <class T>
  CB_HOST_DEVICE auto operator()(const T& x) const {
    return detail::to_whole(x, [](const auto& real) {
      using std::round;
      return round(real);
    });
  }
};

}  // namespace cb
