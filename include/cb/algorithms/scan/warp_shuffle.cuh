// Within a warp, `hillis_steele`'s steps need neither shared memory nor barriers: a lane reads the
// register of the lane that far before it. Each warp then takes in the totals of the warps before
// it.
#pragma once

#include <cb/algorithms/scan/three_passes.cuh>
#include <cb/tile/warp.cuh>

namespace CB_LOCAL cb {
namespace detail {

template <class Pass>
static __global__ void CB_MAX_REGISTERS(64) scan_warp_shuffle(Pass p) {
  using state = typename Pass::state;
  auto* const sums = dynamic_shared<state>();
  const int t = thread_x(), count = p.count();
  const unsigned lanes = first_lanes(lanes_in_warp());

  // Threads beyond `count` hold a copy, which is never combined.
  state value = p.lift(lesser(t, count - 1));
  CB_UNROLL
  for (int distance = 1; distance < warp_size; distance *= 2) {
    const state left = detail::by_words(value, [=](unsigned word) {
      return __shfl_up_sync(lanes, word, static_cast<unsigned>(distance));
    });
    if (lane() >= distance && t < count) value = p.reducer.combine(left, value);
  }
  sums[t] = value;
  __syncthreads();

  for (int last = t - lane() - 1; last >= 0 && t < count; last -= warp_size)
    value = p.reducer.combine(sums[last], value);
  __syncthreads();  // all have read the warps' totals
  sums[t] = value;
  __syncthreads();
  p.deliver(sums);
}

}  // namespace detail

template <>
struct rung<algorithm::scan, tag::warp_shuffle> {
  template <class X, class Reducer, class Results>
  static void run(const context& ctx, const X& x, const Reducer& reducer, const Results& results) {
    detail::scan_in_three_passes(ctx, x, reducer, results, [&](const config& shape, const auto& p) {
      detail::enqueue(ctx, {"scan_warp_shuffle"}, shape, detail::scan_warp_shuffle, p);
    });
  }
};

}  // namespace cb
