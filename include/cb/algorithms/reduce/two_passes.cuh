// Blocks can't wait for each other, so the textbook rungs launch twice: many blocks each reduce a
// stretch of the input, then one block reduces their results.
#pragma once

#include <cb/algorithms/common/reduction/slices.cuh>
#include <cb/algorithms/reduce/algorithm.cuh>
#include <cb/tile/block.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// What one launch reads, and where its blocks' results go.
template <class X, class Reducer, class Out>
struct pass {
  using state = typename small_state<state_t<Reducer, X>>::type;

  flat<X> x;
  Reducer reducer;
  reduction_destination<X, Reducer, Out> results;
  index_t stretch;  // elements for each block, a multiple of its size

  /// The first index of each of this block's tiles. A tile has an element for each thread.
  __device__ stepping tiles() const {
    const index_t first = blockIdx.x * stretch;
    return {first, lesser(first + stretch, x.size()), blockDim.x};
  }
  __device__ int elements_in(index_t tile) const {
    return static_cast<int>(lesser(x.size() - tile, blockDim.x));
  }

  __device__ state lift(index_t i) const { return reducer.lift(x[i], i); }

  /// For one thread of each block to call.
  __device__ void deliver(const state& total) const {
    results.deliver([&](const auto& to) { to.store(coords<1>{blockIdx.x}, total); });
  }
};

/// All of `x`, for one block.
template <class X, class Reducer, class Out>
pass<X, Reducer, Out> last_pass(const X& x, const Reducer& reducer, const Out& out, int threads) {
  return {flat(x), reducer, {{reducer, out}, {}, true}, round_up(x.size(), threads)};
}

/// `start(blocks, pass)` enqueues the rung's kernel.
template <class X, class Reducer, class Out, class Start>
void reduce_in_two_passes(const context& ctx, const X& x, const Reducer& reducer, const Out& out,
                          int threads, Start start) {
  using state = state_t<Reducer, X>;
  const index_t stretch =
      round_up(ceil_div(x.size(), lesser(blocks_to_fill(x.size(), threads), 4096)), threads);
  const index_t blocks = ceil_div(x.size(), stretch);
  const scratch<state> partials(ctx, blocks > 1 ? blocks : 0);
  const auto states = detail::row_major(partials.data(), coords<1>{blocks});
  start(blocks,
        pass<X, Reducer, Out>{flat(x), reducer, {{reducer, out}, states, blocks == 1}, stretch});
  if (blocks == 1) return;

  start(1, detail::last_pass(states, resumed<Reducer>{reducer}, out, threads));
}

/// The usual block size, less where a state for each thread would overflow shared memory.
template <class State>
inline constexpr int threads_for_tree =
    lesser(256, items_within(default_shared_limit, sizeof(State)));

}  // namespace detail
}  // namespace cb
