// Tasks for a block that stays to the end. Its producers are ready for the next task first, so they
// pick it, and tell the consumers.
#pragma once

#include <cb/tile/matrix/allocator.cuh>
#include <cb/tile/matrix/roles.cuh>
#include <cb/tile/matrix/stage_ring.cuh>

namespace CB_LOCAL cb {
namespace tile {

/// Carries each `Task`, of up to 224 bytes, from one producer to the whole block. Every thread of a
/// block with roles makes the queue, and calls `next` until that returns null.
template <class Task>
  requires std::is_trivially_copyable_v<Task>
class task_queue {
  struct alignas(8) message {
    Task task;
    bool has_task;
  };
  static constexpr int stages = 2;

 public:
  /// It has no tiles in shared memory.
  static constexpr int bytes = 0;
  /// What its barriers and tasks take there.
  static constexpr int barrier_bytes =
      stages * (sizeof(message) + detail::stage_ring::barrier_bytes);
  static_assert(barrier_bytes <= detail::most_barrier_bytes,
                "cb::tile::task_queue: a task may have up to 224 bytes");

  /// Takes its room.
  template <int Consumers, int Registers, int Blocks>
  __device__ task_queue(allocator& shared, roles<Consumers, Registers, Blocks> parts)
      : ring_(shared.take_for_barriers(barrier_bytes), stages, sizeof(message), 1),
        leader_(parts.consumer_warps * warp_size) {
    ring_.open(1, parts.threads);
  }

  /// For the producers. The first of their threads calls `pick(Task&)`, which fills the task in, or
  /// returns false if none is left. The task lasts until the next call.
  template <class Pick>
  __device__ __forceinline__ const Task* next(const Pick& pick) {
    if (detail::thread_x() == leader_) {
      auto [address, full] = ring_.acquire();
      auto& sent = detail::at_shared_address<message>(address);
      sent.has_task = pick(sent.task);
      full.arrive();
    }
    __syncwarp();
    return next();
  }

  /// For the consumers: the same task.
  __device__ const Task* next(detail::call_site at = {}) {
    if (holds_task_) ring_.oldest().arrive(at);
    holds_task_ = true;
    const auto& received = detail::at_shared_address<message>(ring_.wait(at));
    // From a vote, the compiler can tell that the whole warp goes the same way.
    return __any_sync(detail::all_lanes, received.has_task ? 1 : 0) != 0 ? &received.task : nullptr;
  }

 private:
  detail::stage_ring ring_;
  int leader_;
  bool holds_task_ = false;
};

}  // namespace tile
}  // namespace cb
