// The second pass over lines with no GPU, in vector instructions.
#pragma once

#include <cb/algorithms/normalize/algorithm.cuh>
#include <cb/cpu/copy.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// As `copy_on_host`, but in the widest vectors that the processor has, where the rows allow.
template <class In, class Out>
void transform_on_host(const In& given_in, const Out& given_out) {
  constexpr int last = Out::rank - 1;
  const auto plan = detail::plan_any_order(given_out, given_in);
  const In in = given_in.through(plan);
  const Out out = given_out.through(plan);
  if (!in.has_unit_stride() || !out.has_unit_stride()) return detail::copy_on_host(in, out);
  const auto runs = out.shape().with(last, ceil_div<index_t>(out.extent(last), host_run));
  const unravel run_at(runs);
  detail::parallel_chunks(
      runs.product(), ceil_div<index_t>(1 << 14, lesser<index_t>(out.extent(last), host_run)),
      [&](index_t first, index_t end) {
        detail::with_vector_unit([&](auto /*unit*/) {
          for (index_t run = first; run < end; ++run) {
            auto at = run_at(run);
            at[last] *= host_run;
            detail::for_each_lane_of_short_row(
                static_cast<int>(lesser<index_t>(out.extent(last) - at[last], host_run)),
                [from = in.template line<true>(at, 1), to = out.template line<true>(at, 1)](int i) {
                  to.store(coords<1, int>{i}, from(i));
                });
          }
        });
      });
}

/// Stores the results of so many neighbours in a line, on the host.
template <class Job>
void transform_run(const Job& job, const coords<Job::rank>& at, int count,
                   const typename Job::result& of_line) {
  if (!job.x.has_unit_stride() || !job.others.has_unit_stride() || !job.out.has_unit_stride()) {
    for (auto next = at; next[Job::last] < at[Job::last] + count; ++next[Job::last])
      job.store(next, job.x[next], of_line);
    return;
  }
  detail::with_vector_unit([&](auto /*unit*/) {
    // Copies, which no store can change.
    const auto out = job.out.template line<true>(at, 1);
    detail::for_each_lane(
        count,
        [f = job.f, of_line, x = job.x.template line<true>(at, 1),
         others = job.others.template line<true>(at, 1), out](int i) {
          out.store(coords<1, int>{i}, f(x(i), of_line, typename Job::other(others(i))));
        },
        prefetcher(job.out), out);
  });
}

}  // namespace detail
}  // namespace cb
