// `best` with no GPU: the online softmax between two of the host's tiled products. A step's scores
// stay in the cache.
#pragma once

#include <cb/algorithms/attention/schedule.cuh>
#include <cb/algorithms/common/product/host_tile.cuh>
#include <cb/cpu/reduce_vectors.cuh>
#include <cb/cpu/threads.cuh>

#include <atomic>
#include <vector>

namespace CB_LOCAL cb {
namespace detail {

/// Each key is packed once for a tile, so the tile should be tall.
inline constexpr int most_host_queries = 240, host_step_keys = 256, host_step_columns = 256;

/// The matrix of one batch, as a batch of one, from row `top` on.
template <node_like X>
auto matrix_from(const X& x, const coords<X::rank>& batch, index_t top) {
  constexpr int rank = X::rank;
  reindexing<3> w{.shape = {1, x.extent(rank - 2) - top, x.extent(rank - 1)},
                  .walks = {reindexing<3>::nowhere, rank - 2, rank - 1}};
  std::ranges::copy(batch.with(rank - 2, top).values, w.origin.values);
  return x.through(w);
}

/// One task, on one thread. The job's q is stacked.
template <class Job>
class host_attention {
  using real = typename Job::real;
  using math = arithmetic<plus_times, real, real, real>;
  using schedule_type = attention_schedule<typename Job::rules_type, index_t>;

 public:
  host_attention(const Job& job, const schedule_type& schedule, index_t number)
      : job_(job),
        task_(schedule.task(number)),
        batch_(schedule.groups.locate(task_.batch, 0).batch),
        rows_(static_cast<int>(
            lesser<index_t>(schedule.groups.rows() - task_.top, schedule.tile_rows()))),
        totals_(rows_, {lowest_score<real>, 0}),
        shrink_(rows_),
        sums_(rows_ * job.e()) {
    for (int i = 0; i < rows_; ++i) queries_.push_back(schedule.query_at(task_, i));
  }

  void run() {
    const index_t first = std::ranges::min(queries_, {}, &query<Job::rank>::first).first;
    for (index_t key = first; key < task_.keys.last; key += host_step_keys) {
      const auto keys = static_cast<int>(lesser<index_t>(task_.keys.last - key, host_step_keys));
      if (!Job::rules_type::has_mask || sees_any(key, keys)) take_step(key, keys);
    }
    for (int i = 0; i < rows_; ++i)
      for (index_t column = 0; column < job_.e(); ++column)
        job_.store(queries_[i], column,
                   detail::weighted_mean(sums_[i * job_.e() + column], totals_[i].sum));
  }

 private:
  bool sees_any(index_t key, int keys) const {
    for (const auto& of : queries_)
      for (index_t j = greater(key, of.first); j < lesser(key + keys, of.last); ++j)
        if (job_.rules.passes_mask(of, j)) return true;
    return false;
  }

  void take_step(index_t key, int keys) {
    const auto dots = detail::multiply_tile(math{}, detail::matrix_from(job_.q, batch_, task_.top),
                                            detail::matrix_from(job_.k, batch_, key),
                                            {0, 0, 0, rows_, keys}, 0, job_.d());
    detail::with_vector_unit([&]<class Unit>(Unit /*unit*/) {
      for (int i = 0; i < rows_; ++i) weigh<Unit>(dots.row(i), i, key, keys);
    });

    const tensor_view<const real, 3> weights(dots.row(0), {1, rows_, keys}, {0, dots.pitch(), 1});
    const auto values = cb::transposed(detail::matrix_from(job_.v, batch_, key));
    for (index_t left = 0; left < job_.e(); left += host_step_columns) {
      const auto columns = static_cast<int>(lesser<index_t>(job_.e() - left, host_step_columns));
      const host_tile<math> of_step({}, weights, values, {0, 0, left, rows_, columns}, 0, keys);
      detail::with_vector_unit([&](auto /*unit*/) {
        for (int i = 0; i < rows_; ++i)
          detail::for_each_lane_of_short_row(
              columns, [sums = &sums_[i * job_.e() + left], terms = of_step.row(i),
                        shrink = shrink_[i]](int c) { sums[c] = sums[c] * shrink + terms[c]; });
      });
    }
  }

  /// Turns row i's dot products into weights.
  template <class Unit>
  void weigh(real* dots, int i, index_t key, int keys) {
    const auto of = queries_[i];
    const auto first = static_cast<int>(clamped<index_t>(of.first - key, 0, keys)),
               last = static_cast<int>(clamped<index_t>(of.last - key, 0, keys));
    std::fill(dots, dots + first, 0);
    std::fill(dots + last, dots + keys, 0);
    shrink_[i] = 1;
    if (first == last) return;

    real* const seen = dots + first;
    const run_of<real> run{seen, last - first};
    detail::for_each_lane_of_short_row(run.count, [&, rules = job_.rules](int j) {
      seen[j] = rules.score(of, key + first + j, job_.d() > 0 ? seen[j] : 0);
    });
    const real greatest = maximum{}(totals_[i].greatest, detail::extreme_of_run<true, Unit>(run));
    detail::for_each_lane_of_short_row(
        run.count, [=](int j) { seen[j] = detail::quick_exp(seen[j] - greatest); });
    shrink_[i] = detail::quick_exp(totals_[i].greatest - greatest);
    totals_[i] = {greatest, totals_[i].sum * shrink_[i] + detail::sum_of_run<Unit>(run)};
  }

  const Job& job_;
  attention_task<Job::rank, index_t> task_;
  coords<Job::rank> batch_;
  int rows_;
  std::vector<query<Job::rank>> queries_;
  std::vector<scaled_sum<real>> totals_;
  std::vector<real> shrink_, sums_;
};

}  // namespace detail

template <>
struct rung<algorithm::attention, detail::best_on_cpu> {
  template <class Job>
  static void run(const context& /*ctx*/, const Job& job) {
    using namespace detail;
    const head_groups<Job::rank> groups(job);
    const Job stacked{groups.stacked(job.q), job.k, job.v, job.out, job.rules};
    const index_t threads = host_threads();
    const index_t tiles =
        greater(ceil_div(groups.rows(), most_host_queries), ceil_div(threads, groups.count()));
    const auto rows = static_cast<int>(round_up(ceil_div(groups.rows(), tiles), patch_rows));
    const attention_schedule schedule(job.rules, groups, {rows, host_step_keys}, threads);
    // Tasks are uneven, so a thread takes its next when it is ready for it.
    std::atomic<index_t> taken = 0;
    detail::parallel_for(lesser(threads, schedule.count()), [&](index_t /*thread*/) {
      for (index_t number = taken++; number < schedule.count(); number = taken++)
        host_attention<Job>(stacked, schedule, number).run();
    });
  }
};

}  // namespace cb
