// How a functor is called, what it returns, and whether it commutes.
#pragma once

#include <cb/core/functor/number.cuh>
#include <cb/core/runtime/misuse.cuh>

#include <cuda/std/utility>

#include <type_traits>
#include <utility>

namespace cb::detail {

/// The host sees a `__device__` lambda as returning `int`, unless it says what it returns.
template <class F>
constexpr bool hides_its_result() {
#ifdef __CUDACC_EXTENDED_LAMBDA__
  return __nv_is_extended_device_lambda_closure_type(F) &&
         !__nv_is_extended_device_lambda_with_preserved_return_type(F);
#else
  return false;
#endif
}

template <class F>
struct known_result {
  static constexpr bool checked = detail::check_lambdas<F>();
  static_assert(!checked || !hides_its_result<F>(),
                "cb: this __device__ lambda needs a trailing return type: [] __device__(...) -> T");
  using type = F;
};

/// F itself, once it is clear that the host can ask what it returns.
template <class F>
using known_result_t = typename known_result<F>::type;

/// F isn't const here, since what the host has in place of a `__device__` lambda can't be called as
/// such. For the same reason, a functor that calls another must state its return type.
template <class F, class... Args>
using result_t = std::decay_t<decltype(cuda::std::declval<known_result_t<F>&>()(
    cuda::std::declval<const Args&>()...))>;

/// `f(args...)`. Threads may share `f`, so if its `operator()` isn't const, a copy is called.
template <class F, class... Args>
CB_HOST_DEVICE constexpr auto call_functor(const F& f, const Args&... args) {
  if constexpr (requires { f(args...); }) {
    return f(args...);
  } else {
    F copy = f;
    return copy(args...);
  }
}

/// Those two for a functor that the host never sees, such as a lambda that is written in a kernel.
template <class F, class... Args>
using kernel_result_t =
    std::decay_t<decltype(cuda::std::declval<F&>()(cuda::std::declval<const Args&>()...))>;

template <class F, class... Args>
__device__ auto call_in_kernel(const F& f, const Args&... args) {
  if constexpr (requires { f(args...); }) {
    return f(args...);
  } else {
    F copy = f;
    return copy(args...);
  }
}

/// `op(a, b)`, back in the operands' type.
template <class Op, class T>
CB_HOST_DEVICE T combined(const Op& op, const T& a, const T& b) {
  return detail::convert<T>(detail::call_functor(op, a, b));
}

/// Such as `cb::sum`, whose `operator()` takes a whole operand.
template <class F>
concept names_a_reduction = requires { typename F::is_named_reducer; };

template <class F, class... Args>
concept takes_elements =
    !names_a_reduction<F> && requires(F& f, const Args&... args) { f(args...); };

/// As the checks of `runtime/misuse.cuh`: whether F is a functor of such elements.
template <class F, class... Args>
constexpr bool check_functor() {
  constexpr bool fine = takes_elements<std::decay_t<F>, Args...>;
  constexpr bool is_reducer = names_a_reduction<F> || requires { &F::combine; };
  static_assert(fine || !is_reducer,
                "cb: this is a reducer, for cb::reduce or cb::scan: elementwise work takes a "
                "functor, such as cb::plus{} or cb::maximum{}");
  static_assert(fine || is_reducer,
                "cb: the functor can't be called with these elements: give it one parameter for "
                "each input, in order, by value or by const reference");
  return fine;
}

template <class Op>
concept says_it_commutes = requires { requires Op::commutes; };

/// Whether an operator or reducer may have its operands, of type T, swapped.
template <class Op, class T>
inline constexpr bool commutes = says_it_commutes<Op>;

}  // namespace cb::detail
