// The pipeline of stages between the producer and the consumers of the Hopper kernel, and the
// producer itself. Each stage has two barriers: TMA completes `full`, and the consumers' warps
// complete `empty`.
#pragma once

#include <cb/matmul/tensor_core/tuning.cuh>
#include <cb/runtime/cuda/tensor_map.cuh>
#include <cb/simt/ptx/tma.cuh>
#include <cb/simt/ptx/wgmma.cuh>

namespace CB_LOCAL cb {
namespace detail {

inline constexpr int store_buffer_bytes = fragment_rows * shared_row_bytes;

template <class Tuning>
struct hopper_shared {
  static constexpr int consumer_warps = 4 * Tuning::consumers;
  static constexpr unsigned alignment = 8 * shared_row_bytes;  // the swizzle works on addresses

  unsigned char buffers[Tuning::stages * Tuning::stage_bytes +
                        consumer_warps * Tuning::store_buffers * store_buffer_bytes];
  ptx::mbarrier full[Tuning::stages], empty[Tuning::stages];

  __device__ static hopper_shared& get() {
    auto* const first = dynamic_shared<unsigned char>();
    return *reinterpret_cast<hopper_shared*>(first + (0U - shared_address(first)) % alignment);
  }

  __device__ unsigned a_tiles(int stage) const {
    return shared_address(buffers) + stage * Tuning::stage_bytes;
  }
  __device__ unsigned b_tiles(int stage) const {
    return a_tiles(stage) + Tuning::rows * shared_row_bytes;
  }
  __device__ unsigned char* store_buffers(int warp) {
    return buffers + Tuning::stages * Tuning::stage_bytes +
           warp * Tuning::store_buffers * store_buffer_bytes;
  }
};

/// A place in the pipeline. The phase flips each time round, so a barrier can tell one use from the
/// next.
template <int Stages>
struct pipeline_state {
  int stage = 0, phase = 0;

  __device__ void advance() {
    if (++stage < Stages) return;
    stage = 0;
    phase ^= 1;
  }
};

/// A cluster is one block, or two that compute tiles one above the other. Two need the same tiles
/// of b, so each loads half and multicasts it to both.
struct cluster_work {
  tile_schedule schedule;
  int tasks, size;

  __device__ int rank() const { return block_x() & (size - 1); }

  /// The kernel is persistent: blocks stay for the whole product, so the producer is already on the
  /// next tile while this one is stored.
  template <int Rows, class F>
  __device__ void for_each_task(F f) const {
    const auto clusters_in = [&](int blocks) { return size == 1 ? blocks : blocks / 2; };
    for (int number = clusters_in(block_x()); number < tasks;
         number += clusters_in(static_cast<int>(gridDim.x))) {
      tile_task task = schedule.task(number);
      task.top += rank() * Rows;
      f(task);
    }
  }
};

/// For boxes of `rows` rows of 128 bytes.
template <class T>
CUtensorMap tensor_map_of(const context& ctx, const tensor_view<T, 3>& x, int rows,
                          CUtensorMapDataType type = raw_bits(sizeof(T))) {
  const auto extent = [&](int axis) { return static_cast<cuuint64_t>(x.extent(axis)); };
  const auto bytes = [&](int axis) {
    return x.extent(axis) > 1 ? static_cast<cuuint64_t>(x.stride(axis)) * sizeof(T) : widest_access;
  };
  return make_tensor_map(ctx.call, x.data(), type,
                         {.extents = {extent(2), extent(1), extent(0)},
                          .stride_bytes = {bytes(1), bytes(0)},
                          .box = {step_depth<T>, static_cast<cuuint32_t>(rows), 1}});
}

struct tma_operand {
  CUtensorMap map;
  int box_bytes;
  bool k_major, batched;

  __device__ ptx::box_corner corner(index_t batch, index_t first, int first_k) const {
    const int b = batched ? static_cast<int>(batch) : 0, span = static_cast<int>(first);
    return k_major ? ptx::box_corner{first_k, span, b} : ptx::box_corner{span, first_k, b};
  }
};

/// For one thread.
template <class Tuning>
__device__ void produce(hopper_shared<Tuning>& shared, const tma_operand& a, const tma_operand& b,
                        const cluster_work& work) {
  constexpr int a_tiles = Tuning::rows / shared_tile_rows,
                b_tiles = Tuning::columns / shared_tile_rows;
  pipeline_state<Tuning::stages> state;
  work.for_each_task<Tuning::rows>([&](const tile_task& task) {
    const int last = static_cast<int>(task.last_step) * Tuning::planes;
    for (int step = static_cast<int>(task.first_step) * Tuning::planes; step < last;
         ++step, state.advance()) {
      const int first_k = step * step_depth<typename Tuning::element>;
      ptx::mbarrier& full = shared.full[state.stage];
      shared.empty[state.stage].wait(state.phase ^ 1);  // the first time round, at once
      full.arrive_expecting(a_tiles * a.box_bytes + b_tiles * b.box_bytes);
      CB_UNROLL
      for (int p = 0; p < a_tiles; ++p)
        ptx::tma_load(shared.a_tiles(state.stage) + p * shared_tile_bytes, a.map,
                      a.corner(task.batch, task.top + p * shared_tile_rows, first_k), full);
      CB_UNROLL
      for (int p = 0; p < b_tiles; ++p) {
        const unsigned to = shared.b_tiles(state.stage) + p * shared_tile_bytes;
        const auto corner = b.corner(task.batch, task.left + p * shared_tile_rows, first_k);
        if (work.size == 1) {
          ptx::tma_load(to, b.map, corner, full);
        } else if (p * 2 / b_tiles == work.rank()) {
          ptx::tma_load_multicast(to, b.map, corner, full);
        }
      }
    }
  });
}

}  // namespace detail
}  // namespace cb
