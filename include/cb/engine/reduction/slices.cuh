// A few long lines would leave most of the device idle, so their axis is cut into slices. Each
// slice's total goes to scratch, and a second launch reduces those.
#pragma once

#include <cb/engine/reduction/state.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// Where a kernel's totals go: to the output, or, if the axis is cut into slices, to scratch.
template <class State, class Out>
struct axis_results {
  Out out;
  tensor_view<State, Out::rank> partials;  // null if there is one slice

  template <class Reducer>
  __device__ void deliver(const coords<Out::rank>& at, const Reducer& reducer,
                          const State& total) const {
    if (partials.data() == nullptr) {
      detail::store_result(out, at, reducer, total);
    } else {
      partials[at] = total;
    }
  }

  /// Neighbours along the last axis, which must be `packable` where they go.
  template <class Reducer, int N>
  __device__ void deliver(const coords<Out::rank>& at, const Reducer& reducer,
                          const pack<State, N>& totals) const {
    if (partials.data() == nullptr) {
      out.store(at, detail::make_pack<value_t<Out>, N>([&](int i) {
                  return detail::convert<value_t<Out>>(reducer.finish(totals[i]));
                }));
    } else {
      partials.store(at, totals);
    }
  }
};

/// The most slices that an axis may be cut into, for scratch to stay small beside the input.
template <class State, class X>
index_t affordable_slices(const X& x, index_t outputs) {
  const index_t budget = x.size() / 256 * index_t{sizeof(value_t<X>)} + (index_t{6} << 20);
  return greater(budget / index_t{sizeof(State)} / outputs, 1);
}

}  // namespace detail
}  // namespace cb
