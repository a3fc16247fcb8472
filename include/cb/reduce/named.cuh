// The reducers that have names, for every algorithm that takes one.
#pragma once

#include <cb/functor/log_sum_exp.cuh>
#include <cb/functor/named_reducers.cuh>
#include <cb/functor/statistics.cuh>
#include <cb/operand/expression.cuh>
#include <cb/strategy.cuh>

namespace cb {
namespace detail {

/// Defined in `<cb/reduce.cuh>`, and named for the compiler's message if it isn't.
template <class Reducer>
struct calls_need_cb_reduce_cuh;

/// A reducer that is also a call: `cb::sum(x)` is `cb::reduce(x, cb::sum)`.
/// The calls are inlined so that, as with `CB_LOCAL`, no library can stand in for another's.
template <class Reducer>
struct named_reducer : Reducer {
  const char* name;

  template <operand_like X>
  [[gnu::always_inline]] auto operator()(const strategy_like auto& via, X&& x) const {
    return calls_need_cb_reduce_cuh<named_reducer>::run(via, name, detail::as_input(x), *this);
  }
  template <operand_like X>
  [[gnu::always_inline]] auto operator()(X&& x) const {
    return (*this)(via::best, x);
  }
};

}  // namespace detail

/// 16-bit floats add up in `float`; integers and `bool` in 64 bits.
inline constexpr detail::named_reducer<detail::sum_reducer> sum{{}, "sum"};

/// NaN, if there is one.
inline constexpr detail::named_reducer<detail::operator_reducer<minimum>> min{{}, "min"};
inline constexpr detail::named_reducer<detail::operator_reducer<maximum>> max{{}, "max"};

/// The `indexed` first NaN, or else the first extreme.
inline constexpr detail::named_reducer<detail::position_reducer<false>> argmin{{}, "argmin"};
inline constexpr detail::named_reducer<detail::position_reducer<true>> argmax{{}, "argmax"};

/// Of integers, these are `double`. `variance` divides by n, and `sample_variance` by n - 1; both
/// are real for complex elements.
inline constexpr detail::named_reducer<detail::mean_reducer> mean{{}, "mean"};
inline constexpr detail::named_reducer<detail::variance_reducer<0>> variance{{}, "variance"};
inline constexpr detail::named_reducer<detail::variance_reducer<1>> sample_variance{
    {}, "sample_variance"};

/// `log(sum(exp(x)))`, with no overflow on the way.
inline constexpr detail::named_reducer<detail::log_sum_exp_reducer> logsumexp{{}, "logsumexp"};

/// An element is true if it isn't zero.
inline constexpr detail::named_reducer<detail::truth_reducer<true>> any{{}, "any"};
inline constexpr detail::named_reducer<detail::truth_reducer<false>> all{{}, "all"};

}  // namespace cb
