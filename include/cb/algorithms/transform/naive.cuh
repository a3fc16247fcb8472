// One thread for each element. Neighbouring threads touch neighbouring elements, so the accesses of
// a warp coalesce into a few memory transactions.
#pragma once

#include <cb/algorithms/transform/algorithm.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// A launch has under 2^31 blocks, so a longer array takes several, each from its `first_block`.
template <class In, class Out>
static __global__ void __launch_bounds__(max_block_threads)
    transform_naive(flat<In> in, flat<Out> out, index_t first_block) {
  const index_t i = (first_block + blockIdx.x) * blockDim.x + threadIdx.x;
  if (i < out.size()) out.store(i, in[i]);  // the last block may reach past the end
}

}  // namespace detail

template <>
struct rung<algorithm::transform, tag::naive> {
  template <class In, class Out>
  static void run(const context& ctx, const In& in, const Out& out) {
    using namespace detail;
    const int threads = ctx.threads_or(256);
    detail::for_each_launch(ceil_div(out.size(), threads), [&](dims grid, dims first) {
      detail::enqueue(ctx, {"transform_naive"}, {grid, threads}, transform_naive, flat(in),
                      flat(out), first.x);
    });
  }
};

}  // namespace cb
