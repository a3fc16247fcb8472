// The producers of the Hopper kernel: one warp for each operand asks TMA to fill the stages.
#pragma once

#include <cb/algorithms/matmul/tensor_core/hopper_tasks.cuh>
#include <cb/tile/matrix/tma_boxes.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// TMA is slow to make zeros for rows beyond an edge, so the last tile has boxes of its own, which
/// leave those out. What stays in shared memory there only spoils accumulators that are never
/// stored.
template <int BatchAxes>
struct tma_operand {
  tma_boxes whole, last;
  int last_starts_at;
  bool k_major, multicast;
  batch_map<BatchAxes> slot_of;

  __device__ void prefetch() const {
    ptx::prefetch_tensor_map(whole.map);
    ptx::prefetch_tensor_map(last.map);
  }

  /// For a whole warp, since the compiler then keeps all this in the uniform registers that TMA
  /// reads.
  template <class Tuning>
  __device__ __forceinline__ void produce(stage_ring& ring, bool is_a, int rank,
                                          const hopper_task& task) const {
    const int first = is_a ? task.top : task.left;
    const tma_boxes& boxes = first < last_starts_at ? whole : last;
    // Half of a cluster may have no tile.
    load_steps<Tuning>(ring, is_a, rank, task, boxes, first <= last_starts_at ? boxes.count : 0);
  }

  /// The same for a tile of `count` of those boxes.
  template <class Tuning>
  __device__ __forceinline__ void load_steps(stage_ring& ring, bool is_a, int rank,
                                             const hopper_task& task, const tma_boxes& boxes,
                                             int count) const {
    constexpr int depth = step_depth<typename Tuning::element>;
    const int offset = is_a ? 0 : Tuning::rows * step_bytes;
    const int batch = static_cast<int>(slot_of(task.batch)), first = is_a ? task.top : task.left;
    const int box_bytes = boxes.span * step_bytes, bytes = count * box_bytes;
    const int end = (task.first_step + task.steps) * Tuning::planes * depth;
    // Calls `load(to, k, full)` for each step, once its stage is empty.
    const auto for_each_step = [&](auto load) {
      CB_UNROLL_BY(1)
      for (int k = task.first_step * Tuning::planes * depth; k < end; k += depth) {
        const auto [stage, full] = ring.acquire();
        if (!ptx::elect_one()) continue;
        load(stage + offset, k, full);
        full.arrive_expecting(bytes);
      }
    };
    // The smallest tiles wait on this loop, so it is kept short.
    if (k_major && !multicast && bytes == box_bytes)
      return for_each_step([&](unsigned to, int k, ptx::mbarrier& full) {
        ptx::tma_load(to, boxes.map, {k, first, batch}, full);
      });
    for_each_step([&](unsigned to, int k, ptx::mbarrier& full) {
      const auto corner =
          k_major ? ptx::box_corner{k, first, batch} : ptx::box_corner{first, k, batch};
      boxes.load_first(count, to, box_bytes, corner, k_major, full, multicast ? rank : 0,
                       multicast ? 2 : 1);
    });
  }
};

/// For tiles of `span` of m or n. As tf32, floats are rounded on the way in, where the tensor core
/// would truncate them.
template <class T, int BatchAxes>
tma_operand<BatchAxes> make_tma_operand(const context& ctx, const tensor_operand<T, BatchAxes>& x,
                                        int span, bool multicast,
                                        bool as_tf32 = std::same_as<T, float>) {
  const auto boxes_for = [&](int part) {
    const int each = !x.k_major  ? warpgroup_rows
                     : multicast ? round_up(ceil_div(part, 2), 8)
                                 : part;
    return tma_boxes{detail::tensor_map_of(ctx.call, x.node, each, step_bytes, as_tf32),
                     ceil_div(part, each), each};
  };
  const auto extent = static_cast<int>(x.node.extent(x.k_major ? 1 : 2));
  const int last_starts_at = (extent - 1) / span * span;
  const tma_boxes last = boxes_for(extent - last_starts_at);
  return {.whole = last_starts_at == 0 || extent % span == 0 ? last : boxes_for(span),
          .last = last,
          .last_starts_at = last_starts_at,
          .k_major = x.k_major,
          .multicast = multicast,
          .slot_of = x.slot_of};
}

/// Makes what a producer needs of an operand, for tiles of `span`. Other kinds of operand
/// specialise it.
template <class Operand>
struct producer_of {
  static auto make(const context& ctx, const Operand& x, int span, bool multicast) {
    return detail::make_tma_operand(ctx, x, span, multicast);
  }
};

template <class Operand>
using producer_t = decltype(producer_of<Operand>::make(std::declval<context>(),
                                                       std::declval<Operand>(), 0, false));

}  // namespace detail
}  // namespace cb
