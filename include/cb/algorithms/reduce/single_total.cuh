// The atomic rungs keep one total in memory. These kernels, of one thread, run before and after
// them.
#pragma once

#include <cb/algorithms/reduce/algorithm.cuh>

namespace CB_LOCAL cb {
namespace detail {

// With no identity to start from, the total starts as the first element.
template <class X, class Reducer, class State>
static __global__ void start_total(flat<X> x, Reducer reducer, State* total) {
  *total = reducer.lift(x[0], 0);
}

template <class Reducer, class State, class Out>
static __global__ void finish_total(Reducer reducer, State* total, Out out) {
  detail::store_result(out, coords<1>{0}, reducer, *total);
}

}  // namespace detail
}  // namespace cb
