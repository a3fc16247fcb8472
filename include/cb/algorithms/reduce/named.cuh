// The reducers that have names, for every algorithm that takes one.
#pragma once

#include <cb/core/functor/log_sum_exp.cuh>
#include <cb/core/functor/named_reducers.cuh>
#include <cb/core/functor/statistics.cuh>
#include <cb/core/operand/expression.cuh>
#include <cb/strategy.cuh>

namespace cb {
namespace detail {

/// Defined in `<cb/reduce.cuh>`, and named for the compiler's message if it isn't.
template <class Reducer>
struct calls_need_cb_reduce_cuh;

template <class... Args>
inline constexpr bool reduces_one_operand = false;
template <class X>
inline constexpr bool reduces_one_operand<X> = operand_like<X>;
template <class S, class X>
inline constexpr bool reduces_one_operand<S, X> = strategy_like<S> && operand_like<X>;

/// A reducer that is also a call: `cb::sum(x)` is `cb::reduce(x, cb::sum)`.
/// The calls are inlined so that, as with `CB_LOCAL`, no library can stand in for another's.
template <class Reducer>
struct named_reducer : Reducer {
  using is_named_reducer = void;
  const char* name;

  template <operand_like X>
  [[gnu::always_inline]] auto operator()(const strategy_like auto& via, X&& x) const {
    return calls_need_cb_reduce_cuh<named_reducer>::run(via, name, detail::as_input(x), *this);
  }
  template <operand_like X>
  [[gnu::always_inline]] auto operator()(X&& x) const {
    return (*this)(via::best, x);
  }

  template <class... Args>
  void operator()(const Args&... /*misuse*/) const
    requires(!reduces_one_operand<Args...>)
  {
    if constexpr (detail::check_habits<Args...>())
      static_assert(
          never<Args...>,
          "cb: a reducer takes one operand, as in cb::sum([via,] x): for one axis write "
          "cb::reduce_axis(x, axis, out, cb::sum), and for two values cb::maximum{}(a, b)");
  }
};

}  // namespace detail

/// The sum. 16-bit floats add up in `float`; integers and `bool` in 64 bits. Like each named
/// reducer, it can be handed to an algorithm, or be called as `sum([via,] x)`, which is
/// `reduce([via,] x, sum)`.
///
/// ```cpp
/// assert(cb::sum(y) == 3 * n);
/// ```
inline constexpr detail::named_reducer<detail::sum_reducer> sum{{}, "sum"};

/// The least element; NaN, if there is one.
/// \throws argument_error if there are no elements.
///
/// ```cpp
/// assert(cb::min(y) == 3);
/// ```
inline constexpr detail::named_reducer<detail::operator_reducer<minimum>> min{{}, "min"};

/// The greatest element; NaN, if there is one.
/// \throws argument_error if there are no elements.
///
/// ```cpp
/// assert(cb::max(y) == 3);
/// ```
inline constexpr detail::named_reducer<detail::operator_reducer<maximum>> max{{}, "max"};

/// The first NaN, or else the first of the least elements, as an `indexed`.
/// \throws argument_error if there are no elements.
///
/// ```cpp
/// assert(cb::argmin(y).index == 0);
/// ```
inline constexpr detail::named_reducer<detail::position_reducer<false>> argmin{{}, "argmin"};

/// The first NaN, or else the first of the greatest elements, as an `indexed`.
/// \throws argument_error if there are no elements.
///
/// ```cpp
/// z[5] = 2;
/// assert(cb::argmax(z) == cb::indexed<float>{2, 5});
/// ```
inline constexpr detail::named_reducer<detail::position_reducer<true>> argmax{{}, "argmax"};

/// The mean, which for integers is a `double`.
/// \throws argument_error if there are no elements.
///
/// ```cpp
/// assert(cb::mean(y) == 3);
/// ```
inline constexpr detail::named_reducer<detail::mean_reducer> mean{{}, "mean"};

/// The sum of squared distances from the mean, over n. It is real for complex elements.
/// \throws argument_error if there are no elements.
///
/// ```cpp
/// z[0] = 4;
/// assert(cb::variance(cb::view(z, 2)) == 4);
/// ```
inline constexpr detail::named_reducer<detail::variance_reducer<0>> variance{{}, "variance"};

/// As `variance`, but over n - 1.
/// \throws argument_error if there are no elements.
///
/// ```cpp
/// z[0] = 4;
/// assert(cb::sample_variance(cb::view(z, 2)) == 8);
/// ```
inline constexpr detail::named_reducer<detail::variance_reducer<1>> sample_variance{
    {}, "sample_variance"};

/// `log(sum(exp(x)))`, with no overflow on the way. Of no elements it is -inf.
///
/// ```cpp
/// assert(std::abs(cb::logsumexp(z) - std::log(n)) < 1e-5);
/// ```
inline constexpr detail::named_reducer<detail::log_sum_exp_reducer> logsumexp{{}, "logsumexp"};

/// Whether some element isn't zero. Of no elements it is false.
///
/// ```cpp
/// assert(!cb::any(z));
/// ```
inline constexpr detail::named_reducer<detail::truth_reducer<true>> any{{}, "any"};

/// Whether no element is zero. Of no elements it is true.
///
/// ```cpp
/// assert(cb::all(x));
/// ```
inline constexpr detail::named_reducer<detail::truth_reducer<false>> all{{}, "all"};

}  // namespace cb
