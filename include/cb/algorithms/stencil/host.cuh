// `best` with no GPU: rows of results, from tiles in the cache.
#pragma once

#include <cb/algorithms/common/halo/host.cuh>
#include <cb/algorithms/stencil/algorithm.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// The arguments are copies, which no store can change.
template <class Job, class T, class Row, class Functor>
void stencil_row(const T* centre, const coords<Job::rank> strides, const Row row, int count,
                 const Functor f) {
  detail::for_each_lane_of_short_row(count, [&](int i) {
    const coords<1> at{i};
    row.out().store(
        at, f(row, at, [&](const auto& offsets) {
          return (centre + detail::offset_of(widened(Job::with_all_axes(offsets)), strides))[at[0]];
        }));
  });
}

}  // namespace detail

template <>
struct rung<algorithm::stencil, detail::best_on_cpu> {
  template <class Job>
  static void run(const context& /*ctx*/, const Job& job) {
    using namespace detail;
    const auto plan = job.plan();
    const host_halos tiles(plan);
    if (!tiles.fits()) {
      const unravel place(job.to.shape());
      return detail::parallel_for(job.to.size(),
                                  [&](index_t i) { job.store_from_global(place(i)); });
    }
    const coords<Job::rank> strides = widened(tiles.strides());
    const index_t to_centre = detail::offset_of(widened(Job::radius()), strides);
    tiles.for_each_row([&](const auto* first, const coords<Job::rank>& at, int count) {
      if (!plan.to.has_unit_stride())
        return detail::stencil_row<Job>(first + to_centre, strides, plan.to.line(at, 1), count,
                                        job.f);
      detail::with_vector_unit([&](auto /*unit*/) {
        detail::stencil_row<Job>(first + to_centre, strides, plan.to.template line<true>(at, 1),
                                 count, job.f);
      });
    });
  }
};

}  // namespace cb
