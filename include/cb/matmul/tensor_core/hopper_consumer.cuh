// The main loop of the Hopper kernel: a warpgroup multiplies its 64 rows of each stage, and hands
// the stage back.
#pragma once

#include <cb/matmul/tensor_core/hopper_pipeline.cuh>

namespace CB_LOCAL cb {
namespace detail {

template <class Tuning>
class consumer {
  using T = typename Tuning::element;

 public:
  using tile = accumulator_fragment<tensor_accumulator_t<T>, Tuning::columns>;

  __device__ consumer(hopper_shared<Tuning>& shared, int number, int cluster_size)
      : shared_(shared), number_(number), cluster_size_(cluster_size) {}

  /// One step's instructions are queued before the last step's are waited for, so the tensor cores
  /// never idle.
  template <bool AMnMajor, bool BMnMajor>
    requires(Tuning::planes == 1)
  __device__ void multiply(tile& total, int steps) {
    int previous = 0;
    for (int step = 0; step < steps; ++step) {
      const int stage = acquire();
      ptx::begin_wgmma();
      start<AMnMajor, BMnMajor>(total, stage, stage, step > 0);
      ptx::commit_wgmma();
      ptx::wait_for_wgmma<1>();
      if (step > 0) release(previous);
      previous = stage;
    }
    ptx::wait_for_wgmma<0>();
    release(previous);
    ptx::pin(total.values);
  }

  /// The six products that matter, least first. The tensor core truncates as it adds, which over a
  /// long k would drift; so it only ever adds up one step.
  template <bool AMnMajor, bool BMnMajor>
    requires(Tuning::planes == split_planes)
  __device__ void multiply(tile& total, int steps) {
    tile of_step;
    const auto product = [&](int a, int b) { start<AMnMajor, BMnMajor>(of_step, a, b, true); };
    for (int step = 0; step < steps; ++step) {
      const int low = acquire(), middle = acquire(), high = acquire();
      ptx::pin(of_step.values);
      ptx::begin_wgmma();
      product(low, high);
      product(high, low);
      ptx::commit_wgmma();
      product(middle, middle);
      ptx::commit_wgmma();
      ptx::wait_for_wgmma<1>();
      release(low);
      product(middle, high);
      product(high, middle);
      ptx::commit_wgmma();
      product(high, high);
      ptx::commit_wgmma();
      ptx::wait_for_wgmma<1>();
      release(middle);
      ptx::wait_for_wgmma<0>();
      release(high);
      ptx::pin(of_step.values);
      total.take_from(of_step);
    }
  }

 private:
  __device__ int acquire() {
    const int stage = state_.stage;
    shared_.full[stage].wait(state_.phase);
    state_.advance();
    return stage;
  }

  /// Either block of a cluster writes to both, so both must hear.
  __device__ void release(int stage) {
    const int lane = thread_x() % warp_size;
    if (lane < cluster_size_) shared_.empty[stage].arrive_in(lane);
  }

  template <bool AMnMajor, bool BMnMajor>
  __device__ void start(tile& accumulator, int a_stage, int b_stage, bool adds) const {
    const std::uint64_t a = ptx::matrix_descriptor(
        shared_.a_tiles(a_stage) + number_ * shared_tile_bytes, shared_tile_bytes);
    const std::uint64_t b = ptx::matrix_descriptor(shared_.b_tiles(b_stage), shared_tile_bytes);
    // In a descriptor's units of 16 bytes: the next k-block is 32 bytes along a row, or 16 rows
    // down if MN-major.
    constexpr int along = k_block_bytes / 16, down = shared_tile_bytes / k_blocks_per_step / 16;
    CB_UNROLL
    for (int s = 0; s < k_blocks_per_step; ++s)
      ptx::wgmma<T, AMnMajor, BMnMajor>(accumulator.values, a + s * (AMnMajor ? down : along),
                                        b + s * (BMnMajor ? down : along), adds || s > 0);
  }

  hopper_shared<Tuning>& shared_;
  int number_, cluster_size_;
  pipeline_state<Tuning::stages> state_;
};

}  // namespace detail
}  // namespace cb
