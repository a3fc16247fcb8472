// The forms in which Thrust and CUB take cb's reducers. A sum of an array goes to them as a bare
// pointer, as anyone would write it. Other reducers go as iterators over totals that may be empty.
#pragma once

#include <cb/core/operand/state.cuh>
#include <cb/core/operand/writer.cuh>

#include <cuda/std/functional>

namespace CB_LOCAL cb {
namespace detail {

/// Element i of x as a total of one element. Its index counts from the start of each `period`.
template <class X, class Reducer>
struct lifted {
  using value_type = running<state_t<Reducer, X>>;
  flat<X> x;
  Reducer reducer;
  divisor<index_t> period;

  CB_HOST_DEVICE value_type operator[](index_t i) const {
    value_type one;
    one.add(reducer, reducer.lift(x[i], period.split(i).remainder));
    return one;
  }
};

template <class Reducer>
struct finisher {
  Reducer reducer;

  template <class State>
  CB_HOST_DEVICE auto operator()(const running<State>& sum) const {
    return reducer.finish(sum.total());
  }
};

/// Calls `f(first, op, identity, finish)` with an iterator over x and a way to reduce it.
template <class X, class Reducer, class F>
void as_vendor_reduction(const X& x, const Reducer& reducer, index_t period, F f) {
  using state = state_t<Reducer, X>;
  if constexpr (plain_sum<Reducer> && is_view<X> && std::is_arithmetic_v<value_t<X>>) {
    if (detail::is_plain_array(x))
      return f(x.data(), cuda::std::plus<state>{}, state{}, identity{});
  }
  f(index_iterator<lifted<X, Reducer>>({flat(x), reducer, divisor<index_t>(period)}, 0),
    running_combiner<Reducer>{reducer}, running<state>{}, finisher<Reducer>{reducer});
}

}  // namespace detail
}  // namespace cb
