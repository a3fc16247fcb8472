// Twice the digits of a `double`, as the sum of two.
#pragma once

#include <cb/core/runtime/config.cuh>

#include <cmath>

namespace cb::detail {

struct double_double {
  double high;  // the value, rounded
  double low;   // what that misses
};

/// Knuth's two-sum.
CB_HOST_DEVICE inline double_double exact_sum(double a, double b) {
  const double sum = a + b, from_b = sum - a;
  return {sum, (a - (sum - from_b)) + (b - from_b)};
}

CB_HOST_DEVICE inline double_double exact_product(double a, double b) {
  const double product = fma(a, b, 0.0);  // a compiler might fuse `a * b` into a later sum
  return {product, fma(a, b, -product)};
}

/// The error is about 2^-104 of the result, however much cancels.
CB_HOST_DEVICE inline double_double operator+(double_double a, double_double b) {
  const double_double highs = exact_sum(a.high, b.high), lows = exact_sum(a.low, b.low);
  const double_double most = exact_sum(highs.high, highs.low + lows.high);
  return exact_sum(most.high, most.low + lows.low);
}

}  // namespace cb::detail
