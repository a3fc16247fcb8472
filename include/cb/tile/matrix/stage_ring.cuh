// A ring of stages in shared memory, between those who fill them and those who use them. Each stage
// has two barriers: producers complete `full`, and consumers complete `empty`.
#pragma once

#include <cb/tile/ptx/mbarrier.cuh>
#include <cb/tile/thread.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// Each thread has its own, which keeps its places in the ring.
class stage_ring {
 public:
  /// What the barriers take for each stage.
  static constexpr int barrier_bytes = 2 * sizeof(ptx::mbarrier);

  /// If there are several `blocks`, they are the cluster, and may write to each other's stages. The
  /// barriers follow the stages.
  __device__ stage_ring(unsigned address, int stages, int stage_bytes, int blocks)
      : stage_ring(address, stages, stage_bytes, blocks, address + stages * stage_bytes) {}

  /// The same, with the barriers elsewhere.
  __device__ stage_ring(unsigned address, int stages, int stage_bytes, int blocks,
                        unsigned barriers)
      : first_stage_(address),
        first_barriers_(barriers),
        stages_(stages),
        stage_bytes_(stage_bytes),
        blocks_(blocks) {}

  /// For every thread of those blocks, at the start. It takes so many arrivals to fill a stage, and
  /// so many to empty one.
  __device__ void open(int to_fill, int to_empty) const {
    if (thread_x() < stages_) {
      barriers(thread_x()).full.init(to_fill);
      barriers(thread_x()).empty.init(to_empty);
      ptx::fence_barrier_init();
    }
    __syncthreads();
    if (blocks_ > 1) ptx::cluster_sync();
  }

  /// And at the end, since another block may still arrive at this one's barriers.
  __device__ void close() const {
    if (blocks_ > 1) ptx::cluster_sync();
  }

  struct empty_stage {
    unsigned address;
    ptx::mbarrier& full;
  };

  /// For a producer: waits until the next stage is empty.
  __device__ empty_stage acquire(call_site at = {}) {
    const place now = filled_.advance(stages_);
    auto& [full, empty] = barriers(now.stage);
    const unsigned address = address_of(now.stage);
    empty.wait(now.phase ^ 1, at);  // the first time round, at once
    return {address, full};
  }

  /// For a consumer: the address of the stage that it will wait for next. What follows from that is
  /// best worked out before the wait.
  __device__ unsigned next() const { return address_of(used_.stage); }

  /// For a consumer: waits until the next stage is full, and returns its address.
  __device__ unsigned wait(call_site at = {}) {
    const place now = used_.advance(stages_);
    barriers(now.stage).full.wait(now.phase, at);
    return address_of(now.stage);
  }

  /// For a consumer: the barrier that gives back the oldest stage that it has. A main loop's first
  /// step has none yet, and saves a branch by saying that it isn't `wanted`.
  __device__ ptx::mbarrier& oldest(bool wanted = true) {
    ptx::mbarrier& empty = barriers(released_).empty;
    released_ += wanted ? 1 : 0;
    released_ = released_ == stages_ ? 0 : released_;
    return empty;
  }

  /// For a whole warp that has only multiplied that stage: arrives there once in each of the
  /// blocks.
  __device__ void release(bool wanted = true, call_site at = {}) {
    ptx::mbarrier& empty = oldest(wanted);
    const int lane = thread_x() % warp_size;
    if (wanted && lane < blocks_) empty.arrive_in(lane, at);
  }

 private:
  struct stage_barriers {
    ptx::mbarrier full, empty;
  };

  /// The phase flips each time round, so a barrier can tell one use from the next.
  struct place {
    int stage = 0, phase = 0;

    /// Returns where it was.
    __device__ place advance(int stages) {
      const place before = *this;
      if (++stage == stages) *this = {0, phase ^ 1};
      return before;
    }
  };

  __device__ unsigned address_of(int stage) const { return first_stage_ + stage * stage_bytes_; }
  __device__ stage_barriers& barriers(int stage) const {
    return at_shared_address<stage_barriers>(first_barriers_ + stage * barrier_bytes);
  }

  unsigned first_stage_, first_barriers_;
  int stages_, stage_bytes_, blocks_;
  place filled_, used_;
  int released_ = 0;
};

}  // namespace detail
}  // namespace cb
