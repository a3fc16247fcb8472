// The tiles that the producers and the consumers of the Hopper kernel both walk through.
#pragma once

#include <cb/algorithms/matmul/tensor_core/tuning.cuh>

namespace CB_LOCAL cb {
namespace detail {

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
