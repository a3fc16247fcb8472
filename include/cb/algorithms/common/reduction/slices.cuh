// Where a reduction's totals go when its axis may be cut into slices, and how many it can afford.
#pragma once

#include <cb/algorithms/common/reduction/destination.cuh>
#include <cb/core/operand/state.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// An output that takes a reducer's states, and finishes them.
template <class Reducer, class Out>
struct reduction_output {
  Reducer reducer;
  Out out;

  template <class State>
  __device__ void store(const coords<Out::rank>& at, const State& total) const {
    detail::store_result(out, at, reducer, total);
  }

  /// Neighbours along the last axis, which must be `vectorizable`.
  template <class State, int N>
  __device__ void store(const coords<Out::rank>& at, const register_array<State, N>& totals) const {
    out.store(at, detail::make_array<value_t<Out>, N>([&](int i) {
                return detail::convert<value_t<Out>>(reducer.finish(totals[i]));
              }));
  }
};

template <class X, class Reducer, class Out>
using reduction_destination =
    destination<reduction_output<Reducer, Out>, tensor_view<state_t<Reducer, X>, Out::rank>>;

/// The most slices that an axis may be cut into, for scratch to stay small beside the input.
template <class State, class X>
index_t affordable_slices(const X& x, index_t outputs) {
  const index_t budget = x.size() / 256 * index_t{sizeof(value_t<X>)} + (index_t{6} << 20);
  return greater(budget / index_t{sizeof(State)} / outputs, 1);
}

}  // namespace detail
}  // namespace cb
