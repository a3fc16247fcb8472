// The pipeline of stages between the producers and the consumers of the Hopper kernel, and the
// tiles that both walk through.
#pragma once

#include <cb/algorithms/matmul/tensor_core/tuning.cuh>
#include <cb/tile/ptx/mbarrier.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// TMA completes `full`, and the consumers' warps complete `empty`.
struct stage_barriers {
  ptx::mbarrier full, empty;
};
static_assert(sizeof(stage_barriers) == hopper_layout::barrier_bytes);

/// A block's shared memory: the buffers for stores, then the stages, then their barriers. A stage
/// has a's tile and then b's.
struct hopper_shared {
  unsigned char* buffers;
  unsigned first_stage, first_barriers;  // addresses
  int stages, stage_bytes;

  __device__ explicit hopper_shared(const hopper_layout& layout)
      : buffers(dynamic_shared<unsigned char>()),
        stages(layout.stages),
        stage_bytes(layout.stage_bytes) {
    buffers += (0U - shared_address(buffers)) % hopper_layout::alignment;
    // From a shuffle, these stay in registers, and aren't worked out afresh in each step.
    first_stage = __shfl_sync(all_lanes, shared_address(buffers) + layout.store_bytes, 0);
    first_barriers = first_stage + stages * stage_bytes;
  }

  __device__ unsigned char* buffers_of(int warp) const {
    return buffers + warp * store_buffers * store_buffer_bytes;
  }
  __device__ unsigned tiles(int stage) const { return first_stage + stage * stage_bytes; }
  __device__ stage_barriers& barriers(int stage) const {
    return at_shared_address<stage_barriers>(first_barriers + stage * hopper_layout::barrier_bytes);
  }
};

/// A place in the pipeline. The phase flips each time round, so a barrier can tell one use from the
/// next.
struct pipeline_state {
  int stage = 0, phase = 0;

  __device__ void advance(int stages) {
    if (++stage < stages) return;
    stage = 0;
    phase ^= 1;
  }
};

/// A cluster is one block, or two with neighbouring tiles. Two need the same tiles of one operand,
/// so each loads half and multicasts it to both.
struct cluster_work {
  tile_schedule schedule;
  int tasks, size;
  rows_by_columns apart;  // how far the second block's tile is from the first's

  __device__ int rank() const { return block_x() & (size - 1); }
  __device__ int clusters_in(unsigned blocks) const {
    return static_cast<int>(blocks >> (size - 1));
  }
};

/// A `tile_task` in 32 bits.
struct hopper_task {
  int batch, slice, top, left, first_step, steps;
};

/// The kernel is persistent: blocks stay for the whole product, so the producers are already on the
/// next tile while this one is stored. Working a task out takes as long as a short one does, so a
/// warp does 32 at once, one in each lane.
class task_queue {
 public:
  __device__ explicit task_queue(const cluster_work& work)
      : work_(work), number_(work.clusters_in(blockIdx.x)), stride_(work.clusters_in(gridDim.x)) {
    refill();
  }

  __device__ bool has_more() const { return number_ < static_cast<unsigned>(work_.tasks); }

  __device__ hopper_task take() {
    if (taken_ == warp_size) refill();
    number_ += stride_;
    return detail::shuffle_from(mine_, taken_++);
  }

 private:
  __device__ void refill() {
    const auto number = lesser<unsigned>(number_ + lane() * stride_, work_.tasks - 1);
    const tile_task task = work_.schedule.task(static_cast<int>(number));
    mine_ = {.batch = static_cast<int>(task.batch),
             .slice = task.slice,
             .top = static_cast<int>(task.top) + work_.rank() * work_.apart.rows,
             .left = static_cast<int>(task.left) + work_.rank() * work_.apart.columns,
             .first_step = static_cast<int>(task.first_step),
             .steps = static_cast<int>(task.last_step - task.first_step)};
    taken_ = 0;
  }

  const cluster_work& work_;
  unsigned number_, stride_;
  int taken_ = 0;
  hopper_task mine_{};
};

}  // namespace detail
}  // namespace cb
