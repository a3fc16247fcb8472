// Each thread marches along the first axis, and keeps the elements behind and ahead of it in
// registers. A step loads only one of those, however long the radius, and its neighbours across the
// other axes come from the cache. Micikevicius did this for the wave equation, in 2009.
#pragma once

#include <cb/algorithms/stencil/algorithm.cuh>

namespace cb {

namespace tag {
struct marching : kind::textbook {
  static constexpr auto name = "marching";
};
}  // namespace tag

namespace via {
/// Each thread walks along an axis, and keeps what it will need again in registers.
inline constexpr strategy<tag::marching> marching;
}  // namespace via

}  // namespace cb

namespace CB_LOCAL cb {
namespace detail {

/// A march is so many steps long, so that there are enough threads.
inline constexpr int steps_in_march = 32;

template <class Job>
static __global__ void __launch_bounds__(max_block_threads)
    stencil_marching(Job job, index_t marches, unravel<Job::rank> place) {
  using offsets_type = coords<Job::rank, int>;
  constexpr int radius = Job::radius().values[0], held = 2 * radius + 1;
  for (const index_t march : grid_stride(marches)) {
    auto at = place(march);
    at[0] *= steps_in_march;
    const index_t end = lesser(at[0] + steps_in_march, job.to.extent(0));
    auto column = detail::make_array<typename Job::element, held>(
        [&](int k) { return job.neighbour(at, offsets_type{k - radius}); });
    while (true) {
      job.store(at, [&](const offsets_type& offsets) {
        bool is_in_column = true;
        CB_UNROLL
        for (int axis = 1; axis < Job::rank; ++axis) is_in_column &= offsets[axis] == 0;
        return is_in_column ? column[radius + offsets[0]] : job.neighbour(at, offsets);
      });
      if (++at[0] == end) break;
      CB_UNROLL
      for (int k = 1; k < held; ++k) column.set(k - 1, column[k]);
      column.set(held - 1, job.neighbour(at, offsets_type{radius}));
    }
  }
}

}  // namespace detail

template <>
struct rung<algorithm::stencil, tag::marching> {
  template <class Job>
  static void run(const context& ctx, const Job& job) {
    using namespace detail;
    const auto marches = job.to.shape().with(0, ceil_div(job.to.extent(0), steps_in_march));
    const int threads = ctx.threads_or(256);
    detail::enqueue(ctx, {"stencil_marching"},
                    {blocks_to_fill(marches.product(), threads), threads}, stencil_marching, job,
                    marches.product(), unravel(marches));
  }
};

}  // namespace cb
