// Warp specialisation: some of a block's warps only load, and the others only multiply. Neither
// then holds the other up, and on Hopper the loaders give away the registers that they don't need.
#pragma once

#include <cb/tile/matrix/accumulator.cuh>
#include <cb/tile/ptx/warpgroup.cuh>
#include <cb/tile/warp.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// From a shuffle, the compiler can tell that the whole warp goes the same way.
__device__ inline int uniform_warp() { return __shfl_sync(all_lanes, thread_x() / warp_size, 0); }

}  // namespace detail

namespace tile {

/// A block of so many warpgroups of `Consumers`, and after them one of producers. The kernel must
/// have `__launch_bounds__(threads, Blocks)`, which fixes how many registers there are to share. On
/// Hopper a producer keeps `ProducerRegisters` of them, and the consumers get the rest.
template <int Consumers, int ProducerRegisters = 56, int Blocks = 1>
  requires(Consumers >= 1 && Consumers <= 3 && ProducerRegisters % 8 == 0 &&
           ProducerRegisters >= 24 && (Blocks == 1 || (Blocks == 2 && Consumers == 1)))
struct roles {
  /// How many warps consume.
  static constexpr int consumer_warps = Consumers * detail::warps_in_warpgroup;
  /// The size of the block.
  static constexpr int threads = (consumer_warps + detail::warps_in_warpgroup) * warp_size;

  /// Whether this thread produces. Every thread asks once, as the condition of an `if` whose two
  /// branches are the roles, since that is where they trade registers.
  __device__ __forceinline__ static bool joins_producers() {
    // A multiprocessor's only consumer has as many as a thread can use already.
    constexpr bool trades = Consumers * Blocks > 1;
    constexpr int at_start = 65536 / Blocks / threads / 8 * 8,
                  to_consume = (at_start + (at_start - ProducerRegisters) / Consumers) / 8 * 8;
    if (detail::uniform_warp() >= consumer_warps) {
      if constexpr (trades) detail::ptx::shrink_registers_to<ProducerRegisters>();
      return true;
    }
    if constexpr (trades) detail::ptx::grow_registers_to<to_consume>();
    return false;
  }

  /// The number of this thread's warpgroup.
  __device__ static int consumer() { return detail::uniform_warp() / detail::warps_in_warpgroup; }
};

/// Lets consumers start their products in turn, so that the tensor cores work for one while the
/// others do their other arithmetic. FlashAttention 3 calls this ping-pong. Every thread of the
/// consumers makes it once, and all must take equally many turns.
template <int Consumers>
class turns {
 public:
  /// Consumer 0 goes first.
  template <int Registers, int Blocks>
  __device__ explicit turns(roles<Consumers, Registers, Blocks> parts) : own_(parts.consumer()) {
    if (own_ == Consumers - 1) pass();
  }

  /// Waits until the consumer before this one has passed.
  __device__ void take(detail::call_site at = {}) const {
    if constexpr (Consumers > 1) detail::ptx::wait_for_turn(own_, at);
  }

  /// Lets the next consumer go on.
  __device__ void pass(detail::call_site at = {}) const {
    if constexpr (Consumers > 1)
      detail::ptx::give_turn_to(own_ == Consumers - 1 ? 0 : own_ + 1, at);
  }

 private:
  int own_;
};

}  // namespace tile
}  // namespace cb
