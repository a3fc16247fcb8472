// `best` keeps a line on chip if it fits: a row with a group of threads, short rows end to end,
// and other short lines in boxes. Anything longer is read twice, first by the reduction engine.
#pragma once

#include <cb/algorithms/common/reduction/axis_host.cuh>
#include <cb/algorithms/normalize/boxes.cuh>
#include <cb/algorithms/normalize/host.cuh>
#include <cb/algorithms/normalize/naive.cuh>
#include <cb/algorithms/normalize/rows.cuh>
#include <cb/algorithms/normalize/short_rows.cuh>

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

/// Where only one of x and the output has its lines side by side, a box must be long both ways.
inline constexpr int lines_in_crossed_box = 64;

/// Returns false if the rows suit neither kernel that moves them in vectors.
template <class Job>
bool reduce_transform_in_vectors(const context& ctx, const Job& job) {
  if constexpr (sizeof(typename Job::state) <= 256 && worth_staging<typename Job::element>) {
    // In a short row, a group would spend its time on the head and the tail. Rows of whole sectors
    // have neither, and end to end they would crowd a few banks. Wide elements can better afford
    // that.
    constexpr int width = row_width<Job>, sectors = width >= 8 ? 1 : 2, fewest_vectors = 16,
                  fewest_whole_vectors = 4;
    const bool has_whole_sectors =
        detail::has_whole_vectors<width>(job.out) && job.length() % (sectors * 2 * width) == 0;
    const bool suits_group =
        job.out.has_unit_stride() &&
        job.length() >= (has_whole_sectors ? fewest_whole_vectors : fewest_vectors) * width;
    if (!(has_whole_sectors && suits_group) && detail::reduce_transform_end_to_end(ctx, job))
      return true;
    return suits_group && detail::reduce_transform_by_groups(ctx, job);
  } else {
    return false;
  }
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
    if (plan.along_rows && detail::reduce_transform_in_vectors(ctx, job)) return;

    // A box of columns must be a cache line wide, or as wide as they are many.
    const boxed_lines<Job> boxes(job);
    const index_t side_by_side =
        greater(detail::lines_side_by_side(job.x), detail::lines_side_by_side(job.out));
    const bool is_crossed =
        (detail::lines_side_by_side(job.x) > 1) != (detail::lines_side_by_side(job.out) > 1);
    if (const auto sides = boxes.picker().of_whole_lines(lesser<index_t>(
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
            boxes.enqueue(ctx,
                          boxes.picker().of_pieces(clamped(
                              side_by_side, 4, is_crossed ? lines_in_crossed_box : axis_threads)),
                          results);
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
            detail::transform_on_host(detail::apply_lazily(job.f, job.x, results, job.others),
                                      job.out);
          });
    };
    if ((detail::plan_lines(job).along_rows ? lines < 16 && length > 1 << 16
                                            : lines >= 8 || length > 256) &&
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
