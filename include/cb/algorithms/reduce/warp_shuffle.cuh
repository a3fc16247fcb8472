// `shared_tree` goes through shared memory, and a barrier, at every level. But the lanes of a warp
// can read each other's registers, so five levels need neither. Only one value for each warp then
// goes through memory, and the first warp shuffles those.
#pragma once

#include <cb/algorithms/reduce/two_passes.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// Leaves in lane 0 the reduction of the first `count` lanes' values. Each step doubles the run of
/// lanes that a value stands for.
template <class State, class Reducer>
__device__ State shuffle_tree(State value, Reducer reducer, int count, unsigned lanes) {
  const int me = lane();
  CB_UNROLL
  for (int distance = 1; distance < warp_size; distance *= 2) {
    const State right = detail::by_words(value, [=](unsigned word) {
      return __shfl_down_sync(lanes, word, static_cast<unsigned>(distance));
    });
    if (me + distance < count) value = reducer.combine(value, right);
  }
  return value;
}

template <class Pass>
static __global__ void CB_MAX_REGISTERS(64) reduce_warp_shuffle(Pass p) {
  using state = typename Pass::state;
  __shared__ shared_array<state, warp_size> of_warp;
  const int t = thread_x();
  running<state> block;

  for (const index_t tile : p.tiles()) {
    const int count = p.elements_in(tile);
    // Threads beyond `count` hold a copy, which is never combined.
    state value = p.lift(tile + lesser(t, count - 1));
    const int warp = thread_in_block() / warp_size, warps = ceil_div(count, warp_size);
    const unsigned lanes = first_lanes(lanes_in_warp());

    value =
        detail::shuffle_tree(value, p.reducer, lesser(count - warp * warp_size, warp_size), lanes);
    if (lane() == 0) of_warp[warp] = value;
    __syncthreads();
    if (warp == 0)
      value = detail::shuffle_tree(of_warp[lane() < warps ? lane() : 0], p.reducer, warps, lanes);
    __syncthreads();  // before the next tile writes `of_warp`
    if (t == 0) block.add(p.reducer, value);
  }
  if (t == 0) p.deliver(block.total());
}

}  // namespace detail

template <>
struct rung<algorithm::reduce, tag::warp_shuffle> {
  template <class X, class Reducer, class Out>
  static void run(const context& ctx, const X& x, const Reducer& reducer, const Out& out) {
    using namespace detail;
    const int threads = ctx.threads_or(256);
    detail::reduce_in_two_passes(ctx, x, reducer, out, threads, [&](index_t blocks, const auto& p) {
      detail::enqueue(ctx, {"reduce_warp_shuffle"}, {blocks, threads}, reduce_warp_shuffle, p);
    });
  }
};

}  // namespace cb
