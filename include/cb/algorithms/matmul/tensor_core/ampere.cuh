// The tensor-core kernel for sm_80 and later. It is `register_tiled` with a warp where that has a
// thread: `cp.async` fills a pipeline of stages some steps ahead, `ldmatrix` loads fragments into
// the lanes' registers, and `mma.sync` multiplies 16 by 8 tiles.
#pragma once

#include <cb/algorithms/matmul/tensor_core/ampere_fragments.cuh>
#include <cb/algorithms/matmul/tensor_core/ampere_loader.cuh>
#include <cb/algorithms/matmul/tensor_core/tuning.cuh>

namespace CB_LOCAL cb {
namespace detail {

template <class Tuning>
struct warp_tile {
  using T = typename Tuning::element;
  static constexpr int down = Tuning::warp_rows / fragment_rows, across = Tuning::warp_columns / 16;
  accumulator_fragment<tensor_accumulator_t<T>, Tuning::warp_rows, Tuning::warp_columns>
      accumulators;

  __device__ static int top() {
    return thread_x() / warp_size / Tuning::warps_across * Tuning::warp_rows;
  }
  __device__ static int left() {
    return thread_x() / warp_size % Tuning::warps_across * Tuning::warp_columns;
  }

  struct fragments {
    ptx::fragment<T> a[down], b[across];
  };

  template <bool AMnMajor, bool BMnMajor>
  __device__ static void read(fragments& to, const unsigned char* stage, int s) {
    CB_UNROLL
    for (int i = 0; i < down; ++i)
      to.a[i] = detail::read_fragment<T, AMnMajor, false>(
          stage + s / k_blocks_per_step * Tuning::a_tile_bytes, top() + 16 * i,
          s % k_blocks_per_step);
    CB_UNROLL
    for (int j = 0; j < across; ++j)
      to.b[j] = detail::read_fragment<T, BMnMajor, true, typename Tuning::b_element>(
          stage + Tuning::a_tiles * Tuning::a_tile_bytes, left() + 16 * j, s);
  }

  __device__ void accumulate(const fragments& s) {
    CB_UNROLL
    for (int e = 0; e < down * 2 * across; ++e) {
      const int i = e / (2 * across), j = e % (2 * across);
      ptx::mma(accumulators.values + 4 * e, s.a[i], s.b[j / 2], j % 2);
    }
  }
};

/// With split operands, a step is six passes over pairs of planes: those that matter least come
/// first.
__device__ inline int plane_in_pass(int pass, bool of_a) {
  constexpr int low = low_plane, middle = middle_plane, high = high_plane;
  const int other = pass < 2 ? low : pass < 5 ? middle : high;
  return pass == 2 || (pass % 2 == 0) == of_a ? other : high;
}

template <class Tuning, bool AMnMajor, bool BMnMajor, class T, class B, int BatchAxes>
__device__ void ampere_main_loop(warp_tile<Tuning>& total, const tensor_operand<T, BatchAxes>& a,
                                 const tensor_operand<B, BatchAxes>& b, const tile_task& task) {
  constexpr int passes_per_step = Tuning::planes == 1 ? 1 : 6, stages = Tuning::stages;
  const int passes = static_cast<int>(task.last_step - task.first_step) * passes_per_step;
  const auto stage = [](int pass) {
    return dynamic_shared<unsigned char>() + pass % stages * Tuning::stage_bytes;
  };
  constexpr int k_blocks = Tuning::depth / ptx::fragment<T>::depth;
  async_tile_loader<T, Tuning, Tuning::rows, AMnMajor> from_a(a.node, a.slot_of(task.batch),
                                                              task.top);
  async_tile_loader<B, Tuning, Tuning::columns, BMnMajor> from_b(b.node, b.slot_of(task.batch),
                                                                 task.left);
  // Copies start in mid-pass, away from the barrier, and a's apart from b's.
  const auto fetch = [&](int pass, int s) {
    const auto first_k = [&](bool of_a) {
      const int step = static_cast<int>(task.first_step) + pass / passes_per_step;
      const int plane = Tuning::planes == 1 ? 0 : plane_in_pass(pass % passes_per_step, of_a);
      return (step * Tuning::planes + plane) * Tuning::depth;
    };
    const unsigned to = shared_address(stage(pass));
    if (s == k_blocks / 4) {
      CB_UNROLL
      for (int tile = 0; tile < Tuning::a_tiles; ++tile)
        from_a.fetch(to + tile * Tuning::a_tile_bytes, first_k(true) + tile * step_depth<T>,
                     pass < passes);
    }
    if (s == k_blocks / 2) {
      from_b.fetch(to + Tuning::a_tiles * Tuning::a_tile_bytes, first_k(false), pass < passes);
      ptx::commit_copies();
    }
  };

  // One k-block is read while the one before is multiplied, even across the barrier between passes.
  // Fragments of doubles are so large that there are registers for only one.
  constexpr int ahead = sizeof(T) == 8 ? 0 : 1;
  typename warp_tile<Tuning>::fragments held[2];
  const auto read = [&](int pass, int s) {
    if (s == 0) {
      ptx::wait_for_copies<stages - 2>();
      __syncthreads();  // this pass's stage is full, and the last pass's is free
    }
    total.template read<AMnMajor, BMnMajor>(held[s % 2], stage(pass), s);
  };

  CB_UNROLL_BY(1)
  for (int pass = 0; pass < stages - 1; ++pass) {
    CB_UNROLL
    for (int s = 0; s < k_blocks; ++s) fetch(pass, s);
  }
  if (ahead > 0) {
    read(0, 0);
    fetch(stages - 1, 0);
  }
  const auto multiply = [&](int first_pass, int last_pass, warp_tile<Tuning>& sums) {
    for (int pass = first_pass; pass < last_pass; ++pass) {
      CB_UNROLL
      for (int s = 0; s < k_blocks; ++s) {
        const int next_pass = pass + (s + ahead) / k_blocks, next_k_block = (s + ahead) % k_blocks;
        read(next_pass, next_k_block);
        sums.accumulate(held[s % 2]);
        fetch(next_pass + stages - 1, next_k_block);
      }
    }
  };
  if constexpr (Tuning::shortest_run == 0) {
    multiply(0, passes, total);
  } else {
    // Each run's end leaves the tensor cores idle a while, but split precision needs one each step.
    constexpr int most_runs = 4;
    const int passes_in_run = Tuning::planes > 1
                                  ? passes_per_step
                                  : greater(ceil_div(passes, most_runs), Tuning::shortest_run);
    warp_tile<Tuning> run;
    for (int pass = 0; pass < passes; pass += passes_in_run) {
      multiply(pass, lesser(pass + passes_in_run, passes), run);
      total.accumulators.take_from(run.accumulators);
    }
  }
}

template <class Tuning, class A, class B, class Destination>
static __global__ void __launch_bounds__(bound_if(Tuning::is_built, Tuning::threads),
                                         Tuning::blocks_per_multiprocessor)
    matmul_ampere([[maybe_unused]] A a, [[maybe_unused]] B b, [[maybe_unused]] Destination to,
                  [[maybe_unused]] tile_schedule schedule, [[maybe_unused]] gate only_if) {
  if constexpr (Tuning::is_built) {
    const tile_task task = schedule.task(block_x());
    wait_for_previous_kernel();
    if (!only_if.is_open()) return;
    warp_tile<Tuning> mine;
    detail::with_layouts<typename Tuning::element, typename Tuning::b_element>(
        a.k_major, b.k_major, [&](auto a_mn_major, auto b_mn_major) {
          detail::ampere_main_loop<Tuning, a_mn_major.value, b_mn_major.value>(mine, a, b, task);
        });
    if (!to.is_final) let_next_kernel_start();  // which is small, and can wait beside this one
    __syncthreads();  // the stages are free, to hold a patch for each warp
    detail::store_patches(
        mine.accumulators,
        dynamic_shared<typename decltype(mine.accumulators)::buffer>()[thread_x() / warp_size], to,
        detail::box_within(to, to.batch_of(task), task.top + mine.top(), task.left + mine.left(),
                           Tuning::warp_rows, Tuning::warp_columns));
  }
}

template <class... Tunings, class A, class B, class Output>
void multiply_on_ampere(const context& ctx, const tensor_product<A, B, Output>& p) {
  using accumulator = tensor_accumulator_t<A>;
  detail::with_cheapest_plan<Tunings...>(
      p.traits(detail::vectorizable<sums_in_vector<accumulator>>(p.out.c)),
      [&]<class Tuning>(const product_plan& plan) {
        const tile_schedule schedule(p.size, plan.tile, plan.slices);
        detail::with_destination<accumulator>(
            ctx, schedule, Tuning::warp_columns, plus_times{}, p.out, p.only_if,
            [&]<class To>(const To& to) {
              detail::enqueue(
                  ctx, schedule.options("matmul_ampere", plan.tile),
                  {schedule.tasks(), Tuning::threads, Tuning::stages * Tuning::stage_bytes},
                  matmul_ampere<Tuning, decltype(p.a), decltype(p.b), To>, p.a, p.b, to, schedule,
                  p.only_if);
            });
      });
}

}  // namespace detail
}  // namespace cb
