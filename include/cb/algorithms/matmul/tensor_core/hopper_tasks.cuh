// The tiles that the producers and the consumers of the Hopper kernel both walk through.
#pragma once

#include <cb/algorithms/matmul/tensor_core/tuning.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// A cluster is one block, or two with neighbouring tiles. Two need the same tiles of one operand,
/// so each loads half and multicasts it to both.
struct hopper_cluster {
  int size;
  rows_by_columns apart;  // how far the second block's tile is from the first's

  explicit hopper_cluster(const product_plan& plan)
      : size(plan.cluster_size()),
        apart{plan.pair == pairing::down ? plan.tile.rows : 0,
              plan.pair == pairing::across ? plan.tile.columns : 0} {}

  __device__ int rank() const { return block_x() & (size - 1); }
  __device__ int clusters_in(unsigned blocks) const {
    return static_cast<int>(blocks >> (size - 1));
  }
};

/// A `tile_task` in 32 bits.
struct hopper_task {
  int batch, slice, top, left, first_step, steps;
};

/// The tile scheduler of an ordinary product. `matmul_segments` has another, with the same members.
struct cluster_work : hopper_cluster {
  using task_type = hopper_task;
  static constexpr bool is_ragged = false;
  tile_schedule schedule;

  __device__ int count() const { return static_cast<int>(schedule.tasks()); }

  __device__ hopper_task task(int number) const {
    const tile_task found = schedule.task(number);
    return {.batch = static_cast<int>(found.batch),
            .slice = found.slice,
            .top = static_cast<int>(found.top) + rank() * apart.rows,
            .left = static_cast<int>(found.left) + rank() * apart.columns,
            .first_step = static_cast<int>(found.first_step),
            .steps = static_cast<int>(found.last_step - found.first_step)};
  }

  /// Where a task's results must end, and what multiplies them, given those of the whole job.
  __device__ static rows_by_columns end_of(const hopper_task& /*task*/, rows_by_columns size) {
    return size;
  }
  __device__ static ptx::wgmma_form form_of(const hopper_task& /*task*/, ptx::wgmma_form form) {
    return form;
  }
};

/// The kernel is persistent: blocks stay for the whole product, so the producers are already on the
/// next tile while this one is stored. Working a task out takes as long as a short one does, so a
/// warp does 32 at once, one in each lane.
template <class Work>
class task_queue {
  using task_type = typename Work::task_type;

 public:
  __device__ explicit task_queue(const Work& work)
      : work_(work),
        count_(work.count()),
        number_(work.clusters_in(blockIdx.x)),
        stride_(work.clusters_in(gridDim.x)) {
    if (!Work::is_ragged || has_more()) refill();
  }

  __device__ bool has_more() const { return number_ < count_; }

  __device__ task_type take() {
    if (taken_ == warp_size) refill();
    number_ += stride_;
    return detail::shuffle_from(mine_, taken_++);
  }

 private:
  __device__ void refill() {
    mine_ = work_.task(static_cast<int>(lesser<unsigned>(number_ + lane() * stride_, count_ - 1)));
    taken_ = 0;
  }

  const Work& work_;
  unsigned count_, number_, stride_;
  int taken_ = 0;
  task_type mine_{};
};

}  // namespace detail
}  // namespace cb
