// The definition, in three kernels: store every score, turn each row of them into weights, and add
// up the values. The scores take memory in m times n, and cross it five times.
#pragma once

#include <cb/algorithms/attention/algorithm.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// A thread for each score.
template <class Job, class Scores>
static __global__ void __launch_bounds__(max_block_threads)
    store_scores(Job job, Scores scores, unravel<Job::rank> place) {
  for (const index_t number : grid_stride(scores.size())) {
    const auto at = place(number);
    scores[at] = job.score(job.rules.query_at(at), at[Job::rank - 1]);
  }
}

/// A thread for each row. With its greatest score taken off, no exponential can overflow.
template <class Real>
static __global__ void __launch_bounds__(max_block_threads)
    scores_to_weights(Real* scores, index_t rows, index_t n) {
  for (const index_t i : grid_stride(rows)) {
    Real* const row = scores + i * n;
    Real greatest = lowest_score<Real>, sum = 0;
    for (index_t j = 0; j < n; ++j) greatest = maximum{}(greatest, row[j]);
    for (index_t j = 0; j < n; ++j) sum += row[j] = std::exp(row[j] - greatest);
    for (index_t j = 0; j < n; ++j) row[j] = detail::weighted_mean(row[j], sum);
  }
}

/// A thread for each result.
template <class Job, class Scores>
static __global__ void __launch_bounds__(max_block_threads)
    weigh_values(Job job, Scores weights, unravel<Job::rank> place) {
  for (const index_t number : grid_stride(job.out.size())) {
    const auto at = place(number);
    const auto query = job.rules.query_at(at);
    const index_t column = at[Job::rank - 1];
    typename Job::real sum = 0;
    for (index_t j = query.first; j < query.last; ++j)
      sum += weights[query.place(query.i, j)] * job.value(query, j, column);
    job.store(query, column, sum);
  }
}

}  // namespace detail

template <>
struct rung<algorithm::attention, tag::naive> {
  template <class Job>
  static void run(const context& ctx, const Job& job) {
    using namespace detail;
    const auto shape = checked_shape(ctx.call, job.out.shape().with(Job::rank - 1, job.rules.n));
    const scratch<typename Job::real> memory(ctx, shape.product());
    const auto scores = detail::row_major(memory.data(), shape);
    const index_t rows = job.out.size() / job.e();

    const int threads = ctx.threads_or(256);
    const auto over = [&](index_t count) {
      return config{blocks_to_fill(count, threads), threads};
    };
    detail::enqueue(ctx, {"store_scores"}, over(scores.size()), store_scores, job, scores,
                    unravel(shape));
    detail::enqueue(ctx, {"scores_to_weights"}, over(rows), scores_to_weights, memory.data(), rows,
                    job.rules.n);
    detail::enqueue(ctx, {"weigh_values"}, over(job.out.size()), weigh_values, job, scores,
                    unravel(job.out.shape()));
  }
};

}  // namespace cb
