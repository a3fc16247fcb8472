// A reduction with no GPU. Host threads climb the tree of `reduce/reproducible.cuh`, so the result
// is the same however many there are. The common reducers take whole runs at a time.
#pragma once

#include <cb/core/runtime/scratch.cuh>
#include <cb/cpu/reduce_vectors.cuh>
#include <cb/cpu/threads.cuh>
#include <cb/tile/thread_reduce.cuh>

#include <memory>

namespace CB_LOCAL cb {
namespace detail {

/// The subtree of `size` elements from `first`, a power of two that is `Leaf` at least, cut off at
/// `end`.
template <int Leaf, class Reducer, class Subtree>
auto climb(const Reducer& reducer, const Subtree& leaf, index_t first, index_t size, index_t end)
    -> decltype(leaf(first)) {
  if (size <= Leaf) return leaf(first);
  auto left = detail::climb<Leaf>(reducer, leaf, first, size / 2, end);
  if (first + size / 2 >= end) return left;
  return reducer.combine(left, detail::climb<Leaf>(reducer, leaf, first + size / 2, size / 2, end));
}

/// On one thread.
template <class X, class Reducer>
state_t<Reducer, X> reduce_stretch(const X& x, const Reducer& reducer, index_t first,
                                   index_t size) {
  if constexpr (reduces_by_vectors<Reducer, value_t<X>>) {
    value_t<X> buffer[host_run];
    const auto run = [&](index_t start) {
      return detail::read_run(
          x, start, static_cast<int>(lesser<index_t>(x.size() - start, host_run)), buffer);
    };
    const auto leaf = [&](index_t start) {
      return detail::reduce_by_vectors<Reducer>(run(start), start);
    };
    auto total = size <= host_run ? leaf(first)
                                  : detail::climb<host_run>(reducer, leaf, first, size, x.size());
    if constexpr (finds_position<Reducer, value_t<X>>) {
      // Only the run that won is searched.
      const auto winner = run(total.index);
      const int place = detail::place_in_run(winner.values, winner.count, total.value);
      total = {winner.values[place], total.index + place};
    }
    return total;
  } else {
    constexpr int items = sizeof(state_t<Reducer, X>) <= 16 ? 32 : 2;
    const auto leaf = [&](index_t start) {
      return detail::thread_subtree<items>(x, reducer, start);
    };
    return detail::climb<items>(reducer, leaf, first, size, x.size());
  }
}

template <class X, class Reducer>
state_t<Reducer, X> reduce_on_host(const context& ctx, const X& x, const Reducer& reducer) {
  using state = state_t<Reducer, X>;
  const index_t size = power_of_two_above(x.size()), chunk = greater(size / 1024, 1 << 15),
                chunks = ceil_div(x.size(), chunk);
  register_array<state, 1> total;
  const auto in_parallel = [&] {
    const scratch<state> partials(ctx, chunks);
    state* const partial = partials.data();
    detail::parallel_for(chunks, [&](index_t c) {
      std::construct_at(partial + c, detail::reduce_stretch(x, reducer, c * chunk, chunk));
    });
    total.set(0, detail::climb<1>(
                     reducer, [&](index_t c) { return partial[c]; }, 0, power_of_two_above(chunks),
                     chunks));
  };
  if (chunks > 1 && detail::had_scratch(in_parallel)) return total[0];
  return detail::reduce_stretch(x, reducer, 0, size);
}

}  // namespace detail
}  // namespace cb
