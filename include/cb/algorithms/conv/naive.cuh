// A thread for each result, with two loads for each term. As with the naive product, nothing that
// is loaded is used twice.
#pragma once

#include <cb/algorithms/conv/direct.cuh>

namespace CB_LOCAL cb {
namespace detail {

template <class Job>
static __global__ void __launch_bounds__(max_block_threads)
    conv_naive(direct_conv<Job> work_out, index_t results) {
  for (const index_t number : grid_stride(results)) work_out(number);
}

}  // namespace detail

template <>
struct rung<algorithm::conv, tag::naive> {
  template <class Job>
  static void run(const context& ctx, const Job& job) {
    using namespace detail;
    const int threads = ctx.threads_or(256);
    detail::enqueue(ctx, {"conv_naive"}, {blocks_to_fill(job.to.size(), threads), threads},
                    conv_naive, direct_conv<Job>(job), job.to.size());
  }
};

}  // namespace cb
