// One kernel, and no stored scores. A weight is `exp(score - greatest)`, and the greatest isn't
// known until the last key. So the kernel uses the greatest so far, and when that grows, it shrinks
// its sums to match. This is Milakov and Gimelshein's online softmax, as FlashAttention uses it.
#pragma once

#include <cb/algorithms/attention/algorithm.cuh>
#include <cb/tile/warp.cuh>

namespace cb {

namespace tag {
struct online_softmax : kind::kernel {
  static constexpr auto name = "online_softmax";
};
}  // namespace tag

namespace via {
/// Attention by one pass over the keys, with a running softmax.
inline constexpr strategy<tag::online_softmax> online_softmax;
}  // namespace via

}  // namespace cb

namespace CB_LOCAL cb {
namespace detail {

/// Every lane gets `op` of all the lanes' values.
template <class Real, class Op>
__device__ Real over_warp(Real value, Op op) {
  for (int distance = 1; distance < warp_size; distance *= 2)
    value = op(value, __shfl_xor_sync(all_lanes, value, distance));
  return value;
}

/// A warp has one query, and 32 columns of its results. It takes 32 keys at a time: each lane
/// scores one, and then adds all 32 values into its own column.
template <class Job>
static __global__ void attention_online(Job job, index_t warps, unravel<Job::rank> place) {
  using real = typename Job::real;
  for (const index_t thread : grid_stride(warps * warp_size)) {
    const auto at = place(thread / warp_size);
    const auto query = job.rules.query_at(at);
    const index_t column = at[Job::rank - 1] * warp_size + lane();

    real greatest = lowest_score<real>, weights = 0, sum = 0;
    for (index_t first = query.first; first < query.last; first += warp_size) {
      const real score = job.score(query, first + lane());
      const real raised = maximum{}(greatest, detail::over_warp(score, maximum{}));
      const real shrink = std::exp(greatest - raised), weight = std::exp(score - raised);
      greatest = raised;
      weights = weights * shrink + detail::over_warp(weight, plus{});
      sum *= shrink;
      for (int key = 0; key < lesser<index_t>(query.last - first, warp_size); ++key) {
        const real of_key = __shfl_sync(all_lanes, weight, key);
        if (column < job.e()) sum += of_key * job.value(query, first + key, column);
      }
    }
    if (column < job.e()) job.store(query, column, detail::weighted_mean(sum, weights));
  }
}

}  // namespace detail

template <>
struct rung<algorithm::attention, tag::online_softmax> {
  template <class Job>
  static void run(const context& ctx, const Job& job) {
    using namespace detail;
    constexpr int threads = 128;
    const auto warps = job.out.shape().with(Job::rank - 1, ceil_div(job.e(), warp_size));
    detail::enqueue(ctx, {"attention_online"},
                    {blocks_to_fill(warps.product() * warp_size, threads), threads},
                    attention_online, job, warps.product(), unravel(warps));
  }
};

}  // namespace cb
