// A second launch joins the parts of the tiles that were split, as in Flash-Decoding. Each part's
// mean counts by the sum of its exponentials, which is the online softmax once more.
#pragma once

#include <cb/algorithms/attention/planner.cuh>
#include <cb/algorithms/common/each_index.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// Is called for each block, each row of a tile, and each vector of columns.
template <class Out, class Schedule, class Real>
struct merge_parts {
  static constexpr int columns = widest_access / sizeof(Real), parts_at_once = 8;

  Out out;
  Schedule schedule;
  tile_parts<Real> parts;
  unravel<3, int> place;

  __device__ void operator()(index_t number) const {
    const coords<3, int> at = place(static_cast<int>(number));
    const int block = at[0], row = at[1], left = at[2] * columns;
    const tile_split split = parts.splits[block];
    if (split.parts == 0) return;
    const auto start = schedule.results_of(schedule.tile_at(split.number), row, e());
    if (start[Out::rank - 1] == e()) return;

    const auto rows = static_cast<int>(parts.means.extent(1)),
               pitch = static_cast<int>(parts.means.extent(2));
    Real greatest = lowest_score<Real>, weights = 0, sums[columns] = {};
    for (int first = 0; first < split.parts; first += parts_at_once) {
      // Several are loaded before any is used, or each would wait for the last.
      const auto line = [&](int p) {
        const int part = lesser(first + p, split.parts - 1);
        return parts.slot_of(block + part, part == 0) * rows + row;
      };
      const auto totals = detail::make_array<scaled_sum<Real>, parts_at_once>(
          [&](int p) { return parts.weights.data()[line(p)]; });
      const auto means =
          detail::make_array<register_array<Real, columns>, parts_at_once>([&](int p) {
            return detail::load_array<columns>(parts.means.data() + (line(p) * pitch + left));
          });

      const Real before = greatest;
      CB_UNROLL
      for (int p = 0; p < parts_at_once; ++p) greatest = maximum{}(greatest, totals[p].greatest);
      const Real shrink = detail::quick_exp(before - greatest);
      weights *= shrink;
      CB_UNROLL
      for (Real& sum : sums) sum *= shrink;
      CB_UNROLL
      for (int p = 0; p < parts_at_once; ++p) {
        if (first + p >= split.parts) continue;
        const Real weight = totals[p].sum * detail::quick_exp(totals[p].greatest - greatest);
        weights += weight;
        CB_UNROLL
        for (int c = 0; c < columns; ++c) sums[c] += weight * means[p][c];
      }
    }
    CB_UNROLL
    for (int c = 0; c < columns; ++c)
      if (left + c < e())
        out.store(start.with(Out::rank - 1, left + c),
                  detail::convert<value_t<Out>>(detail::weighted_mean(sums[c], weights)));
  }

  __device__ index_t e() const { return out.extent(Out::rank - 1); }
};

/// Has `start(work_division)` enqueue the plan's blocks, which take shares, and then merges.
template <class Job, class Schedule, class Start>
void attend_in_shares(const context& ctx, const Job& job, const Schedule& schedule,
                      const attention_plan& plan, const Start& start) {
  using real = typename Job::real;
  using merge = merge_parts<decltype(job.out), Schedule, real>;
  const index_t blocks = plan.blocks,
                rows = lesser<index_t>(schedule.groups.rows(), schedule.tile_rows()),
                vectors = ceil_div(job.e(), merge::columns);
  const coords<3> of_means{2 * blocks, rows, vectors * merge::columns},
      of_weights = of_means.with(2, 1), calls{blocks, rows, vectors};
  const scratch<real> means(ctx, of_means.product());
  const scratch<scaled_sum<real>> weights(ctx, of_weights.product());
  const scratch<tile_split> splits(ctx, blocks);
  const tile_parts<real> parts{detail::row_major(means.data(), of_means),
                               detail::row_major(weights.data(), of_weights), splits.data()};
  start(work_division<real>{.parts = parts, .granule = plan.granule});
  detail::each_index(ctx, "merge_parts", calls.product(),
                     merge{job.out, schedule, parts, unravel<3, int>(calls)});
}

}  // namespace detail
}  // namespace cb
