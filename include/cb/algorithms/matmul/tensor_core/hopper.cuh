// The tensor-core kernel for sm_90a: persistent, and warp-specialised. TMA's copies and `wgmma`'s
// multiplications both run by themselves, so threads have little to do but start them. Two warps
// produce the pipeline's stages, and one or two warpgroups consume them.
#pragma once

#include <cb/algorithms/matmul/tensor_core/hopper_consumer.cuh>
#include <cb/algorithms/matmul/tensor_core/hopper_epilogue.cuh>
#include <cb/algorithms/matmul/tensor_core/hopper_producer.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// What a block reads first comes first, where it shares a line of the constant cache.
template <class Destination, class Producer, class Work = cluster_work>
struct hopper_job {
  hopper_layout layout;
  gate only_if;
  ptx::wgmma_form form;
  bool transposed;  // whether the rows of a tile are the columns of the output
  int batches;
  rows_by_columns size;  // of the output, as the kernel sees it
  Work work;
  Producer operands[2];
  tma_output c;
  Destination to;
  staged_operands_of<decltype(Destination::out)> staged;

  static constexpr int piece_columns =
      store_buffers::columns<typename decltype(Destination::out)::stored>;
  __device__ int pieces() const { return ceil_div(form.columns, piece_columns); }
};

template <class Tuning, class Destination, class Producer, class Work>
__device__ __forceinline__ void produce_all(stage_ring& ring,
                                            const hopper_job<Destination, Producer, Work>& job,
                                            int producer, task_queue<Work> tasks) {
  while (tasks.has_more()) {
    const auto task = tasks.take();
    job.operands[producer].template produce<Tuning>(ring, producer == 0, job.work.rank(), task);
    if constexpr (!std::is_empty_v<decltype(job.staged)>)
      detail::produce_operands<Tuning::rows,
                               hopper_job<Destination, Producer, Work>::piece_columns>(
          ring, job.staged, producer, job.pieces(), job.size.columns, task);
  }
}

template <class Tuning, class Destination, class Producer, class Work>
__device__ __forceinline__ void consume(stage_ring& ring, store_buffers buffers,
                                        const hopper_job<Destination, Producer, Work>& job,
                                        int warp, task_queue<Work> tasks) {
  using output = decltype(job.to.out);
  consumer<Tuning> main_loop(ring, warp / warps_in_warpgroup);
  typename consumer<Tuning>::sums mine;
  while (tasks.has_more()) {
    const auto task = tasks.take();
    const auto box = [&] {
      const int top = task.top + warp * fragment_rows;
      const rows_by_columns end = job.work.end_of(task, job.size);
      const matrix_box tile{task.slice * job.batches + task.batch, top, task.left,
                            lesser(end.rows - top, fragment_rows),
                            lesser(end.columns - task.left, job.form.columns)};
      return job.transposed ? tile.transposed() : tile;
    };
    if (job.to.is_final) job.to.out.prefetch_operands(box(), job.staged.mask);
    main_loop.multiply(mine, job.work.form_of(task, job.form), task.steps);
    let_next_kernel_start();  // no sooner, or its blocks would crowd onto the idle multiprocessors

    if constexpr (!may_store_by_tma<output>) {
      detail::store_by_lanes(mine, buffers, job.to, box(), job.transposed);
    } else if constexpr (output::is_mere_conversion) {
      detail::convert_pieces<Work::is_ragged>(mine, buffers, job.c, job.to, box(), job.transposed);
    } else if (job.to.is_final) {
      detail::finish_pieces(mine, buffers, job.c, job.to.out, box(), job.pieces(),
                            operand_reader<Tuning::rows>(ring, job.staged.mask, warp));
    } else {
      detail::store_patches(
          mine, buffers.borrow<typename decltype(mine)::buffer>(),
          partials_destination<typename decltype(mine)::sum>{job.to.partials, job.to.takes_vectors},
          box(), job.transposed);
    }
  }
  buffers.drain();
}

template <class Tuning, class Destination, class Producer, class Work = cluster_work>
static __global__ void __launch_bounds__(bound_if(Tuning::is_built, Tuning::threads),
                                         Tuning::blocks_per_multiprocessor)
    matmul_hopper(
        [[maybe_unused]] const __grid_constant__ hopper_job<Destination, Producer, Work> job) {
  if constexpr (Tuning::is_built) {
    tile::allocator shared;
    // From a shuffle, addresses stay in registers, and aren't worked out afresh in each step.
    const unsigned for_stores = __shfl_sync(all_lanes, shared.take(job.layout.store_bytes), 0);
    stage_ring ring(for_stores + job.layout.store_bytes, job.layout.stages, job.layout.stage_bytes,
                    job.work.size);
    const int warp = uniform_warp(), operand = warp - Tuning::consumer_warps;
    const bool produces = operand == 0 || operand == 1;

    // All this may happen while the kernel ahead still runs.
    if (produces && ptx::elect_one()) job.operands[operand].prefetch();
    ring.open(/*to_fill=*/2, /*to_empty=*/Tuning::consumer_warps * job.work.size);
    const task_queue tasks(job.work);

    wait_for_previous_kernel();
    if (!job.only_if.is_open()) return;
    if (tile::roles<Tuning::consumers, Tuning::producer_registers>::joins_producers()) {
      if (produces) detail::produce_all<Tuning>(ring, job, operand, tasks);
      __syncwarp();
    } else {
      detail::consume<Tuning>(ring, {for_stores, warp}, job, warp, tasks);
    }
    ring.close();
  }
}

/// All tunings share this, since each copy of it would cost compile time.
template <class A, class B, class Output, class OfA, class OfB, class To, class Producer>
void start_hopper(const context& ctx, const tensor_product<A, B, Output, OfA, OfB>& p,
                  const product_traits& traits, const product_plan& plan,
                  void (*kernel)(hopper_job<To, Producer>), int threads) {
  auto a = p.a;
  auto b = p.b;
  if constexpr (std::same_as<A, B>) {
    if (plan.swapped) std::swap(a, b);
  }
  const bool down = plan.pair == pairing::down, across = plan.pair == pairing::across;
  const auto [rows, columns, depth] = plan.tile;
  const product_size size = plan.seen(p.size);
  const tile_schedule schedule(size, plan.cluster_tile(), plan.slices);
  const cluster_work work{hopper_cluster(plan), schedule};
  const hopper_layout layout(plan, traits);
  const index_t clusters = lesser(
      schedule.tasks(), device_info().multiprocessors * plan.blocks_per_multiprocessor / work.size);
  const launch_options options = schedule.options(
      "matmul_hopper", plan.swapped ? tile_shape{columns, rows, depth} : plan.tile);

  detail::with_destination<tensor_accumulator_t<A>>(
      ctx, schedule, columns, plus_times{}, p.out, p.only_if, [&](const To& given) {
        // An epilogue works on the sums as they lie, so it sees the output as the kernel does.
        const bool differs = plan.swapped != given.is_transposed,
                   turns = differs && finishes_in_pieces<Output> && given.is_final,
                   transposed = differs && !turns;
        const To to = [&] {
          if constexpr (finishes_in_pieces<Output>) {
            if (turns) return To{{given.out.transposed(), given.partials, true}, false, false};
          }
          return given;
        }();
        staged_operands_of<Output> staged;
        if constexpr (!std::is_empty_v<decltype(staged)>) {
          if (to.is_final && traits.epilogue == epilogue_kind::operands)
            detail::stage_operands(ctx, to.out, plan.tile.rows, staged);
        }
        detail::enqueue(
            ctx, options,
            {clusters * work.size, threads, static_cast<std::size_t>(layout.bytes()), work.size},
            kernel,
            hopper_job<To, Producer>{
                .layout = layout,
                .only_if = p.only_if,
                .form = {plan.tile.columns, !a.k_major, !b.k_major},
                .transposed = transposed,
                .batches = static_cast<int>(size.batches),
                .size = {static_cast<int>(size.m), static_cast<int>(size.n)},
                .work = work,
                .operands = {producer_of<OfA>::make(ctx, a, plan.tile.rows, across),
                             producer_of<OfB>::make(ctx, b, plan.tile.columns, down)},
                .c = to.is_final ? detail::make_tma_output(ctx, to.out, transposed) : tma_output{},
                .to = to,
                .staged = staged});
      });
}

template <class Large, class Small, class A, class B, class Output, class OfA, class OfB>
void multiply_on_hopper(const context& ctx, const tensor_product<A, B, Output, OfA, OfB>& p) {
  using destination = product_destination<tensor_accumulator_t<A>, Output>;
  product_traits traits = p.traits(detail::is_aligned_for_hopper(p.out));
  traits.transposes_by_tma = may_transpose_by_tma<Output>;
  traits.may_pair =
      detail::largest_cluster(ctx.call, matmul_hopper<Large, destination, producer_t<OfA>>,
                              Large::threads,
                              device_info().shared_bytes_per_block - reserved_shared_bytes) >= 2;
  detail::with_cheapest_plan<Large, Small>(traits, [&]<class Tuning>(const product_plan& plan) {
    detail::start_hopper(ctx, p, traits, plan, matmul_hopper<Tuning, destination, producer_t<OfA>>,
                         Tuning::threads);
  });
}

}  // namespace detail
}  // namespace cb
