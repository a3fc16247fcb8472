// What the textbook scans share. Each knows only how one block scans one tile. For a long array,
// the blocks first leave their tiles' totals, those are scanned in the same way, and the blocks
// then scan their tiles again, each starting from the total of all before it.
#pragma once

#include <cb/algorithms/scan/algorithm.cuh>
#include <cb/tile/thread.cuh>

namespace CB_LOCAL cb {
namespace detail {

template <class X, class Reducer, class Results>
struct scan_pass {
  using state = state_t<Reducer, X>;

  flat<X> x;
  Reducer reducer;
  Results results;
  state* totals;  // of each tile, or in the last pass of all tiles up to it
  bool is_last;

  /// A tile has an element for each thread, unless it is the last.
  __device__ int count() const {
    return static_cast<int>(lesser<index_t>(x.size() - first(), blockDim.x));
  }
  __device__ state lift(int t) const { return reducer.lift(x[first() + t], first() + t); }

  /// Takes the tile's inclusive scan, from every thread.
  __device__ void deliver(const state* sums) const {
    const int t = thread_x(), last = Results::exclusive ? t - 1 : t;
    if (is_last && t < count()) {
      running<state> total;
      if (blockIdx.x > 0) total.add(reducer, totals[blockIdx.x - 1]);
      if (last >= 0) total.add(reducer, sums[last]);
      results.store(first() + t, total);
    }
    if (!is_last && t == 0) totals[blockIdx.x] = sums[count() - 1];
  }

 private:
  __device__ static index_t first() { return index_t{blockIdx.x} * blockDim.x; }
};

/// Goes on from states, and leaves them unfinished.
template <class Reducer>
struct of_states : resumed<Reducer> {
  template <class State>
  CB_HOST_DEVICE static State finish(const State& state) {
    return state;
  }
};

/// `start(config, pass)` enqueues the kernel, with a state for each thread in shared memory.
template <class X, class Reducer, class Results, class Inner, class Start>
void scan_levels(const context& ctx, const X& x, const Reducer& reducer, const Results& results,
                 const Inner& inner, const Start& start) {
  using state = state_t<Reducer, X>;
  // Tiles of one element would leave as many totals.
  const int threads = greater(
      ctx.threads_or(lesser(256, items_within(default_shared_limit / 4, sizeof(state)))), 2);
  const index_t tiles = ceil_div(x.size(), threads);
  const config shape{tiles, threads, threads * sizeof(state)};
  const scratch<state> totals(ctx, tiles > 1 ? tiles : 0);
  scan_pass<X, Reducer, Results> pass{flat(x), reducer, results, totals.data(), false};
  if (tiles > 1) {
    start(shape, pass);
    const auto all = detail::row_major(totals.data(), coords<1>{tiles});
    detail::scan_levels(ctx, all, inner,
                        scan_results<Inner, tensor_view<state, 1>, false>{inner, flat(all)}, inner,
                        start);
  }
  pass.is_last = true;
  start(shape, pass);
}

template <class X, class Reducer, class Results, class Start>
void scan_in_three_passes(const context& ctx, const X& x, const Reducer& reducer,
                          const Results& results, const Start& start) {
  detail::scan_levels(ctx, x, reducer, results, of_states<Reducer>{{reducer}}, start);
}

}  // namespace detail
}  // namespace cb
