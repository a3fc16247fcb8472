// How a GPU turns a float into an integer.
#pragma once

#include <cmath>
#include <limits>

namespace cb::detail {

/// It drops the fraction, clamps to the type's range, and takes NaN for 0.
template <class Integer>
Integer saturated(double x) {
  using limits = std::numeric_limits<Integer>;
  if (std::isnan(x)) return 0;
  if (x <= static_cast<double>(limits::min())) return limits::min();
  return x >= static_cast<double>(limits::max()) ? limits::max() : static_cast<Integer>(x);
}

}  // namespace cb::detail
