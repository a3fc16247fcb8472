// The tensor-core kernel for sm_90a: persistent, and warp-specialised. TMA's copies and `wgmma`'s
// multiplications both run by themselves, so threads have little to do but start them. One
// warpgroup produces the pipeline's stages, and the others consume them.
#pragma once

#include <cb/matmul/tensor_core/hopper_consumer.cuh>
#include <cb/matmul/tensor_core/hopper_store.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// What a block reads first comes first, where it shares a line of the constant cache.
template <class Destination>
struct hopper_job {
  gate only_if;
  bool dependent_launch;
  cluster_work work;
  tma_operand a, b;
  tma_output c;
  Destination to;
};

template <class Tuning, class Destination>
__device__ void consume(hopper_shared<Tuning>& shared, const hopper_job<Destination>& job,
                        int number) {
  const int warp = 4 * number + thread_x() / warp_size % 4;
  consumer<Tuning> main_loop(shared, number, job.work.size);
  fragment_writer<Tuning::store_buffers> writer(shared.store_buffers(warp), job.c);

  job.work.template for_each_task<Tuning::rows>([&](const tile_task& task) {
    typename consumer<Tuning>::tile mine;
    detail::with_layouts<typename Tuning::element>(
        job.a.k_major, job.b.k_major, [&](auto a_mn_major, auto b_mn_major) {
          main_loop.template multiply<a_mn_major.value, b_mn_major.value>(
              mine, static_cast<int>(task.last_step - task.first_step));
        });

    // The kernel ahead may be another host thread's, and still using what is now this one's
    // scratch.
    if constexpr (Tuning::may_launch_early) {
      if (job.dependent_launch) wait_for_previous_kernel();
    }
    const index_t batch = job.to.batch_of(task), top = task.top + warp * fragment_rows;
    job.to.deliver([&]<class Output>(const Output& out) {
      if constexpr (goes_through_buffers<Output, Tuning>) {
        writer.write(mine, out, batch, top, task.left);
      } else {
        mine.store(out, batch, top, task.left, job.to.takes_packs);
      }
    });
  });
  writer.drain();
}

template <class Tuning, class Destination>
static __global__ void __launch_bounds__(bound_if(Tuning::is_built, Tuning::threads), 1)
    matmul_hopper([[maybe_unused]] const __grid_constant__ hopper_job<Destination> job) {
  if constexpr (Tuning::is_built) {
    if (!job.only_if.is_open()) return;
    let_next_kernel_start();
    auto& shared = hopper_shared<Tuning>::get();
    if (thread_x() == 0) {
      for (int stage = 0; stage < Tuning::stages; ++stage) {
        shared.full[stage].init(1);
        shared.empty[stage].init(shared.consumer_warps * job.work.size);
      }
      ptx::fence_barrier_init();
    }
    __syncthreads();
    if (job.work.size > 1) ptx::cluster_sync();

    // From a shuffle, the compiler can tell that the whole warp goes the same way.
    const int warpgroup = __shfl_sync(~0U, thread_x() / ptx::warpgroup_size, 0);
    if (warpgroup == 0) {
      if constexpr (Tuning::consumers == 2) ptx::shrink_registers_to<40>();
      if (thread_x() == 0) detail::produce(shared, job.a, job.b, job.work);
      __syncwarp();
    } else {
      if constexpr (Tuning::consumers == 2) ptx::grow_registers_to<232>();
      detail::consume(shared, job, warpgroup - 1);
    }
    // The other block may still arrive at this one's barriers.
    if (job.work.size > 1) ptx::cluster_sync();
    wait_for_previous_kernel();  // so that the end of a remainder is the end of the whole product
  }
}

template <class T>
tma_operand make_tma_operand(const context& ctx, const tensor_operand<T>& x) {
  // As tf32, floats are rounded on the way in, where the tensor core would truncate them.
  const auto type = std::same_as<T, float> ? CU_TENSOR_MAP_DATA_TYPE_TFLOAT32 : raw_bits(sizeof(T));
  // Rows of zeros beyond an edge are slow to come. Without them, what is left in a shared tile only
  // spoils accumulators that are never stored.
  const int rows = static_cast<int>(x.k_major ? lesser<index_t>(x.node.extent(1), shared_tile_rows)
                                              : shared_tile_rows);
  return {detail::tensor_map_of(ctx, x.node, rows, type), rows * shared_row_bytes, x.k_major,
          x.node.extent(0) > 1};
}

/// If not, each row of a shared tile takes two requests to the L2 cache, and multicast is worth
/// most.
template <class T, class Output>
bool rows_start_on_lines(const tensor_product<T, Output>& p) {
  return p.a.node.stride(1) % step_depth<T> == 0 && p.b.node.stride(1) % step_depth<T> == 0;
}

template <class Tuning, class T, class Output>
void start_hopper(const context& ctx, const tensor_product<T, Output>& p, int slices,
                  bool dependent_launch) {
  bind_context(ctx);
  const bool odd_tile_out = ceil_div(p.size.m, Tuning::rows) % 2 != 0;  // which would idle a block
  const int cluster_size =
      Tuning::multicasts &&
              (!odd_tile_out || (p.size.m > 16 * Tuning::rows && !detail::rows_start_on_lines(p)))
          ? 2
          : 1;
  tile_shape of_cluster = Tuning::shape;
  of_cluster.rows *= cluster_size;
  const tile_schedule schedule(p.size, of_cluster, slices);
  const index_t clusters = lesser(schedule.tasks(), device_info().multiprocessors / cluster_size);
  detail::with_destination<tensor_accumulator_t<T>, 2, true>(
      ctx, schedule, plus_times{}, p.out, p.only_if, [&]<class To>(const To& to) {
        const hopper_job<To> job{p.only_if,
                                 dependent_launch,
                                 {schedule, static_cast<int>(schedule.tasks()), cluster_size},
                                 detail::make_tma_operand(ctx, p.a),
                                 detail::make_tma_operand(ctx, p.b),
                                 to.is_final ? detail::make_tma_output<Tuning>(ctx, p.out)
                                             : detail::make_tma_output<Tuning>(ctx, to.partials),
                                 to};
        const config shape{clusters * cluster_size, Tuning::threads,
                           sizeof(hopper_shared<Tuning>) + hopper_shared<Tuning>::alignment};
        launch_options options = schedule.described("matmul_hopper", Tuning::shape);
        options.cluster_size = cluster_size;
        options.dependent_launch = dependent_launch;
        detail::enqueue(ctx, options, shape, matmul_hopper<Tuning, To>, job);
      });
}

/// Tiles that don't come out even over the multiprocessors leave most of them idle through a last
/// wave. Then it is quicker to stop at the last whole wave, and do the remaining rows with smaller
/// tiles. `Largest` has the whole waves.
template <class Largest, class... Smaller, class T, class Output>
void multiply_on_hopper(const context& ctx, const tensor_product<T, Output>& p) {
  constexpr std::size_t accumulator_bytes = sizeof(tensor_accumulator_t<T>);
  constexpr double second_launch_cycles = 3000;
  const auto start_best = [&](const tensor_product<T, Output>& piece, bool dependent_launch) {
    detail::with_best_tuning<Largest, Smaller...>(
        piece.size, accumulator_bytes, [&]<class Tuning>(int slices) {
          detail::start_hopper<Tuning>(ctx, piece, slices, dependent_launch);
        });
  };
  const auto cycles = [&](const product_size& size) {
    return std::min({estimate_cost(size, Largest::shape, accumulator_bytes).cycles,
                     estimate_cost(size, Smaller::shape, accumulator_bytes).cycles...});
  };

  const index_t tiles_down = detail::rows_start_on_lines(p) ? 1 : 2;
  const index_t group = tiles_down * Largest::rows,
                tiles_in_group = tiles_down * p.size.batches * ceil_div(p.size.n, Largest::columns);
  const index_t multiprocessors = device_info().multiprocessors;
  const index_t whole_waves = ceil_div(p.size.m, group) * tiles_in_group / multiprocessors;
  const index_t cut = whole_waves * multiprocessors / tiles_in_group * group;
  if (cut == 0 || cut >= p.size.m || p.size.fewest_slices > 1) return start_best(p, false);

  const auto most = p.rows(0, cut), remainder = p.rows(cut, p.size.m);
  if (estimate_cost(most.size, Largest::shape, accumulator_bytes).cycles + cycles(remainder.size) +
          second_launch_cycles >=
      cycles(p.size))
    return start_best(p, false);
  detail::start_hopper<Largest>(ctx, most, 1, false);
  start_best(remainder, Largest::may_launch_early);
}

}  // namespace detail
}  // namespace cb
