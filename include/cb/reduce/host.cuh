// `best` with no GPU: host threads climb the tree of `reproducible.cuh`, so the result is the same
// however many there are.
#pragma once

#include <cb/reduce/reproducible.cuh>
#include <cb/runtime/parallel.cuh>

#include <vector>

namespace CB_LOCAL cb {
namespace detail {

/// The subtree of `size` elements from `first`, a power of two that is `Leaf` at least, cut off at
/// `end`.
template <int Leaf, class Reducer, class Subtree>
auto climb(const Reducer& reducer, const Subtree& leaf, index_t first, index_t size, index_t end)
    -> decltype(leaf(first)) {
  if (size <= Leaf) return leaf(first);
  const auto left = climb<Leaf>(reducer, leaf, first, size / 2, end);
  if (first + size / 2 >= end) return left;
  return reducer.combine(left, climb<Leaf>(reducer, leaf, first + size / 2, size / 2, end));
}

/// On one thread.
template <class X, class Reducer>
state_t<Reducer, X> reduce_stretch(const X& x, const Reducer& reducer, index_t first,
                                   index_t size) {
  constexpr int items = sizeof(state_t<Reducer, X>) <= 16 ? 32 : 2;
  const auto leaf = [&](index_t start) {
    return thread_subtree<1, items>(x, reducer, start, false);
  };
  return climb<items>(reducer, leaf, first, size, x.size());
}

template <class X, class Reducer>
state_t<Reducer, X> reduce_on_host(const X& x, const Reducer& reducer) {
  const index_t chunk = greater(power_of_two_above(x.size()) / 1024, 1 << 15),
                chunks = ceil_div(x.size(), chunk);
  std::vector<running<state_t<Reducer, X>>> partials(static_cast<std::size_t>(chunks));
  auto* const partial = partials.data();
  parallel_for(chunks, [&](index_t c) {
    partial[c].add(reducer, reduce_stretch(x, reducer, c * chunk, chunk));
  });
  return climb<1>(
      reducer, [&](index_t c) { return partial[c].total(); }, 0, power_of_two_above(chunks),
      chunks);
}

}  // namespace detail

template <>
struct rung<algorithm::reduce, detail::best_on_cpu> {
  template <class X, class Reducer, class Out>
  static void run(const context& /*ctx*/, const X& x, const Reducer& reducer, const Out& out) {
    detail::store_result(out, coords<1>{0}, reducer,
                         detail::reduce_on_host(detail::flat(x), reducer));
  }
};

}  // namespace cb
