// One thread for each line, which it reads twice: to reduce it, and then to transform it.
#pragma once

#include <cb/algorithms/common/reduction/serial_sums.cuh>
#include <cb/algorithms/normalize/algorithm.cuh>
#include <cb/tile/thread.cuh>

namespace CB_LOCAL cb {
namespace detail {

template <class Job>
static __global__ void __launch_bounds__(max_block_threads)
    reduce_transform_naive(Job job, unravel<Job::rank> line_at) {
  for (const index_t number : grid_stride(job.lines().product())) {
    const row_of<decltype(job.x)> line{job.x, line_at(number)};
    tiered_total<typename Job::state> total;
    for (index_t i = 0; i < line.size(); ++i) total.add_element(job.reducer, line[i], i);
    const typename Job::result result = job.reducer.finish(total.total(job.reducer).total());
    for (index_t i = 0; i < line.size(); ++i)
      job.store(line.at.with(Job::last, i), line[i], result);
  }
}

}  // namespace detail

template <>
struct rung<algorithm::reduce_transform, tag::naive> {
  template <class Job>
  static void run(const context& ctx, const Job& job) {
    using namespace detail;
    const int threads = ctx.threads_or(256);
    detail::enqueue(ctx, {"reduce_transform_naive"},
                    {blocks_to_fill(job.lines().product(), threads), threads},
                    reduce_transform_naive, job, unravel(job.lines()));
  }
};

}  // namespace cb
