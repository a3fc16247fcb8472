// `naive` starts a thread for each element, which then ends after one load and one store. Here the
// grid is sized for the device instead of the data, and each thread loops. Its stride is the whole
// grid, which keeps neighbouring threads on neighbouring elements.
#pragma once

#include <cb/algorithms/transform/algorithm.cuh>

namespace CB_LOCAL cb {
namespace detail {

template <class In, class Out>
static __global__ void __launch_bounds__(max_block_threads)
    transform_grid_stride(flat<In> in, flat<Out> out) {
  const index_t first = index_t{blockIdx.x} * blockDim.x + threadIdx.x;
  const index_t stride = index_t{gridDim.x} * blockDim.x;
  for (index_t i = first; i < out.size(); i += stride) out.store(i, in[i]);
}

}  // namespace detail

template <>
struct rung<algorithm::transform, tag::grid_stride> {
  template <class In, class Out>
  static void run(const context& ctx, const In& in, const Out& out) {
    using namespace detail;
    const int threads = ctx.threads_or(256);
    detail::enqueue(ctx, {"transform_grid_stride"}, {blocks_to_fill(out.size(), threads), threads},
                    transform_grid_stride, flat(in), flat(out));
  }
};

}  // namespace cb
