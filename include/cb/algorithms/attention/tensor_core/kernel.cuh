// The online softmax on tensor cores, after FlashAttention 3 by Shah and others. A producer loads
// tiles of keys and values, and each consumer keeps the scores and sums of 64 queries in registers.
//
// A step's exponentials take half as long as its two products, so they must run beside them. A
// consumer starts this step's scores along with the last step's values, and does its softmax under
// the second. Consumers also take turns, so one's softmax runs under the other's products:
//
//     tensor cores   | A: q k | A: p v | B: q k | B: p v | A: q k |
//     other units             | A: softmax      | B: softmax      |
#pragma once

#include <cb/algorithms/attention/tensor_core/arguments.cuh>
#include <cb/tile/matrix/mma.cuh>
#include <cb/tile/matrix/reduce.cuh>
#include <cb/tile/matrix/store_rows.cuh>

namespace CB_LOCAL cb {
namespace detail {

template <class T, int Columns = 1>
using consumer_tile = tile::warpgroup_accumulator<T, consumer_rows, Columns>;

/// The softmax of each of a consumer's rows, over the keys so far.
class running_softmax {
 public:
  /// The scores that it is given are still to be multiplied by `scale`, which is positive.
  __device__ explicit running_softmax(float scale) : scale_(scale) {
    reference_ = reference_ + float{lowest_score<float>};
  }

  /// Turns a step's scores into weights.
  template <int Keys>
  __device__ __forceinline__ void weigh(consumer_tile<float, Keys>& scores) {
    // Any reference will do, if weights don't overflow. So it follows the greatest score only once
    // that is well ahead, as in FlashAttention 4, and most steps leave the sums as they are.
    const float rate = scale_ * float{M_LOG2E};
    const auto follow = [=](float reference, float greatest) {
      return (greatest - reference) * rate > most_doublings ? greatest : reference;
    };
    const auto raised = tile::map(follow, reference_, tile::reduce_rows(scores, maximum{}));
    shrink_ = tile::exp2((reference_ - raised) * rate);
    reference_ = raised;

    // One FMA both scales a score and takes the reference off. But the scaled reference is
    // rounded, which shows if it is huge.
    auto shift = reference_ * rate;
    if (tile::any_in_warp(tile::map([](float x) { return fabsf(x) > largest_shift; }, shift))) {
      scores = scores - reference_;
      shift = {};
    }
    scores = tile::exp2(scores * rate - shift);
    weights_ = weights_ * shrink_ + tile::reduce_rows(scores, plus{});
  }

  /// Brings the sums of earlier steps into line with the latest weights.
  template <int Width>
  __device__ __forceinline__ void rescale(consumer_tile<float, Width>& sums) const {
    if (tile::any_in_warp(tile::map([](float x) { return x != 1; }, shrink_)))
      sums = sums * shrink_;
  }

  template <int Width>
  __device__ consumer_tile<float, Width> means(const consumer_tile<float, Width>& sums) const {
    return sums * tile::map([](float x) { return x == 0 ? 0 : quick_divide(1.0F, x); }, weights_);
  }

  /// The sum of the exponentials of each row's scores.
  __device__ consumer_tile<scaled_sum<float>> totals() const {
    return tile::map([](float greatest, float sum) { return scaled_sum<float>{greatest, sum}; },
                     reference_ * scale_, weights_);
  }

 private:
  static constexpr float most_doublings = 8, largest_shift = 1024;

  float scale_;
  consumer_tile<float> reference_, weights_, shrink_;
};

/// Turns dot products into scores, for the keys from `first` on. Only a step that an edge of the
/// band crosses tests each key against it.
template <class Rules, class Query, int Keys>
__device__ __forceinline__ void apply_rules(const Rules& rules, const consumer_tile<Query>& queries,
                                            int first, consumer_tile<float, Keys>& dots) {
  const auto keys = dots.column_indices() + first;
  const auto inside = [&](float dot, const Query& of, int j) {
    return rules.unscaled_score(of, j, dot);
  };
  const auto at_edge = [&](float dot, const Query& of, int j) {
    const float score = inside(dot, of, of.nearest(j));
    return of.may_see(j) ? score : -INFINITY;
  };
  const auto is_cut = [&](const Query& of) { return first < of.first || first + Keys > of.last; };
  if (tile::any_in_warp(tile::map(is_cut, queries))) {
    dots = tile::map(at_edge, dots, queries, keys);
  } else {
    dots = tile::map(inside, dots, queries, keys);
  }
}

/// A block's shared memory, which each of its threads makes in the same way.
template <class Arguments>
struct attention_stages {
  typename Arguments::task_queue tasks;
  typename Arguments::query_pipeline queries;
  typename Arguments::key_pipeline keys;  // and values, each a step behind its keys
  typename Arguments::writer writer;
};

template <class Arguments, class Tasks>
__device__ __forceinline__ void produce(const Arguments& x, attention_stages<Arguments>& stages,
                                        Tasks& tasks) {
  const auto pick = [&](typename Arguments::task_type& task) { return x.pick(tasks, task); };
  const tile::caching how = x.key_caching();
  while (const auto* task = stages.tasks.next(pick)) {
    auto steps = task->steps;
    if (steps.empty()) continue;
    const int k = x.k_of(task->batch), v = x.v_of(task->batch);
    int key = steps.pop();
    stages.keys.fill(x.k.at({k, key, 0}, how));
    stages.queries.fill(x.q.at({x.q_of(task->batch), task->top, 0}));
    while (!steps.empty()) {
      const int next = steps.pop();
      stages.keys.fill(x.k.at({k, next, 0}, how));
      stages.keys.fill(x.v.at({v, key, 0}, how));
      key = next;
    }
    stages.keys.fill(x.v.at({v, key, 0}, how));
  }
}

/// Takes all the steps of a task that has any, for its 64 queries from row `top`.
template <class Arguments, int Consumers, int Width>
__device__ __forceinline__ void attend(const Arguments& x, attention_stages<Arguments>& stages,
                                       const tile::turns<Consumers>& turn,
                                       const typename Arguments::task_type& task, int top,
                                       running_softmax& softmax,
                                       consumer_tile<float, Width>& sums) {
  using element = typename Arguments::element;
  auto steps = task.steps;
  consumer_tile<float, Arguments::tiling::keys> scores;

  const auto [all_queries] = stages.queries.wait();
  const auto q = all_queries.template part<consumer_rows, Width>(top, 0);
  const auto [first_k] = stages.keys.wait();
  turn.take();
  tile::mma_async(scores, q, first_k.transposed(), /*adds=*/false);
  turn.pass();

  const auto queries =
      tile::map([&](int row) { return x.schedule.query_at(task, top + row); }, sums.row_indices());
  // Once a step's dot products have come.
  const auto weigh = [&] {
    const int key = steps.pop();
    if (steps.empty()) stages.queries.release();
    detail::apply_rules(x.schedule.rules, queries, key, scores);
    softmax.weigh(scores);
  };
  // Once the last product of values has ended, its registers are free for the next weights. The
  // stage that this gives back has those values, or the first time round the first keys.
  const auto hand_over = [&] {
    tile::wait_for_mma(sums, scores);
    stages.keys.release();
    softmax.rescale(sums);
    return tile::as_matrix_a<element>(scores);
  };

  tile::wait_for_mma(scores);
  weigh();
  while (!steps.empty()) {
    // This wait also keeps the compiler from moving the exponentials past the next one.
    const auto [k] = stages.keys.wait();
    const auto weights = hand_over();
    turn.take();
    tile::mma_async(scores, q, k.transposed(), /*adds=*/false);
    const auto [v] = stages.keys.wait();
    tile::mma_async(sums, weights, v);
    turn.pass();
    tile::wait_for_mma<1>(scores);
    stages.keys.release();
    weigh();
  }
  const auto [last_v] = stages.keys.wait();
  tile::mma(sums, hand_over(), last_v);
  stages.keys.release();
}

/// Those of 64 queries from row `top`: in the output, or else where the merge will find them.
template <class Arguments, int Width>
__device__ __forceinline__ void store_results(const Arguments& x,
                                              attention_stages<Arguments>& stages,
                                              const typename Arguments::task_type& task, int top,
                                              const consumer_tile<float, Width>& means,
                                              const consumer_tile<scaled_sum<float>>& totals) {
  const auto rows = means.row_indices() + top;
  if (task.slot >= 0) {
    const auto& parts = x.division.parts;
    const auto starts = tile::map([&](int row) { return parts.place_of(task.slot, row); }, rows);
    tile::store_rows(parts.means, starts, means);
    return tile::store_rows(parts.weights, starts, totals);
  }
  if constexpr (Arguments::has_writer) {
    if (x.stacked_out.extent(0) > 0)
      return stages.writer.store(x.stacked_out, {x.out_of(task.batch), task.top + top, 0}, means);
  }
  const index_t e = x.out.extent(Arguments::rank - 1);
  const auto in_out = [&](int row) { return x.schedule.results_of(task, row, e); };
  tile::store_rows(x.out, tile::map(in_out, rows), means);
}

template <class Arguments, class Roles>
__device__ __forceinline__ void consume(const Arguments& x, attention_stages<Arguments>& stages,
                                        Roles roles) {
  const tile::turns turn(roles);
  const int top = roles.consumer() * consumer_rows;
  while (const auto* task = stages.tasks.next()) {
    running_softmax softmax(x.schedule.rules.pending_scale());
    consumer_tile<float, Arguments::tiling::width> sums;
    if (!task->steps.empty()) detail::attend(x, stages, turn, *task, top, softmax, sums);
    detail::store_results(x, stages, *task, top, softmax.means(sums), softmax.totals());
  }
}

template <class Arguments>
static __global__ void __launch_bounds__(bound_if(Arguments::is_built,
                                                  Arguments::tiling::roles::threads),
                                         Arguments::tiling::blocks)
    attention_tensor_core([[maybe_unused]] const __grid_constant__ Arguments x) {
  if constexpr (Arguments::is_built) {
    const typename Arguments::tiling::roles roles;
    tile::allocator shared;
    attention_stages<Arguments> stages{
        {shared, roles}, {shared, roles}, {shared, roles}, typename Arguments::writer(shared)};
    x.q.prefetch();
    x.k.prefetch();
    x.v.prefetch();
    block_tasks tasks(x.schedule, x.division);
    if (roles.joins_producers()) {
      detail::produce(x, stages, tasks);
    } else {
      detail::consume(x, stages, roles);
    }
  }
}

}  // namespace detail
}  // namespace cb
