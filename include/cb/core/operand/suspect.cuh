// Values that may have come from a bad index, and how kernels load them: see `checked.cuh`.
#pragma once

#include <cb/core/operand/register_array.cuh>
#include <cb/core/runtime/bad_value.cuh>

#include <concepts>

#include <cuda/std/utility>

namespace cb::detail {

template <class T>
struct suspect {
  T value;
  bad_value problem{};
};

/// The value alone, of a suspect or of an array of them. Anything else stays as it is.
template <class T>
CB_HOST_DEVICE const T& value_of(const T& x) {
  return x;  // NOLINT(bugprone-return-const-ref-from-parameter): callers use it at once
}
template <class T>
CB_HOST_DEVICE const T& value_of(const suspect<T>& x) {
  return x.value;
}
template <class T, int N>
CB_HOST_DEVICE register_array<T, N> value_of(const register_array<suspect<T>, N>& x) {
  return detail::make_array<T, N>([&](int e) { return x[e].value; });
}

template <class T>
using plain_t = std::decay_t<decltype(detail::value_of(cuda::std::declval<const T&>()))>;

/// What is wrong with the first of these that has anything wrong.
template <class First, class... Rest>
CB_HOST_DEVICE bad_value first_problem(const First& first, const Rest&... rest) {
  bad_value found;
  if constexpr (std::same_as<First, bad_value>) found = first;
  if constexpr (std::same_as<First, suspect<plain_t<First>>>) found = first.problem;
  if constexpr (sizeof...(Rest) > 0) {
    if (!found) found = detail::first_problem(rest...);
  }
  return found;
}

template <class T>
CB_HOST_DEVICE bool is_bad(const suspect<T>& x) {
  return static_cast<bool>(x.problem);
}
template <class T, int N>
CB_HOST_DEVICE bool is_bad(const register_array<T, N>& x) {
  bool any = false;
  CB_UNROLL
  for (int e = 0; e < N; ++e) any |= detail::is_bad(x[e]);
  return any;
}

/// The functor at the root of a checked expression.
template <class F>
concept reports = requires { requires F::reports; };

/// A checked expression, or a way to index one. Its `suspects()` can be read with no report.
template <class X>
concept is_checked = requires(const X& x) { x.suspects(); };

/// The array of `load(x, k)` for each k below `Count`, with all the loads in flight at once.
template <int Count, class X, class Load>
CB_HOST_DEVICE auto load_together(const X& x, const Load& load) {
  if constexpr (is_checked<X>) {
    // A report is a store, and the compiler moves no load past a store. So the loads go first, and
    // are made again, with reports, only if something is wrong.
    const auto found = detail::load_together<Count>(x.suspects(), load);
    if (detail::is_bad(found)) [[unlikely]] {
      CB_UNROLL_BY(1)
      for (int k = 0; k < Count; ++k) load(x, k);
    }
    return detail::make_array<decltype(load(x, 0)), Count>(
        [&](int k) { return detail::value_of(found[k]); });
  } else {
    return detail::make_array<decltype(load(x, 0)), Count>([&](int k) { return load(x, k); });
  }
}

}  // namespace cb::detail
