// The part of the tree that one thread climbs alone.
#pragma once

#include <cb/core/operand/state.cuh>
#include <cb/tile/thread.cuh>

namespace cb::detail {

/// Reduces an array whose first element has index `first`.
template <class Reducer, class T, int N>
CB_HOST_DEVICE reducer_state_t<Reducer, T> reduce_array(const Reducer& reducer,
                                                        const register_array<T, N>& values,
                                                        index_t first) {
  if constexpr (plain_sum<Reducer> && std::integral<T> && sizeof(T) <= 2) {
    // So few can't overflow 32 bits, and 64-bit additions cost double.
    return static_cast<widened_t<T>>(
        detail::pairwise<N>(reducer, [&](int i) { return int{values[i]}; }));
  } else {
    return detail::reduce_items<N>(
        reducer, [&](int i) -> const T& { return values[i]; }, [&](int i) { return first + i; });
  }
}

template <class Reducer, class T>
concept finds_position =
    std::is_arithmetic_v<single_t<T>> && requires { typename Reducer::extreme_type; };

/// Reduces some arrays, whose first elements have indices `step` apart.
template <class Reducer, class T, int N, int Count>
CB_HOST_DEVICE reducer_state_t<Reducer, T> reduce_arrays(
    const Reducer& reducer, const register_array<register_array<T, N>, Count>& arrays,
    index_t first, int step) {
  if constexpr (finds_position<Reducer, T>) {
    // Finding the extreme first, and then its place, spares carrying 64-bit indices through the
    // tree.
    const auto value = [&](int e) { return detail::convert<single_t<T>>(arrays[e / N][e % N]); };
    const auto best =
        detail::pairwise<N * Count>(operator_reducer<typename Reducer::extreme_type>{}, value);
    int place = 0;
    const auto find = [&](auto matches) {
      CB_UNROLL
      for (int e = N * Count - 1; e >= 0; --e) place = matches(value(e)) ? e : place;
    };
    find([&](auto x) { return x == best; });
    if (detail::is_nan(best)) find([](auto x) { return detail::is_nan(x); });
    return {detail::convert<T>(best), first + (place / N * step + place % N)};
  } else if constexpr (has_shortcut<Reducer, T>) {
    return detail::reduce_items<N * Count>(
        reducer, [&](int e) -> const T& { return arrays[e / N][e % N]; },
        [&](int e) { return first + (e / N * step + e % N); });
  } else {
    return detail::pairwise<Count>(
        reducer, [&](int k) { return detail::reduce_array(reducer, arrays[k], first + k * step); });
  }
}

/// Calls `add(first, count)` on batches that cover [0, length): whole ones, then ever smaller ones.
/// `count` is a constant, and a batch of a known size is much cheaper than single elements for
/// argmax or a variance.
template <int Batch, class Add>
CB_HOST_DEVICE void in_batches(int length, const Add& add, int done = 0) {
  CB_UNROLL_BY(1)
  for (; done + Batch <= length; done += Batch) add(done, std::integral_constant<int, Batch>{});
  if constexpr (Batch > 1) detail::in_batches<Batch / 2>(length, add, done);
}

/// Reduces `element(0)` to `element(Count - 1)`, whose indices are `step` apart from `first`.
template <int Count, class Reducer, class Get>
CB_HOST_DEVICE auto reduce_batch(const Reducer& reducer, index_t first, int step,
                                 const Get& element) {
  using T = std::decay_t<decltype(element(0))>;
  const auto values = detail::make_array<register_array<T, 1>, Count>(
      [&](int k) { return detail::make_array<T, 1>([&](int /*only*/) { return element(k); }); });
  return detail::reduce_arrays(reducer, values, first, step);
}

/// The subtree of `Items` elements from `first`, or of as many as there are.
template <int Items, class X, class Reducer>
CB_HOST_DEVICE state_t<Reducer, X> thread_subtree(const X& x, const Reducer& reducer,
                                                  index_t first) {
  if (first + Items <= x.size())
    return detail::reduce_items<Items>(
        reducer, [&](int k) -> typename X::value_type { return x[first + k]; },
        [&](int k) { return first + k; });
  return detail::pairwise<Items>(
      reducer, [&](int k) { return reducer.lift(x[first + k], first + k); },
      static_cast<int>(x.size() - first));
}

}  // namespace cb::detail
