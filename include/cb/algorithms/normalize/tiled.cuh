// One block for each line. It keeps the line in shared memory while it reduces it, so global memory
// is read only once.
#pragma once

#include <cb/algorithms/normalize/algorithm.cuh>
#include <cb/tile/block.cuh>

namespace CB_LOCAL cb {
namespace detail {

template <class Job>
static __global__ void __launch_bounds__(max_block_threads)
    reduce_transform_tiled(Job job, unravel<Job::rank> line_at) {
  using element = typename Job::element;
  auto* const kept = dynamic_shared<element>();
  const int length = static_cast<int>(job.length()), threads = threads_in_block();
  for (const index_t number : stepping(blockIdx.x, job.lines().product(), gridDim.x)) {
    const auto at = line_at(number);
    for (int i = thread_x(); i < length; i += threads)
      ::new (static_cast<void*>(kept + i)) element(job.x[at.with(Job::last, i)]);
    __syncthreads();

    // Each thread takes neighbours, which keeps their order.
    const int share = ceil_div(length, threads);
    running<typename Job::state> total;
    for (int i = thread_x() * share; i < lesser((thread_x() + 1) * share, length); ++i)
      total.add_element(job.reducer, kept[i], i);
    total = cb::block_reduce(total, running_combiner<decltype(job.reducer)>{job.reducer});

    const typename Job::result result = job.reducer.finish(total.total());
    for (int i = thread_x(); i < length; i += threads)
      job.store(at.with(Job::last, i), kept[i], result);
  }
}

}  // namespace detail

template <>
struct rung<algorithm::reduce_transform, tag::tiled> {
  template <class Job>
  static void run(const context& ctx, const Job& job) {
    using namespace detail;
    const int threads = ctx.threads_or(256);
    detail::enqueue(ctx, {"reduce_transform_tiled", {job.length()}},
                    {lesser(job.lines().product(), max_grid_x), threads,
                     detail::checked_bytes<typename Job::element>(ctx.call, job.length())},
                    reduce_transform_tiled, job, unravel(job.lines()));
  }
};

}  // namespace cb
