// The tensor-core kernel for sm_90a: persistent, and warp-specialised. TMA's copies and `wgmma`'s
// multiplications both run by themselves, so threads have little to do but start them. Two warps
// produce the pipeline's stages, and one or two warpgroups consume them.
#pragma once

#include <cb/algorithms/matmul/tensor_core/hopper_consumer.cuh>
#include <cb/algorithms/matmul/tensor_core/hopper_producer.cuh>
#include <cb/algorithms/matmul/tensor_core/hopper_store.cuh>
#include <cb/tile/matrix/roles.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// What a block reads first comes first, where it shares a line of the constant cache.
template <class Destination>
struct hopper_job {
  hopper_layout layout;
  gate only_if;
  ptx::wgmma_form form;
  bool swapped;  // whether the operands have traded places, so that a tile is stored transposed
  int batches;
  rows_by_columns size;  // of the output, as the kernel sees it
  cluster_work work;
  tma_operand<decltype(Destination::out)::batch_axes> operands[2];
  tma_output c;
  Destination to;
};

template <class Tuning, class Destination>
__device__ __forceinline__ void consume(stage_ring& ring, store_buffers buffers,
                                        const hopper_job<Destination>& job, int warp,
                                        task_queue tasks) {
  consumer<Tuning> main_loop(ring, warp / warps_in_warpgroup);
  typename consumer<Tuning>::sums mine;
  while (tasks.has_more()) {
    const hopper_task task = tasks.take();
    main_loop.multiply(mine, job.form, task.steps);
    let_next_kernel_start();  // no sooner, or its blocks would crowd onto the idle multiprocessors
    const int batch = task.slice * job.batches + task.batch, top = task.top + warp * fragment_rows;
    const int rows = lesser(job.size.rows - top, fragment_rows),
              columns = lesser(job.size.columns - task.left, job.form.columns);
    detail::store_warp_tile(mine, buffers, job.c, job.to,
                            job.swapped ? output_box{batch, task.left, top, columns, rows}
                                        : output_box{batch, top, task.left, rows, columns},
                            job.swapped);
  }
  buffers.drain();
}

template <class Tuning, class Destination>
static __global__ void __launch_bounds__(bound_if(Tuning::is_built, Tuning::threads),
                                         Tuning::blocks_per_multiprocessor)
    matmul_hopper([[maybe_unused]] const __grid_constant__ hopper_job<Destination> job) {
  if constexpr (Tuning::is_built) {
    tile::allocator shared;
    // From a shuffle, addresses stay in registers, and aren't worked out afresh in each step.
    const unsigned for_stores = __shfl_sync(all_lanes, shared.take(job.layout.store_bytes), 0);
    stage_ring ring(for_stores + job.layout.store_bytes, job.layout.stages, job.layout.stage_bytes,
                    job.work.size);
    const int warp = uniform_warp(), operand = warp - Tuning::consumer_warps;
    const bool produces = operand == 0 || operand == 1;

    // All this may happen while the kernel ahead still runs.
    if (produces && ptx::elect_one()) {
      ptx::prefetch_tensor_map(job.operands[operand].whole.map);
      ptx::prefetch_tensor_map(job.operands[operand].last.map);
    }
    ring.open(/*to_fill=*/2, /*to_empty=*/Tuning::consumer_warps * job.work.size);
    const task_queue tasks(job.work);

    wait_for_previous_kernel();
    if (!job.only_if.is_open()) return;
    if (tile::roles<Tuning::consumers, Tuning::producer_registers>::joins_producers()) {
      if (produces)
        detail::produce<Tuning>(ring, job.operands[operand], operand == 0, job.work.rank(), tasks);
      __syncwarp();
    } else {
      detail::consume<Tuning>(ring, {for_stores, warp}, job, warp, tasks);
    }
    ring.close();
  }
}

template <class Tuning, class A, class B, class Output>
void start_hopper(const context& ctx, const tensor_product<A, B, Output>& p,
                  const product_plan& plan) {
  auto a = p.a;
  auto b = p.b;
  if constexpr (Tuning::may_swap) {
    if (plan.swapped) std::swap(a, b);
  }
  const bool down = plan.pair == pairing::down, across = plan.pair == pairing::across;
  const auto [rows, columns, depth] = plan.tile;
  const product_size size = plan.seen(p.size);
  const tile_schedule schedule(size, plan.cluster_tile(), plan.slices);
  const cluster_work work{schedule,
                          static_cast<int>(schedule.tasks()),
                          plan.cluster_size(),
                          {down ? rows : 0, across ? columns : 0}};
  const hopper_layout layout(plan, b.k_major);
  const index_t clusters = lesser(
      schedule.tasks(), device_info().multiprocessors * plan.blocks_per_multiprocessor / work.size);
  const launch_options options = schedule.options(
      "matmul_hopper", plan.swapped ? tile_shape{columns, rows, depth} : plan.tile);

  detail::with_destination<tensor_accumulator_t<A>>(
      ctx, schedule, columns, plus_times{}, p.out, p.only_if, [&]<class To>(const To& to) {
        detail::enqueue(
            ctx, options,
            {clusters * work.size, Tuning::threads, static_cast<std::size_t>(layout.bytes()),
             work.size},
            matmul_hopper<Tuning, To>,
            hopper_job<To>{
                .layout = layout,
                .only_if = p.only_if,
                .form = {plan.tile.columns, !a.k_major, !b.k_major},
                .swapped = plan.swapped,
                .batches = static_cast<int>(size.batches),
                .size = {static_cast<int>(size.m), static_cast<int>(size.n)},
                .work = work,
                .operands = {detail::make_tma_operand(ctx, a, plan.tile.rows, across),
                             detail::make_tma_operand(ctx, b, plan.tile.columns, down)},
                .c = to.is_final ? detail::make_tma_output(ctx, p.out, plan.swapped) : tma_output{},
                .to = to});
      });
}

template <class Large, class Small, class A, class B, class Output>
void multiply_on_hopper(const context& ctx, const tensor_product<A, B, Output>& p) {
  product_traits traits = p.traits(detail::stores_by_tma(p.out));
  traits.transposes_by_tma = may_transpose_by_tma<Output>;
  traits.may_pair =
      detail::largest_cluster(
          ctx.call, matmul_hopper<Large, product_destination<tensor_accumulator_t<A>, Output>>,
          Large::threads, device_info().shared_bytes_per_block - reserved_shared_bytes) >= 2;
  detail::with_cheapest_plan<Large, Small>(traits, [&]<class Tuning>(const product_plan& plan) {
    detail::start_hopper<Tuning>(ctx, p, plan);
  });
}

}  // namespace detail
}  // namespace cb
