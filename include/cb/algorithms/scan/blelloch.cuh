// `hillis_steele` does n log n work. This does 2n, in twice the steps. The up-sweep is a
// reduction's tree, which keeps each subtree's total. The down-sweep hands those to the elements
// that still lack them. In this form, which is also Brent and Kung's, it needs no identity.
#pragma once

#include <cb/algorithms/scan/three_passes.cuh>

namespace CB_LOCAL cb {
namespace detail {

template <class Pass>
static __global__ void CB_MAX_REGISTERS(64) scan_blelloch(Pass p) {
  using state = typename Pass::state;
  auto* const sums = dynamic_shared<state>();
  const int t = thread_x(), count = p.count();
  if (t < count) sums[t] = p.lift(t);
  __syncthreads();

  const auto take_in = [&](int at, int distance) {
    if (at < count) sums[at] = p.reducer.combine(sums[at - distance], sums[at]);
    __syncthreads();
  };
  int distance = 1;
  for (; 2 * distance <= count; distance *= 2) take_in((2 * t + 2) * distance - 1, distance);  // up
  for (distance /= 2; distance >= 1; distance /= 2)
    take_in((2 * t + 3) * distance - 1, distance);  // down
  p.deliver(sums);
}

}  // namespace detail

template <>
struct rung<algorithm::scan, tag::blelloch> {
  template <class X, class Reducer, class Results>
  static void run(const context& ctx, const X& x, const Reducer& reducer, const Results& results) {
    detail::scan_in_three_passes(ctx, x, reducer, results, [&](const config& shape, const auto& p) {
      detail::enqueue(ctx, {"scan_blelloch"}, shape, detail::scan_blelloch, p);
    });
  }
};

}  // namespace cb
