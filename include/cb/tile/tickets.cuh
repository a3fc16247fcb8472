// What blocks need in order to wait for each other within one launch: an order in which that is
// safe, and words of memory that start as zeros.
#pragma once

#include <cb/core/runtime/launch.cuh>
#include <cb/core/runtime/scratch.cuh>
#include <cb/tile/dependent_launch.cuh>
#include <cb/tile/warp.cuh>

#include <cuda/atomic>

namespace CB_LOCAL cb {
namespace detail {

using shared_word = cuda::atomic_ref<std::uint64_t, cuda::thread_scope_device>;

/// Hundreds of blocks may be waiting at once. If their words shared a cache line, they would queue
/// up there, and hold up the very store that they wait for.
inline constexpr int words_in_line = cache_line_bytes / sizeof(std::uint64_t);

/// Blocks that wait need many others beside them, so their kernels ask for `wanted` blocks on each
/// multiprocessor. Those of sm_75 have room for only 1024 threads.
constexpr int blocks_at_once([[maybe_unused]] int threads, int wanted) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 800
  wanted = lesser(wanted, 1024 / threads);
#endif
  return wanted;
}

/// CUDA may start blocks in any order. But a block with a lower ticket has surely started, so it is
/// safe to wait for. Every thread of the block must call it. With no counter, nobody waits.
__device__ inline index_t take_ticket(std::uint64_t* counter) {
  if (counter == nullptr) return block_x();
  __shared__ index_t ticket;
  if (thread_x() == 0)
    ticket =
        static_cast<index_t>(shared_word(*counter).fetch_add(1, cuda::std::memory_order_relaxed));
  __syncthreads();
  return ticket;
}

/// Words that a kernel is to clear, for the one behind it.
struct words_to_clear {
  register_array<std::uint64_t, 2>* pairs;
  index_t count;  // of pairs

  /// For the whole grid.
  __device__ void clear() const {
    CB_UNROLL_BY(1)
    for (index_t i = thread_in_grid(); i < count; i += threads_in_grid())
      detail::store_array(&pairs[i][0],
                          detail::make_array<std::uint64_t, 2>([](int /*e*/) { return 0; }));
  }
};

/// Unlike a `cudaMemsetAsync`, it lets the kernel behind it start early.
template <int Threads>
static __global__ void __launch_bounds__(Threads) clear_words(words_to_clear words) {
  wait_for_previous_kernel();
  let_next_kernel_start();
  words.clear();
}

/// Scratch of zeros, to be handed out in whole cache lines.
class cleared_words {
 public:
  /// `start(words_to_clear)` enqueues a kernel that clears them beside its own work, which saves a
  /// launch.
  template <class Start>
  cleared_words(const context& ctx, index_t count, const Start& start) : memory_(ctx, count / 2) {
    start(words_to_clear{memory_.data(), count / 2});
  }

  cleared_words(const context& ctx, index_t count)
      : cleared_words(ctx, count, [&](const words_to_clear& words) {
          constexpr int threads = 256;
          detail::enqueue(ctx, {.name = "clear_words", .dependent_launch = true},
                          {ceil_div(words.count, threads), threads}, clear_words<threads>, words);
        }) {}

  /// Null for none.
  std::uint64_t* take(index_t count) {
    if (count == 0) return nullptr;
    taken_ += count;
    return reinterpret_cast<std::uint64_t*>(memory_.data()) + (taken_ - count);
  }

 private:
  scratch<register_array<std::uint64_t, 2>> memory_;
  index_t taken_ = 0;
};

}  // namespace detail
}  // namespace cb
