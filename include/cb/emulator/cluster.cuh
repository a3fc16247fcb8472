// The blocks that run at once. Usually there is one.
//
// On the host, each `__shared__` variable exists only once. So the blocks of a cluster take turns
// with shared memory, and the others' contents are parked meanwhile.
#pragma once

#include <cb/emulator/shared_memory.cuh>
#include <cb/emulator/threads.cuh>

#include <map>

namespace cb::detail {

/// What TMA or `cp.async` has read for a block, and not yet delivered.
struct bulk_load {
  unsigned barrier;  // its shared address
  int bytes;
  std::function<void()> deliver;
};

/// The true values of one warp's accumulators, while `wgmma` has them.
struct busy_accumulators {
  std::vector<double> values;
  int users = 0;
};

struct emulated_block {
  struct named_barrier {
    int arrived = 0, phase = 0;
  };

  uint3 index;
  std::vector<emulated_thread> threads;
  std::vector<unsigned char> parked;
  std::array<named_barrier, 16> barriers;
  std::vector<bulk_load> loads;
  std::map<const void*, busy_accumulators> accumulators;  // by those of the warp's first lane

  bool has_ended() const {
    return std::ranges::all_of(threads,
                               [](const emulated_thread& t) { return t.status == t.ended; });
  }
};

class emulated_cluster {
 public:
  explicit emulated_cluster(shared_memory& shared) : shared_(shared) {}

  void begin_kernel(int blocks, index_t threads) {
    blocks_.clear();  // a launch that failed leaves some halfway
    blocks_.resize(static_cast<std::size_t>(blocks));
    for (emulated_block& b : blocks_) {
      b.threads.resize(static_cast<std::size_t>(threads));
      for (emulated_thread& t : b.threads) t.index = index_in(blockDim, &t - b.threads.data());
    }
  }

  /// `number` counts the grid's clusters.
  void begin(index_t number) {
    shared_.begin_block();
    phase_ = next_to_arrive_ = rank_ = 0;
    for (int r = 0; r < size(); ++r) {
      emulated_block& b = block(r);
      b.index = index_in(gridDim, number * size() + r);
      b.barriers = {};
      b.loads.clear();
      b.accumulators.clear();
      for (emulated_thread& t : b.threads) t.begin();
      if (r > 0) shared_.park(b.parked);
    }
    blockIdx = block(0).index;
  }

  void switch_to(int rank) {
    if (rank == rank_) return;
    shared_.park(block(rank_).parked);
    shared_.unpark(block(rank).parked);
    rank_ = rank;
    blockIdx = block(rank).index;
  }

  int size() const { return static_cast<int>(blocks_.size()); }
  /// Of the running block.
  int rank() const { return rank_; }
  emulated_block& block(int rank) { return blocks_[static_cast<std::size_t>(rank)]; }

  /// Where that block has what the running one has at `own`. Null unless that is shared memory.
  void* in_block(int rank, void* own) {
    return rank == rank_ ? own : shared_.within_parked(block(rank).parked, own);
  }

  /// How often the cluster's barrier has opened. It doesn't wait for threads that have ended.
  int barrier_phase() {
    const auto threads = static_cast<int>(block(0).threads.size());
    for (; next_to_arrive_ < size() * threads; ++next_to_arrive_) {
      const emulated_thread& t = block(next_to_arrive_ / threads)
                                     .threads[static_cast<std::size_t>(next_to_arrive_ % threads)];
      if (t.status != t.ended && t.cluster_arrivals <= phase_) return phase_;
    }
    next_to_arrive_ = 0;
    return ++phase_;
  }

 private:
  shared_memory& shared_;
  std::vector<emulated_block> blocks_;
  int rank_ = 0;
  int phase_ = 0, next_to_arrive_ = 0;  // of the barrier
};

}  // namespace cb::detail
