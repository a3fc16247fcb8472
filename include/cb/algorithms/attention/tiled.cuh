// The online softmax for a tile of queries at once, by FMA, for any types and widths. A step is two
// tiled products, with the weights handed from one to the other in shared memory. So each key that
// is loaded serves the whole tile.
#pragma once

#include <cb/algorithms/attention/merge.cuh>
#include <cb/algorithms/attention/planner.cuh>
#include <cb/tile/group.cuh>
#include <cb/tile/matrix/load.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// The block is 16 by 16 threads. Each has a patch of the scores, and `panels` patches of results.
template <class Real>
struct fma_tiling {
  static constexpr int lanes = 16, threads = lanes * lanes;
  static constexpr int patch = widest_access / sizeof(Real), side = lanes * patch, depth = 32,
                       panels = 128 / side;
  /// What a multiprocessor does, for the planner.
  static constexpr double flops_per_microsecond = 8e5 / sizeof(Real);

  using factor_tile = tile::swizzled_matrix<Real, side, depth>;
  using square_tile = tile::swizzled_matrix<Real, side, side>;
  static constexpr std::size_t shared_bytes =
      tile::shared_bytes<factor_tile, factor_tile, square_tile, square_tile>;
};

/// One thread's part in a task. Its rows are neighbours, as are its columns of each panel. Its keys
/// are 16 apart, so that neighbouring lanes read different banks.
template <class Job>
class fma_patch {
  using real = typename Job::real;
  using tiling = fma_tiling<real>;
  using schedule_type = attention_schedule<typename Job::rules_type, index_t>;
  static constexpr int rank = Job::rank, patch = tiling::patch, lanes = tiling::lanes;

 public:
  /// Its results start in column `left`. The job's q is stacked.
  __device__ fma_patch(const Job& job, const schedule_type& schedule,
                       const attention_task<rank, index_t>& task, index_t left,
                       tile::allocator shared)
      : job_(job),
        schedule_(schedule),
        task_(task),
        left_(left),
        of_q_(shared),
        of_k_(shared),
        of_v_(shared),
        weights_(shared) {
    CB_UNROLL
    for (int i = 0; i < patch; ++i) totals_[i] = {lowest_score<real>, 0};
  }

  __device__ void take_step(index_t key) {
    if (Job::rules_type::has_mask && __syncthreads_or(sees_any(key) ? 1 : 0) == 0) return;
    real dots[patch][patch] = {};
    for (index_t l = 0; l < job_.d(); l += tiling::depth) {
      tile::load(tile::this_block(), of_q_, job_.q, corner(task_.top, l));
      tile::load(tile::this_block(), of_k_, job_.k, corner(key, l));
      if (warp_has_rows()) add_dots(dots);
    }
    __syncwarp();  // the last step's weights have been read
    if (warp_has_rows()) weigh(dots, key);
    CB_UNROLL
    for (int panel = 0; panel < tiling::panels; ++panel) {
      if (left_ + panel * tiling::side >= job_.e()) break;
      tile::load(tile::this_block(), of_v_, job_.v, corner(key, left_ + panel * tiling::side));
      if (warp_has_rows()) add_values(sums_[panel]);
    }
  }

  /// In the output, or else in `parts`.
  __device__ void store(const tile_parts<real>& parts) const {
    CB_UNROLL
    for (int i = 0; i < patch; ++i) {
      const int row = top() + i, slot = task_.slot;
      if (task_.top + row >= schedule_.groups.rows()) break;
      const auto query = schedule_.query_at(task_, row);
      if (slot >= 0 && left_ + lane() == 0) parts.weights(slot, row, 0) = totals_[i];
      CB_UNROLL
      for (int e = 0; e < tiling::panels * patch; ++e) {
        const index_t column = left_ + e / patch * tiling::side + lane() * patch + e % patch;
        const real mean = detail::weighted_mean(sums_[e / patch][i][e % patch], totals_[i].sum);
        if (slot < 0 && column < job_.e()) job_.store(query, column, mean);
        if (slot >= 0 && column < parts.means.extent(2)) parts.means(slot, row, column) = mean;
      }
    }
  }

 private:
  __device__ static int lane() { return thread_x() % lanes; }
  __device__ static int top() { return thread_x() / lanes * patch; }
  __device__ bool warp_has_rows() const {
    return task_.top + thread_x() / warp_size * (warp_size / lanes * patch) <
           schedule_.groups.rows();
  }
  __device__ coords<rank> corner(index_t row, index_t column) const {
    return schedule_.groups.locate(task_.batch, 0).batch.with(rank - 2, row).with(rank - 1, column);
  }

  __device__ bool sees_any(index_t key) const {
    for (int i = 0; i < patch; ++i) {
      const auto query = schedule_.query_at(task_, top() + i);
      for (index_t j = key + lane(); j < key + tiling::side; j += lanes)
        if (query.may_see(j) && job_.rules.passes_mask(query, j)) return true;
    }
    return false;
  }

  __device__ void add_dots(real (&dots)[patch][patch]) const {
    CB_UNROLL_BY(2)
    for (int l = 0; l < tiling::depth; l += patch) {
      CB_UNROLL
      for (int e = 0; e < patch * patch; ++e) {
        const int i = e / patch, j = e % patch;
        const auto q = detail::load_array<patch>(&of_q_(top() + i, l)),
                   k = detail::load_array<patch>(&of_k_(lane() + j * lanes, l));
        CB_UNROLL
        for (int next = 0; next < patch; ++next) dots[i][j] += q[next] * k[next];
      }
    }
  }

  /// As in `online_softmax.cuh`, for each row.
  __device__ void weigh(real (&dots)[patch][patch], index_t key) {
    const tile::group row = tile::this_lanes(lanes);
    CB_UNROLL
    for (int i = 0; i < patch; ++i) {
      const auto query = schedule_.query_at(task_, top() + i);
      real greatest = totals_[i].greatest, sum = 0;
      CB_UNROLL
      for (int own = 0; own < patch; ++own) {
        const index_t j = key + lane() + own * lanes;
        dots[i][own] = query.may_see(j) ? job_.rules.score(query, j, dots[i][own]) : -INFINITY;
        greatest = maximum{}(greatest, dots[i][own]);
      }
      greatest = row.reduce(greatest, maximum{});
      CB_UNROLL
      for (int own = 0; own < patch; ++own) {
        const real weight = std::exp(dots[i][own] - greatest);
        weights_(top() + i, lane() + own * lanes) = weight;
        sum += weight;
      }
      shrink_[i] = std::exp(totals_[i].greatest - greatest);
      totals_[i] = {greatest, totals_[i].sum * shrink_[i] + row.reduce(sum, plus{})};
    }
  }

  /// A step is added up apart, so that its terms aren't lost beside a long sum.
  __device__ void add_values(real (&sums)[patch][patch]) const {
    real of_step[patch][patch] = {};
    CB_UNROLL_BY(2)
    for (int j = 0; j < tiling::side; j += patch) {
      CB_UNROLL
      for (int e = 0; e < patch * patch; ++e) {
        const int i = e / patch, next = e % patch;
        const auto weights = detail::load_array<patch>(&weights_(top() + i, j)),
                   v = detail::load_array<patch>(&of_v_(j + next, lane() * patch));
        CB_UNROLL
        for (int own = 0; own < patch; ++own) of_step[i][own] += weights[next] * v[own];
      }
    }
    CB_UNROLL
    for (int e = 0; e < patch * patch; ++e) {
      real& sum = sums[e / patch][e % patch];
      sum = sum * shrink_[e / patch] + of_step[e / patch][e % patch];
    }
  }

  const Job& job_;
  const schedule_type& schedule_;
  const attention_task<rank, index_t>& task_;
  index_t left_;
  typename tiling::factor_tile of_q_, of_k_;
  typename tiling::square_tile of_v_, weights_;
  scaled_sum<real> totals_[patch];
  real shrink_[patch] = {}, sums_[tiling::panels][patch][patch] = {};
};

template <class Job>
static __global__ void __launch_bounds__(fma_tiling<float>::threads, 2) attention_tiled(
    const __grid_constant__ Job job,
    const __grid_constant__ attention_schedule<typename Job::rules_type, index_t> schedule,
    const __grid_constant__ work_division<typename Job::real> division) {
  using tiling = fma_tiling<typename Job::real>;
  block_tasks tasks(schedule, division);
  for (attention_task<Job::rank, index_t> task{}; tasks.next(task, /*leads=*/thread_x() == 0);) {
    for (index_t left = 0; left < job.e(); left += tiling::panels * tiling::side) {
      fma_patch<Job> mine(job, schedule, task, left, {});
      for (index_t key = task.keys.first; key < task.keys.last; key += tiling::side)
        mine.take_step(key);
      mine.store(division.parts);
    }
  }
}

}  // namespace detail

template <>
struct rung<algorithm::attention, tag::tiled> {
  template <class Job>
  static void run(const context& ctx, const Job& job) {
    using namespace detail;
    using real = typename Job::real;
    using tiling = fma_tiling<real>;
    const head_groups<Job::rank> groups(job);
    const Job stacked{groups.stacked(job.q), job.k, job.v, job.out, job.rules};
    const attention_tile tile{tiling::side, tiling::side};
    const index_t blocks =
        detail::resident_blocks(attention_tiled<Job>, tiling::threads, tiling::shared_bytes);
    const double step_flops = 2.0 * tile.rows * tile.keys * double(job.d() + job.e()),
                 sharers = double(blocks) / device_info().multiprocessors;
    const attention_pace pace{tile, blocks, step_flops * sharers / tiling::flops_per_microsecond};
    const attention_plan plan = attention_planner(job, groups, pace).best();
    const attention_schedule schedule(job.rules, groups, tile, blocks);

    const auto start = [&](index_t grid, int slices, const work_division<real>& division) {
      detail::enqueue(ctx, {"attention_tiled", {tile.rows, tile.keys}, slices},
                      {grid, tiling::threads, tiling::shared_bytes}, attention_tiled, stacked,
                      schedule, division);
    };
    const auto in_shares = [&] {
      detail::attend_in_shares(ctx, job, schedule, plan, [&](const auto& division) {
        start(plan.blocks, plan.slices_of(schedule.count()), division);
      });
    };
    if (!plan.takes_shares || !detail::had_scratch(in_shares))
      start(lesser(schedule.count(), max_grid_x), 1, {});
  }
};

}  // namespace cb
