// A thread for each result, and a load for each neighbour. The caches save most trips to memory,
// but every load works out its address, and tests each axis for the border.
#pragma once

#include <cb/algorithms/stencil/algorithm.cuh>

namespace CB_LOCAL cb {
namespace detail {

template <class Job>
static __global__ void __launch_bounds__(max_block_threads)
    stencil_naive(Job job, unravel<Job::rank> place) {
  for (const index_t number : grid_stride(job.to.size())) {
    const auto at = place(number);
    job.store(at, [&](const auto& offsets) { return job.neighbour(at, offsets); });
  }
}

}  // namespace detail

template <>
struct rung<algorithm::stencil, tag::naive> {
  template <class Job>
  static void run(const context& ctx, const Job& job) {
    using namespace detail;
    const int threads = ctx.threads_or(256);
    detail::enqueue(ctx, {"stencil_naive"}, {blocks_to_fill(job.to.size(), threads), threads},
                    stencil_naive, job, unravel(job.to.shape()));
  }
};

}  // namespace cb
