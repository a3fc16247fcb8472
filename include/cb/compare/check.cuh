// Catching wrong results: poison before a run, and the worst error after it.
#pragma once

#include <cb/reduce.cuh>
#include <cb/transform.cuh>

namespace CB_LOCAL cb {
namespace detail {

struct relative_error {
  double scale;

  template <class A, class B>
  CB_HOST_DEVICE double operator()(const A& actual, const B& expected) const {
    if constexpr (std::floating_point<single_t<A>> || std::floating_point<single_t<B>>) {
      const auto x = convert<double>(actual), y = convert<double>(expected);
      return x == y ? 0 : absolute{}(x - y) / greater(absolute{}(y), scale);
    } else {
      return actual == expected ? 0 : HUGE_VAL;
    }
  }
};

/// NaN, for any floating-point type; for others, a pattern that no likely result has.
template <class T>
T poison() {
  pack<T, 1> value;
  std::memset(static_cast<void*>(&value), std::integral<T> ? (std::same_as<T, bool> ? 1 : 0xa5) : 0xff, sizeof(T));
  return value[0];
}

}  // namespace detail

/// The largest |actual - expected| / max(|expected|, scale). It is NaN if any element is, and infinite if elements that
/// aren't floating-point differ at all.
template <operand_like Actual, operand_like Expected>
double max_error(const Actual& actual, const Expected& expected, double scale = 1) {
  const auto errors = cb::map(detail::relative_error{scale}, actual, expected);
  return errors.size() == 0 ? 0 : cb::max(errors);
}

}  // namespace cb
