// `best` keeps a line on chip if it fits: a row with a team of threads, short rows end to end,
// and other short lines in boxes. Anything longer is read twice, first by the reduction engine.
#pragma once

#include <cb/algorithms/common/reduction/axis_host.cuh>
#include <cb/algorithms/normalize/boxes.cuh>
#include <cb/algorithms/normalize/naive.cuh>
#include <cb/algorithms/normalize/rows.cuh>
#include <cb/algorithms/normalize/short_rows.cuh>
#include <cb/cpu/copy.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// `reduce(results)` leaves each line's result in scratch, and `transform(results)` reads them, as
/// broadcast along their lines.
template <class Job, class Reduce, class Transform>
void reduce_then_transform(const context& ctx, const Job& job, Reduce reduce, Transform transform) {
  const scratch<typename Job::result> memory(ctx, job.lines().product());
  const auto results = detail::row_major(memory.data(), job.lines());
  reduce(results);
  transform(detail::broadcast(ctx.call, detail::as_input(results), job.x.shape()));
}

template <class Job>
auto plan_lines(const Job& job) {
  return axis_plan(job.x, detail::all_of(job.others, job.out));
}

/// Returns false if the rows suit neither kernel that moves them in packs.
template <class Job>
bool reduce_transform_in_packs(const context& ctx, const Job& job) {
  if constexpr (sizeof(typename Job::state) <= 256 && worth_staging<typename Job::element>) {
    // In a short row, a team would spend its time on the head and the tail. Rows of whole sectors
    // have neither, and end to end they would crowd a few banks.
    constexpr int width = row_width<Job>;
    const bool has_whole_sectors =
        detail::all_packs<width>(job.out) && job.length() % (2 * width) == 0;
    const bool suits_team = job.length() >= (has_whole_sectors ? 4 : 16) * width;
    if (!(has_whole_sectors && suits_team) && detail::reduce_transform_end_to_end(ctx, job))
      return true;
    return suits_team && detail::reduce_transform_by_teams(ctx, job);
  } else {
    return false;
  }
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

template <>
struct rung<algorithm::reduce_transform, detail::best_on_gpu> {
  template <class Job>
  static void run(const context& ctx, const Job& given) {
    using namespace detail;
    const auto plan = detail::plan_lines(given);
    const Job job =
        given.with_operands([&](const auto& node) { return node.through(plan.merged); });
    if (plan.along_rows && detail::reduce_transform_in_packs(ctx, job)) return;

    // A box of columns must be a cache line wide, or as wide as they are many.
    const boxed_lines<Job> boxes(job);
    const index_t side_by_side =
        std::accumulate(job.x.shape().values + Job::last - plan.faster,
                        job.x.shape().values + Job::last, index_t{1}, std::multiplies{});
    if (const auto sides = boxes.of_whole_lines(lesser<index_t>(
            side_by_side, items_within(cache_line_bytes, sizeof(typename Job::element)))))
      return boxes.enqueue(ctx, *sides);

    // The second pass takes a few rows at a time, which share what they read of the others.
    const auto in_two_passes = [&] {
      detail::reduce_then_transform(
          ctx, job,
          [&](const auto& results) {
            detail::reduce_axis_on_gpu(ctx, job.x, job.reducer, results);
          },
          [&](const auto& results) {
            boxes.enqueue(ctx, boxes.of_pieces(clamped(side_by_side, 4, axis_threads)), results);
          });
    };
    if (!detail::had_scratch(in_two_passes, job.length() <= longest_serial_line))
      detail::run_as<algorithm::reduce_transform, tag::naive>(ctx, job);
  }
};

/// Host threads share out the lines, each of which stays in the cache between its two reads. Long
/// lines that are few, or lie down columns, are shared out better by the engines.
template <>
struct rung<algorithm::reduce_transform, detail::best_on_cpu> {
  template <class Job>
  static void run(const context& ctx, const Job& job) {
    using namespace detail;
    const index_t lines = job.lines().product(), length = job.length();
    const auto in_two_passes = [&] {
      detail::reduce_then_transform(
          ctx, job,
          [&](const auto& results) {
            detail::reduce_axis_on_host(ctx, job.x, job.reducer, results);
          },
          [&](const auto& results) {
            detail::copy_on_host(detail::apply_lazily(job.f, job.x, results, job.others), job.out);
          });
    };
    if ((detail::plan_lines(job).along_rows ? lines < 16 && length > 1 << 16 : length > 256) &&
        detail::had_scratch(in_two_passes))
      return;

    const unravel line_at(job.lines());
    detail::parallel_chunks(
        lines, ceil_div<index_t>(1 << 14, length), [&](index_t first, index_t last) {
          for (index_t number = first; number < last; ++number) {
            const row_of<decltype(job.x)> line{job.x, line_at(number)};
            const typename Job::result result = job.reducer.finish(
                detail::reduce_stretch(line, job.reducer, 0, power_of_two_above(length)));
            for (index_t i = 0; i < length; i += host_run)
              detail::transform_run(job, line.at.with(Job::last, i),
                                    static_cast<int>(lesser<index_t>(length - i, host_run)),
                                    result);
          }
        });
  }
};

}  // namespace cb
