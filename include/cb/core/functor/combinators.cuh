// Functors made of functors.
#pragma once

#include <cb/core/functor/result.cuh>

namespace cb {
namespace detail {

template <class First, class Then>
struct piped {
  known_result_t<First> first;
  known_result_t<Then> then;

  template <class... Args>
  CB_HOST_DEVICE result_t<Then, result_t<First, Args...>> operator()(const Args&... args) const {
    return detail::call_functor(then, detail::call_functor(first, args...));
  }
};

template <class F, class Value>
struct bound_front {
  known_result_t<F> f;
  Value value;

  template <class... Args>
  CB_HOST_DEVICE result_t<F, Value, Args...> operator()(const Args&... args) const {
    return detail::call_functor(f, value, args...);
  }
};

template <class F, class Value>
struct bound_back {
  known_result_t<F> f;
  Value value;

  template <class... Args>
  CB_HOST_DEVICE result_t<F, Args..., Value> operator()(const Args&... args) const {
    return detail::call_functor(f, args..., value);
  }
};

template <class Op>
struct commuting {
  static constexpr bool commutes = true;
  known_result_t<Op> op;

  template <class A, class B>
  CB_HOST_DEVICE result_t<Op, A, B> operator()(const A& a, const B& b) const {
    return detail::call_functor(op, a, b);
  }
};

}  // namespace detail

/// `pipe(f, g, h)(x...)` is `h(g(f(x...)))`.
///
/// ```cpp
/// assert(cb::pipe(cb::minus{}, cb::square{})(1, 4) == 9);
/// ```
template <class F, class... Rest>
constexpr auto pipe(F f, Rest... rest) {
  if constexpr (sizeof...(Rest) == 0) {
    return f;
  } else {
    return detail::piped<F, decltype(cb::pipe(rest...))>{f, cb::pipe(rest...)};
  }
}

/// `bind_front(f, a, b)(x...)` is `f(a, b, x...)`.
///
/// ```cpp
/// assert(cb::bind_front(cb::minus{}, 10)(3) == 7);
/// ```
template <class F, class Value, class... Rest>
constexpr auto bind_front(F f, Value value, Rest... rest) {
  const detail::bound_front<F, Value> one{f, value};
  if constexpr (sizeof...(Rest) == 0) {
    return one;
  } else {
    return cb::bind_front(one, rest...);
  }
}

/// `bind_back(f, a, b)(x...)` is `f(x..., a, b)`.
///
/// ```cpp
/// assert(cb::bind_back(cb::minus{}, 10)(3) == -7);
/// ```
template <class F, class Value, class... Rest>
constexpr auto bind_back(F f, Value value, Rest... rest) {
  if constexpr (sizeof...(Rest) == 0) {
    return detail::bound_back<F, Value>{f, value};
  } else {
    return cb::bind_back(cb::bind_back(f, rest...), value);
  }
}

/// Promises that `op(a, b)` is `op(b, a)`, which frees a reduction to take elements in any order.
///
/// ```cpp
/// const auto larger = [] __device__(float p, float q) -> float { return p < q ? q : p; };
/// assert(cb::reduce(cb::via::atomic, y, 0.0F, cb::commutative(larger)) == 3);
/// ```
template <class Op>
constexpr detail::commuting<Op> commutative(Op op) {
  return {op};
}

}  // namespace cb
