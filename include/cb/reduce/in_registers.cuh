// The part of the tree that one thread climbs alone.
#pragma once

#include <cb/reduce/algorithm.cuh>

namespace cb::detail {

/// Combines `state(First)` to `state(count - 1)`, at most N of them, pairwise and in order. Unlike a running
/// total, a tree has independent steps, and rounding errors that grow with only the logarithm of N.
template <int N, int First = 0, class Reducer, class Get>
CB_HOST_DEVICE auto pairwise(const Reducer& reducer, const Get& state, int count = First + N) {
  if constexpr (N == 1) {
    return state(First);
  } else {
    const auto left = pairwise<N / 2, First>(reducer, state, count);
    if (count <= First + N / 2) return left;
    return decltype(left)(reducer.combine(left, pairwise<N / 2, First + N / 2>(reducer, state, count)));
  }
}

/// Reduces the first `count` elements of a pack, the first of which has index `first`.
template <class Reducer, class T, int N>
CB_HOST_DEVICE reducer_state_t<Reducer, T> reduce_pack(const Reducer& reducer, const pack<T, N>& values, index_t first, int count = N) {
  if constexpr (plain_sum<Reducer> && std::integral<T> && sizeof(T) <= 2) {
    // So few can't overflow 32 bits, and 64-bit additions cost double.
    return static_cast<widened_t<T>>(pairwise<N>(reducer, [&](int i) { return int{values[i]}; }, count));
  } else {
    return pairwise<N>(reducer, [&](int i) { return reducer.lift(values[i], first + i); }, count);
  }
}

}  // namespace cb::detail
