// The last-block reduction, which needs only one launch. Each block leaves its result in memory and
// takes a ticket. The block that gets the last ticket knows that all the results are there, and
// finishes the job.
#pragma once

#include <cb/core/operand/state.cuh>
#include <cb/core/runtime/scratch.cuh>
#include <cb/tile/group.cuh>

#include <cuda/atomic>

namespace CB_LOCAL cb {
namespace detail {

template <class State>
struct last_block_reduction {
  State* partials;
  unsigned* tickets;  // zero before and after the kernel

  /// Takes thread 0's total. Every thread must call it, and learns whether its block was last.
  __device__ bool is_last_with(const State& total) const {
    bool last = false;
    if (threadIdx.x == 0) {
      partials[blockIdx.x] = total;
      // Releases this block's result, and acquires those of the blocks before it.
      const cuda::atomic_ref<unsigned, cuda::thread_scope_device> taken(*tickets);
      last = taken.fetch_add(1, cuda::std::memory_order_acq_rel) == gridDim.x - 1;
      if (last) taken.store(0, cuda::std::memory_order_relaxed);
    }
    return __syncthreads_or(last ? 1 : 0) != 0;
  }

  /// Every thread of a block of `Threads` brings its `running` total. Returns true in the one
  /// thread whose total is then that of all, combined out of order.
  template <int Threads, class Reducer>
  __device__ bool finish(State& total, const Reducer& reducer) const {
    const tile::group block = tile::this_block<Threads>();
    const running_combiner<Reducer> combine{reducer};
    total = block.reduce(total, combine);
    if (gridDim.x == 1) return threadIdx.x == 0;
    if (!is_last_with(total)) return false;

    total.clear();
    for (unsigned i = threadIdx.x; i < gridDim.x; i += Threads) total.add_any(reducer, partials[i]);
    total = block.reduce(total, combine);
    return threadIdx.x == 0;
  }
};

/// Calls `start(last_block_reduction)`. A small reduction would feel an allocation or a clearing,
/// so it takes what is at hand.
template <class State, class Start>
void with_last_block_reduction(const context& ctx, index_t blocks, Start start) {
  if (blocks == 1) return start(last_block_reduction<State>{});
  const bool lent = !ctx.scratch_source && ctx.borrowed != nullptr &&
                    ctx.borrowed->buffer != nullptr &&
                    blocks * sizeof(State) <= workspace::buffer_bytes;
  const scratch<State> partials(ctx, lent ? 0 : blocks);
  unsigned* const kept = counter_of_stream(ctx);
  const scratch<unsigned> fresh(ctx, kept != nullptr ? 0 : 1);
  fresh.clear(ctx);
  start(last_block_reduction<State>{
      lent ? static_cast<State*>(ctx.borrowed->buffer) : partials.data(),
      kept != nullptr ? kept : fresh.data()});
}

/// The most blocks that a one-launch reduction should use, given how many the device holds at once.
template <class State>
index_t most_blocks(index_t resident, int waves) {
  return lesser(waves * resident, workspace::buffer_bytes / sizeof(State));
}

}  // namespace detail
}  // namespace cb
