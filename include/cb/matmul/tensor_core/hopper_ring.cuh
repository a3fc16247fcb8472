// The ring of stages between the producer and the consumers of the Hopper kernel, and the producer
// itself. Each stage has two barriers: the copy engine completes `full`, and the consumers' warps
// complete `empty`.
#pragma once

#include <cb/matmul/tensor_core/tuning.cuh>
#include <cb/runtime/cuda/tensor_map.cuh>
#include <cb/simt/ptx/tma.cuh>
#include <cb/simt/ptx/wgmma.cuh>

namespace CB_LOCAL cb {
namespace detail {

inline constexpr int store_buffer_bytes = strip_rows * panel_row_bytes;

template <class Tuning>
struct hopper_shared {
  static constexpr int consumer_warps = 4 * Tuning::consumers;
  static constexpr unsigned alignment = 8 * panel_row_bytes;  // the swizzle works on addresses

  unsigned char buffers[Tuning::stages * Tuning::stage_bytes +
                        consumer_warps * Tuning::store_buffers * store_buffer_bytes];
  ptx::mbarrier full[Tuning::stages], empty[Tuning::stages];

  __device__ static hopper_shared& get() {
    auto* const first = dynamic_shared<unsigned char>();
    return *reinterpret_cast<hopper_shared*>(first + (0U - shared_address(first)) % alignment);
  }

  __device__ unsigned a_panels(int stage) const {
    return shared_address(buffers) + stage * Tuning::stage_bytes;
  }
  __device__ unsigned b_panels(int stage) const {
    return a_panels(stage) + Tuning::rows * panel_row_bytes;
  }
  __device__ unsigned char* store_buffers(int warp) {
    return buffers + Tuning::stages * Tuning::stage_bytes +
           warp * Tuning::store_buffers * store_buffer_bytes;
  }
};

/// A place in the ring. Barriers tell one lap from the next by its parity.
template <int Stages>
struct ring_position {
  int stage = 0, lap = 0;

  __device__ void advance() {
    if (++stage < Stages) return;
    stage = 0;
    lap ^= 1;
  }
};

/// A cluster is one block, or two that compute tiles one above the other. Two need the same panels
/// of b, so each loads half for both.
struct cluster_work {
  tile_schedule schedule;
  int tasks, size;

  __device__ int rank() const { return block_x() & (size - 1); }

  /// Blocks stay for the whole product, so the producer is already on the next tile while this one
  /// is stored.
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

struct mapped_factor {
  CUtensorMap map;
  int box_bytes;
  bool k_is_last, batched;

  __device__ ptx::box_corner corner(index_t batch, index_t first, int first_k) const {
    const int b = batched ? static_cast<int>(batch) : 0, span = static_cast<int>(first);
    return k_is_last ? ptx::box_corner{first_k, span, b} : ptx::box_corner{span, first_k, b};
  }
};

/// For one thread.
template <class Tuning>
__device__ void produce(hopper_shared<Tuning>& shared, const mapped_factor& a,
                        const mapped_factor& b, const cluster_work& work) {
  constexpr int a_panels = Tuning::rows / panel_rows, b_panels = Tuning::columns / panel_rows;
  ring_position<Tuning::stages> ring;
  work.for_each_task<Tuning::rows>([&](const tile_task& task) {
    const int last = static_cast<int>(task.last_step) * Tuning::planes;
    for (int step = static_cast<int>(task.first_step) * Tuning::planes; step < last;
         ++step, ring.advance()) {
      const int first_k = step * step_depth<typename Tuning::element>;
      ptx::mbarrier& full = shared.full[ring.stage];
      shared.empty[ring.stage].wait(ring.lap ^ 1);  // on the first lap, at once
      full.arrive_expecting(a_panels * a.box_bytes + b_panels * b.box_bytes);
      CB_UNROLL
      for (int p = 0; p < a_panels; ++p)
        ptx::load_box(shared.a_panels(ring.stage) + p * panel_bytes, a.map,
                      a.corner(task.batch, task.top + p * panel_rows, first_k), full);
      CB_UNROLL
      for (int p = 0; p < b_panels; ++p) {
        const unsigned to = shared.b_panels(ring.stage) + p * panel_bytes;
        const auto corner = b.corner(task.batch, task.left + p * panel_rows, first_k);
        if (work.size == 1) {
          ptx::load_box(to, b.map, corner, full);
        } else if (p * 2 / b_panels == work.rank()) {
          ptx::load_box_to_pair(to, b.map, corner, full);
        }
      }
    }
  });
}

}  // namespace detail
}  // namespace cb
