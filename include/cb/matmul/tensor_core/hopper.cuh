// The tensor-core kernel for sm_90a. Copies and multiplications both run by themselves here, so threads have little
// to do but start them, and they specialise: one warpgroup produces stages, and the others consume them.
#pragma once

#include <cb/matmul/tensor_core/hopper_consumer.cuh>
#include <cb/matmul/tensor_core/hopper_store.cuh>

namespace CB_LOCAL cb {
namespace detail {

template <class Destination>
struct hopper_job {
  mapped_factor a, b;
  mapped_output c;
  Destination to;
  cluster_work work;
  gate only_if;
};

template <class Tuning, class Destination>
__device__ void consume(hopper_shared<Tuning>& shared, const hopper_job<Destination>& job, int number) {
  const int warp = 4 * number + thread_x() / warp_size % 4;
  consumer<Tuning> main_loop(shared, number, job.work.size);
  strip_writer<Tuning::store_buffers> writer(shared.store_buffers(warp), job.c.map);

  job.work.template for_each_task<Tuning::rows>([&](const tile_task& task) {
    typename consumer<Tuning>::tile mine;
    with_layouts<typename Tuning::element>(job.a.k_is_last, job.b.k_is_last, [&](auto a_turned, auto b_turned) {
      main_loop.template multiply<a_turned.value, b_turned.value>(mine, static_cast<int>(task.last_step - task.first_step));
    });

    const index_t top = task.top + warp * strip_rows;
    if constexpr (Tuning::store_buffers > 0 && may_be_mapped<decltype(job.to.out)>) {
      if (job.c.exists && mine.lies_within(job.to.out, top, task.left)) return writer.write(mine, job.to.out, task.batch, top, task.left);
    }
    job.to.deliver(task, [&](const auto& out, index_t batch, bool packs) { mine.store(out, batch, top, task.left, packs); });
  });
  writer.drain();
}

template <class Tuning, class Destination>
static __global__ void __launch_bounds__(Tuning::threads, 1) matmul_hopper([[maybe_unused]] const __grid_constant__ hopper_job<Destination> job) {
  if constexpr (this_pass == generation::hopper && Tuning::consumers > 0) {
    if (!job.only_if.is_open()) return;
    auto& shared = hopper_shared<Tuning>::get();
    if (thread_x() == 0) {
      ptx::prefetch_map(job.a.map);
      ptx::prefetch_map(job.b.map);
      for (int stage = 0; stage < Tuning::stages; ++stage) {
        shared.full[stage].init(1);
        shared.empty[stage].init(shared.consumer_warps * job.work.size);
      }
      ptx::fence_barrier_init();
    }
    __syncthreads();
    if (job.work.size > 1) ptx::meet_cluster();

    // From a shuffle, the compiler can tell that the whole warp goes the same way.
    const int warpgroup = __shfl_sync(~0U, thread_x() / ptx::warpgroup_size, 0);
    if (warpgroup == 0) {
      if constexpr (Tuning::consumers == 2) ptx::shrink_registers_to<40>();
      if (thread_x() == 0) produce(shared, job.a, job.b, job.work);
      __syncwarp();
    } else {
      if constexpr (Tuning::consumers == 2) ptx::grow_registers_to<232>();
      consume(shared, job, warpgroup - 1);
    }
    if (job.work.size > 1) ptx::meet_cluster();  // the other block may still arrive at this one's barriers
  }
}

template <class T>
mapped_factor map_factor(const context& ctx, const tensor_factor<T>& x) {
  // As tf32, floats are rounded on the way in, where the tensor core would truncate them.
  const auto type = std::same_as<T, float> ? CU_TENSOR_MAP_DATA_TYPE_TFLOAT32 : raw_bits(sizeof(T));
  return {tensor_map(ctx, x.node, panel_rows, type), x.k_is_last, x.node.extent(0) > 1};
}

template <class Tuning, class T, class Output>
void start_hopper(const context& ctx, const tensor_product<T, Output>& p, int parts, int cluster_size) {
  tile_shape of_cluster = Tuning::shape;
  of_cluster.rows *= cluster_size;
  const tile_schedule schedule(p.size, of_cluster, parts);
  const index_t clusters = lesser(schedule.tasks(), device_info().multiprocessors / cluster_size);
  with_destination<tensor_sum_t<T>, 2>(ctx, schedule, plus_times{}, p.out, p.only_if, [&]<class To>(const To& to) {
    const hopper_job<To> job{map_factor(ctx, p.a), map_factor(ctx, p.b), to.is_final() ? map_output(ctx, p.out) : mapped_output{}, to,
                             {schedule, static_cast<int>(schedule.tasks()), cluster_size}, p.only_if};
    const config shape{clusters * cluster_size, Tuning::threads, sizeof(hopper_shared<Tuning>) + hopper_shared<Tuning>::alignment};
    start_clusters(ctx, shape, cluster_size, matmul_hopper<Tuning, To>, job);
  });
}

template <class... Tunings, class T, class Output>
void multiply_on_hopper(const context& ctx, const tensor_product<T, Output>& p) {
  with_best_tuning<Tunings...>(p.size, sizeof(tensor_sum_t<T>), [&]<class Tuning>(int parts) {
    const index_t tiles_down = ceil_div(p.size.m, Tuning::rows);
    start_hopper<Tuning>(ctx, p, parts, tiles_down % 2 == 0 || tiles_down > 16 ? 2 : 1);  // an odd tile out idles a block
  });
}

}  // namespace detail
}  // namespace cb
