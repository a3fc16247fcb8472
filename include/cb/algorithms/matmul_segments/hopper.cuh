// The product's kernel for sm_90a, on a ragged schedule. `wgmma` has a fixed number of rows, but
// nearly any number of columns. So where it can, the kernel computes the transpose of c: a group's
// rows are then a tile's columns, and each task multiplies only as many as it has.
#pragma once

#include <cb/algorithms/matmul/tensor_core/hopper.cuh>
#include <cb/algorithms/matmul_segments/schedule.cuh>

namespace CB_LOCAL cb {
namespace detail {

struct ragged_hopper_task : hopper_task {
  int rows;  // of its group
};

/// As `cluster_work`. Both blocks of a cluster have the same rows of a.
template <class Tuning, bool Swapped>
struct ragged_work : hopper_cluster {
  using task_type = ragged_hopper_task;
  static constexpr bool is_ragged = true;
  ragged_schedule schedule;

  __device__ int count() const { return schedule.tasks(); }

  __device__ ragged_hopper_task task(int number) const {
    const ragged_task found = schedule.task(number);
    const auto row = static_cast<int>(found.top),
               column = static_cast<int>(found.left) + rank() * (apart.rows + apart.columns);
    return {{.batch = static_cast<int>(found.batch),
             .slice = 0,
             .top = Swapped ? column : row,
             .left = Swapped ? row : column,
             .first_step = 0,
             .steps = schedule.steps},
            static_cast<int>(found.bottom) - row};
  }

  __device__ static rows_by_columns end_of(const ragged_hopper_task& task, rows_by_columns size) {
    return Swapped ? rows_by_columns{size.rows, task.left + task.rows}
                   : rows_by_columns{task.top + task.rows, size.columns};
  }

  /// The rows of a are always K-major, which spares the loops for other layouts.
  __device__ static ptx::wgmma_form form_of(const ragged_hopper_task& task, ptx::wgmma_form form) {
    if constexpr (!Swapped) return {form.columns, false, form.b_mn_major};
    // The kernel takes the next width that it has.
    return {task.rows, form.a_mn_major, false};
  }
};

/// Each box takes a producer some time, and its height is part of its tensor map. So a has maps for
/// one to four quarters of a tile, and a task takes the lowest that covers its rows.
struct ragged_producer {
  static constexpr int heights = 4;
  tma_operand<1> operand;
  int rows_in_quarter = 0;  // and none for b, which has no groups
  tma_boxes of_height[heights]{};

  __device__ void prefetch() const {
    if (rows_in_quarter == 0) return operand.prefetch();
    for (const tma_boxes& boxes : of_height) ptx::prefetch_tensor_map(boxes.map);
  }

  template <class Tuning>
  __device__ __forceinline__ void produce(stage_ring& ring, bool is_first, int rank,
                                          const ragged_hopper_task& task) const {
    if (rows_in_quarter == 0) return operand.produce<Tuning>(ring, is_first, rank, task);
    int height = 0;
    CB_UNROLL
    for (int h = 1; h < heights; ++h) height += task.rows > h * rows_in_quarter ? 1 : 0;
    const tma_boxes& boxes = of_height[height];
    operand.load_steps<Tuning>(ring, is_first, rank, task, boxes, boxes.count);
  }
};

/// Each of a cluster's `blocks` loads one box of a tile.
template <class T>
ragged_producer make_groups_producer(const context& ctx, const tensor_operand<T, 1>& a,
                                     int tile_rows, int blocks) {
  ragged_producer producer{{{}, {}, 0, /*k_major=*/true, /*multicast=*/blocks > 1, a.slot_of},
                           tile_rows / ragged_producer::heights};
  for (int h = 0; h < ragged_producer::heights; ++h) {
    const int rows = (h + 1) * producer.rows_in_quarter / blocks;
    producer.of_height[h] = {detail::tensor_map_of(ctx.call, a.node, rows, step_bytes), blocks,
                             rows};
  }
  return producer;
}

/// Only a plain store of 16 bits transposes at full speed.
template <class Output>
inline constexpr bool swaps_ragged = may_transpose_by_tma<Output>;

// clang-format off
template <class A, class B, class Output> struct ragged_large : hopper_tuning<A, hopper_parameters{
    .consumers = 2, .least_columns = swaps_ragged<Output> ? 16 : 128, .most_columns = 256, .has_epilogue = !swaps_ragged<Output>}, B> {};
template <class A, class B, class Output> struct ragged_small : hopper_tuning<A, hopper_parameters{
    .consumers = 1, .least_columns = swaps_ragged<Output> ? 16 : 64, .most_columns = 128, .has_epilogue = !swaps_ragged<Output>}, B> {};
// clang-format on

/// Blocks share their rows of a, in clusters, if groups have so many on average.
inline constexpr index_t fewest_rows_to_share = 384;

/// As the kernel sees it. `traits` are the kernel's too.
template <class Tuning, bool Swapped>
product_plan ragged_plan(const product_size& size, const product_traits& traits) {
  constexpr int widest_step = 64, most_odd_tiles = 16;
  const index_t mean = ceil_div(size.m, size.batches);
  // A narrow tile leaves room for more stages, and so keeps more of b in flight. Most groups should
  // still fit in one.
  constexpr index_t narrow = 128;
  const index_t for_group = mean < narrow - 4 ? lesser(mean * 3 / 2, narrow) : mean * 3 / 2,
                wanted =
                    Swapped ? for_group : ceil_div(size.n, ceil_div(size.n, Tuning::most_columns));
  const auto columns = static_cast<int>(clamped<index_t>(
      round_up<index_t>(wanted, widest_step), Tuning::least_columns, Tuning::most_columns));
  const index_t across = ceil_div<index_t>(size.n, Swapped ? Tuning::rows : columns),
                tasks = across * size.batches *
                        ceil_div<index_t>(mean, Swapped ? columns : Tuning::rows);
  // With an odd number of tiles across, one block of the last pair is idle.
  const bool pairs = Tuning::consumers == 2 && traits.may_pair && mean >= fewest_rows_to_share &&
                     (across % 2 == 0 || across > most_odd_tiles);
  product_plan plan{.family = kernel_family::hopper,
                    .tile = {Tuning::rows, columns, step_depth<typename Tuning::element>},
                    .warps = Tuning::consumer_warps,
                    .blocks_per_multiprocessor = tasks <= device_info().multiprocessors
                                                     ? 1
                                                     : Tuning::blocks_per_multiprocessor,
                    .pair = !pairs    ? pairing::none
                            : Swapped ? pairing::down
                                      : pairing::across};
  plan.stages = hopper_layout(plan, traits)
                    .stages_within(static_cast<int>(device_info().shared_bytes_per_multiprocessor) /
                                       plan.blocks_per_multiprocessor -
                                   reserved_shared_bytes);
  return plan;
}

template <class Tuning, class A, class B, class Output, class Offsets>
void start_ragged_hopper(const context& ctx, const tensor_product<A, B, Output>& p,
                         const Offsets& offsets) {
  constexpr bool swapped = swaps_ragged<Output>;
  using work = ragged_work<Tuning, swapped>;
  using destination = product_destination<tensor_accumulator_t<A>, Output>;
  const auto kernel = matmul_hopper<Tuning, destination, ragged_producer, work>;

  product_traits traits = p.traits(/*c_is_aligned=*/true);
  if (swapped) std::swap(traits.a, traits.b);
  traits.may_pair =
      Tuning::consumers == 2 &&
      detail::largest_cluster(ctx.call, kernel, Tuning::threads,
                              device_info().shared_bytes_per_block - reserved_shared_bytes) >= 2;
  const product_plan plan = detail::ragged_plan<Tuning, swapped>(p.size, traits);
  const hopper_layout layout(plan, traits);
  const tile_shape tile =
      swapped ? tile_shape{plan.tile.columns, plan.tile.rows, plan.tile.depth} : plan.tile;

  const ragged_producer of_a =
                            detail::make_groups_producer(ctx, p.a, tile.rows, plan.cluster_size()),
                        of_b{detail::make_tma_operand(ctx, p.b, tile.columns, /*multicast=*/false)};
  staged_operands_of<Output> staged;
  const row_cuts cuts{tile.rows, swapped ? Tuning::width_step(p.b.k_major, true) : tile.rows};
  const product_size seen = swapped ? p.size.transposed() : p.size;
  detail::with_ragged_schedule(
      ctx, p.size, offsets, cuts, tile.columns * plan.cluster_size(), tile.depth,
      [&](const ragged_schedule& schedule, index_t most_tasks) {
        const index_t clusters =
            lesser(most_tasks, device_info().multiprocessors * plan.blocks_per_multiprocessor /
                                   plan.cluster_size());
        detail::enqueue(ctx, ragged_launch("matmul_hopper", tile),
                        {clusters * plan.cluster_size(), Tuning::threads,
                         static_cast<std::size_t>(layout.bytes()), plan.cluster_size()},
                        kernel,
                        hopper_job<destination, ragged_producer, work>{
                            .layout = layout,
                            .only_if = {},
                            .form = {plan.tile.columns, !traits.a.k_major, !traits.b.k_major},
                            .transposed = swapped,
                            .batches = static_cast<int>(seen.batches),
                            .size = {static_cast<int>(seen.m), static_cast<int>(seen.n)},
                            .work = {hopper_cluster(plan), schedule},
                            .operands = {swapped ? of_b : of_a, swapped ? of_a : of_b},
                            .c = detail::make_tma_output(ctx, p.out, swapped),
                            .to = detail::ragged_destination<tensor_accumulator_t<A>>(p.out),
                            .staged = staged});
      });
}

template <class A, class B, class Output, class Offsets>
void multiply_segments_on_hopper(const context& ctx, const tensor_product<A, B, Output>& p,
                                 const Offsets& offsets) {
  using first = std::conditional_t<swaps_ragged<Output>, B, A>;
  using second = std::conditional_t<swaps_ragged<Output>, A, B>;
  using large = ragged_large<first, second, Output>;
  const auto [groups, m, n, k, slices] = p.size;
  const index_t tasks =
      greater(lesser(groups, m) * n / large::rows, m * n / (large::rows * large::most_columns));
  const bool are_few = tasks < device_info().multiprocessors * 2 / 3,
             are_short = !swaps_ragged<Output> && m <= warpgroup_rows * groups;
  if (are_few || are_short)
    return detail::start_ragged_hopper<ragged_small<first, second, Output>>(ctx, p, offsets);
  detail::start_ragged_hopper<large>(ctx, p, offsets);
}

}  // namespace detail
}  // namespace cb
