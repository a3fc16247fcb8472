// A running total looks serial, but isn't. Each element takes in the one that is 1 before it, then
// 2, then 4: after log n steps it stands for all before it. That is n log n combinations where a
// loop has n.
#pragma once

#include <cb/algorithms/scan/three_passes.cuh>

namespace CB_LOCAL cb {
namespace detail {

template <class Pass>
static __global__ void CB_MAX_REGISTERS(64) scan_hillis_steele(Pass p) {
  using state = typename Pass::state;
  auto* const sums = dynamic_shared<state>();
  const int t = thread_x(), count = p.count();
  if (t < count) sums[t] = p.lift(t);
  __syncthreads();

  for (int distance = 1; distance < count; distance *= 2) {
    const bool works = t >= distance && t < count;
    const state left = sums[works ? t - distance : 0];
    __syncthreads();  // all have read the old sums, before any is overwritten
    if (works) sums[t] = p.reducer.combine(left, sums[t]);
    __syncthreads();
  }
  p.deliver(sums);
}

}  // namespace detail

template <>
struct rung<algorithm::scan, tag::hillis_steele> {
  template <class X, class Reducer, class Results>
  static void run(const context& ctx, const X& x, const Reducer& reducer, const Results& results) {
    detail::scan_in_three_passes(ctx, x, reducer, results, [&](const config& shape, const auto& p) {
      detail::enqueue(ctx, {"scan_hillis_steele"}, shape, detail::scan_hillis_steele, p);
    });
  }
};

}  // namespace cb
