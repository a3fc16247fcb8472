// How one thread reduces the few elements that it holds: its items, as CUB calls them.
#pragma once

#include <cb/core/runtime/config.cuh>

#include <cuda/std/utility>

namespace cb::detail {

/// Combines `state(First)` to `state(count - 1)`, at most N of them, pairwise and in order. Unlike
/// a running total, a tree has independent steps, and rounding errors that grow with only the
/// logarithm of N.
template <int N, int First = 0, class Reducer, class Get>
CB_HOST_DEVICE auto pairwise(const Reducer& reducer, const Get& state, int count = First + N) {
  if constexpr (N == 1) {
    return state(First);
  } else {
    const auto left = detail::pairwise<N / 2, First>(reducer, state, count);
    if (count <= First + N / 2) return left;
    return decltype(left)(
        reducer.combine(left, detail::pairwise<N - N / 2, First + N / 2>(reducer, state, count)));
  }
}

template <class R, class T>
using lifted_t = std::decay_t<decltype(cuda::std::declval<const R&>().lift(
    cuda::std::declval<const T&>(), index_t{}))>;

template <class R, class T>
concept accumulates = requires(const R& r, lifted_t<R, T>& state, const T& x, index_t index) {
  r.accumulate(state, x, index);
};

/// Some of cb's reducers can skip most of `combine` if they see all the items, by `lift_items`.
template <class R, class T>
concept lifts_items = requires { requires R::template lifts_items<T>; };

/// Whether the reducer has a quicker way than to lift each element and combine the states.
template <class R, class T>
concept has_shortcut = lifts_items<R, T> || accumulates<R, T>;

/// Adds the next element to a state.
template <class Reducer, class State, class T>
CB_HOST_DEVICE State with_element(const Reducer& reducer, State state, const T& x, index_t index) {
  if constexpr (accumulates<Reducer, T>) {
    reducer.accumulate(state, x, index);
    return state;
  } else {
    return reducer.combine(state, reducer.lift(x, index));
  }
}

/// The state of `element(0)` to `element(N - 1)`, whose indices are `index(0)` and so on.
template <int N, class Reducer, class Get, class Index>
CB_HOST_DEVICE auto reduce_items(const Reducer& reducer, const Get& element, const Index& index) {
  using T = std::decay_t<decltype(element(0))>;
  if constexpr (lifts_items<Reducer, T> && N > 1) {
    return reducer.template lift_items<N>(element, index);
  } else if constexpr (accumulates<Reducer, T>) {
    auto state = reducer.lift(element(0), index(0));
    CB_UNROLL
    for (int e = 1; e < N; ++e) reducer.accumulate(state, element(e), index(e));
    return state;
  } else {
    return detail::pairwise<N>(reducer, [&](int e) { return reducer.lift(element(e), index(e)); });
  }
}

}  // namespace cb::detail
