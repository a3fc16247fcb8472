// The tensor-core kernel for builds with no `wgmma`. It is `register_tiled` with a warp where that
// has a thread: `cp.async` fills a pipeline of stages some steps ahead, `ldmatrix` loads fragments
// into the lanes' registers, and `mma.sync` multiplies 16 by 8 tiles.
#pragma once

#include <cb/algorithms/matmul/tensor_core/tuning.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// A warp's part of its block's tile.
template <class Tuning>
struct warp_tile : product_sums<tensor_accumulator_t<typename Tuning::element>, Tuning::warp_rows,
                                Tuning::warp_columns> {
  __device__ static int top() {
    return static_cast<int>(threadIdx.x / warp_size / Tuning::warps_across * Tuning::warp_rows);
  }
  __device__ static int left() {
    return static_cast<int>(threadIdx.x / warp_size % Tuning::warps_across * Tuning::warp_columns);
  }
};

/// With split operands, a step is six passes over pairs of planes: those that matter least come
/// first.
__device__ inline int plane_in_pass(int pass, bool of_a) {
  constexpr int low = low_plane, middle = middle_plane, high = high_plane;
  const int other = pass < 2 ? low : pass < 5 ? middle : high;
  return pass == 2 || (pass % 2 == 0) == of_a ? other : high;
}

template <class Tuning, bool AMnMajor, bool BMnMajor, class OfA, class OfB>
__device__ void ampere_main_loop(warp_tile<Tuning>& total, const OfA& a, const OfB& b,
                                 const tile_task& task) {
  using T = typename Tuning::element;
  using B = typename Tuning::b_element;
  using element = tensor_element_t<T>;
  using a_tile = operand_tile<T, Tuning::rows, AMnMajor, Tuning::depth>;
  using b_tile = operand_tile<B, Tuning::columns, BMnMajor>;
  constexpr int passes_per_step = Tuning::planes == 1 ? 1 : 6;
  constexpr int block_depth = ptx::fragment<element>::depth, k_blocks = Tuning::depth / block_depth;
  const int passes = static_cast<int>(task.last_step - task.first_step) * passes_per_step;
  const int stages = Tuning::stages_in(running_generation());
  const auto stage = [&](int pass) {
    return shared_address(dynamic_shared<unsigned char>()) + pass % stages * Tuning::stage_bytes;
  };

  auto from_a =
      a.template loader<a_tile, Tuning::threads, Tuning::copy_bytes>(task.batch, task.top);
  auto from_b =
      b.template loader<b_tile, Tuning::threads, Tuning::copy_bytes>(task.batch, task.left);
  // Copies start in mid-pass, away from the barrier, and a's apart from b's. Where they wait in
  // registers, each has half of a pass.
  const auto fetch = [&](int pass, int s) {
    const auto first_k = [&](bool of_a) {
      const int step = static_cast<int>(task.first_step) + pass / passes_per_step;
      const int plane = Tuning::planes == 1 ? 0 : plane_in_pass(pass % passes_per_step, of_a);
      return (step * Tuning::planes + plane) * Tuning::depth;
    };
    if (s == (running_generation() == generation::turing ? 0 : k_blocks / 4))
      from_a.fetch(a_tile(stage(pass)), first_k(true), pass < passes);
    if (s == k_blocks / 2) {
      from_a.land();
      from_b.fetch(b_tile(stage(pass) + Tuning::a_bytes), first_k(false), pass < passes);
      ptx::commit_copies();
    }
  };

  // One k-block is read while the one before is multiplied, even across the barrier between passes.
  // But there are registers for only one of doubles, or beside Turing's copies of the largest tile.
  const bool holds_much = running_generation() == generation::turing &&
                          Tuning::warp_rows * Tuning::warp_columns >= 4096;
  const int ahead = sizeof(T) == 8 || holds_much ? 0 : 1;
  tile::matrix_a<element, Tuning::warp_rows, block_depth> of_a[2];
  tile::matrix_b<element, block_depth, Tuning::warp_columns> of_b[2];
  const auto read = [&](int pass, int s) {
    if (s == 0) {
      from_b.land();
      ptx::wait_for_copies<Tuning::most_stages - 2>();
      __syncthreads();  // this pass's stage is full, and the last pass's is free
    }
    of_a[s % 2].load(
        a_tile(stage(pass)).template part<Tuning::warp_rows, Tuning::depth>(total.top(), 0), s);
    of_b[s % 2].load(b_tile(stage(pass) + Tuning::a_bytes)
                         .template part<Tuning::warp_columns, Tuning::depth>(total.left(), 0)
                         .transposed(),
                     s);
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
        tile::mma(sums, of_a[s % 2], of_b[s % 2]);
        fetch(next_pass + stages - 1, next_k_block);
      }
    }
  };
  if constexpr (Tuning::shortest_chain == 0) {
    multiply(0, passes, total);
  } else {
    // Each chain's end leaves the tensor cores idle a while, but split precision needs one each
    // step.
    constexpr int most_chains = 4;
    const int passes_in_chain =
        Tuning::planes > 1 ? passes_per_step
                           : greater(ceil_div(passes, most_chains), Tuning::shortest_chain);
    warp_tile<Tuning> chain;
    for (int pass = 0; pass < passes; pass += passes_in_chain) {
      multiply(pass, lesser(pass + passes_in_chain, passes), chain);
      total.take_from(chain);
    }
  }
}

template <class Tuning, class A, class B, class Destination, class Schedule = tile_schedule>
static __global__ void __launch_bounds__(bound_if(Tuning::is_built, Tuning::threads),
                                         Tuning::blocks_per_multiprocessor)
    matmul_ampere([[maybe_unused]] A a, [[maybe_unused]] B b, [[maybe_unused]] Destination to,
                  [[maybe_unused]] Schedule schedule, [[maybe_unused]] gate only_if) {
  if constexpr (Tuning::is_built) {
    if (!schedule.has_task(block_x())) return;
    const auto task = schedule.task(block_x());
    wait_for_previous_kernel();
    if (!only_if.is_open()) return;
    warp_tile<Tuning> mine;
    const auto box = [&] {
      return detail::box_within(to, task, mine.top(), mine.left(), Tuning::warp_rows,
                                Tuning::warp_columns);
    };
    if (to.is_final) to.out.prefetch_operands(box());
    if constexpr (Tuning::is_only_k_major) {
      detail::ampere_main_loop<Tuning, false, false>(mine, a, b, task);
    } else {
      detail::with_layouts<typename Tuning::element, typename Tuning::b_element>(
          a.k_major, b.k_major, [&](auto a_mn_major, auto b_mn_major) {
            detail::ampere_main_loop<Tuning, a_mn_major.value, b_mn_major.value>(mine, a, b, task);
          });
    }
    if (!to.is_final) let_next_kernel_start();  // which is small, and can wait beside this one
    __syncthreads();  // the stages are free, to hold a patch for each warp
    detail::store_patches(
        mine, dynamic_shared<typename warp_tile<Tuning>::buffer>()[thread_x() / warp_size], to,
        box(), to.is_transposed);
  }
}

/// All tunings share this, since each copy of it would cost compile time.
template <class A, class B, class Output, class OfA, class OfB, class Kernel>
void start_ampere(const context& ctx, const tensor_product<A, B, Output, OfA, OfB>& p,
                  const product_plan& plan, Kernel kernel, int warp_columns,
                  std::size_t stage_bytes) {
  const tile_schedule schedule(p.size, plan.tile, plan.slices);
  detail::with_destination<tensor_accumulator_t<A>>(
      ctx, schedule, warp_columns, plus_times{}, p.out, p.only_if, [&](const auto& to) {
        detail::enqueue(ctx, schedule.options("matmul_ampere", plan.tile),
                        {schedule.tasks(), plan.warps * warp_size, plan.stages * stage_bytes},
                        kernel, p.a, p.b, to, schedule, p.only_if);
      });
}

template <class... Tunings, class A, class B, class Output, class OfA, class OfB>
void multiply_on_ampere(const context& ctx, const tensor_product<A, B, Output, OfA, OfB>& p) {
  using accumulator = tensor_accumulator_t<A>;
  detail::with_cheapest_plan<Tunings...>(
      p.traits(detail::vectorizable<sums_in_vector<accumulator>>(p.out.c)),
      [&]<class Tuning>(const product_plan& plan) {
        detail::start_ampere(
            ctx, p, plan, matmul_ampere<Tuning, OfA, OfB, product_destination<accumulator, Output>>,
            Tuning::warp_columns, Tuning::stage_bytes);
      });
}

}  // namespace detail
}  // namespace cb
