// An epilogue's operands ride the same ring as a and b. After a tile's last step of k, the
// producers go on to the operands' tiles, so those arrive while the tensor cores still work. They
// come piece by piece, as results are stored, and two to a stage.
#pragma once

#include <cb/algorithms/matmul/tensor_core/hopper_producer.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// Those that are staged: views of whole matrices, with elements as large as the results. The
/// consumers load any others themselves.
template <int Most, int BatchAxes>
struct staged_operands {
  unsigned mask = 0;  // has a bit for each
  int count = 0;
  register_array<tma_operand<BatchAxes>, Most> operands;
};

template <int BatchAxes>
struct staged_operands<0, BatchAxes> {
  static constexpr unsigned mask = 0;
};

template <class X, class Output>
concept may_be_staged =
    stored_matrices<X> && sizeof(value_t<X>) == sizeof(typename Output::stored) &&
    std::is_trivially_copyable_v<value_t<X>>;

/// For tiles of so many `rows`.
template <class Output, int Most, int BatchAxes>
void stage_operands(const context& ctx, const Output& out, int rows,
                    staged_operands<Most, BatchAxes>& staged) {
  unsigned bit = 1;
  const auto offer = [&]<class X>(const X& x) {
    if constexpr (may_be_staged<X, Output>) {
      const auto slots = detail::without_repeats(detail::slots_of(x));
      if (detail::suits_tma(slots) && slots.stride(1) != 0 && slots.stride(2) == 1 && bit != 0) {
        tensor_operand<std::remove_const_t<value_t<X>>, BatchAxes> operand{slots, true};
        if constexpr (BatchAxes > 1) operand.slot_of = x.map();
        staged.operands.set(
            staged.count++,
            detail::make_tma_operand(ctx, operand, rows, /*multicast=*/false, /*as_tf32=*/false));
        staged.mask |= bit;
      }
    }
    bit *= 2;
  };
  cuda::std::apply([&](const auto&... x) { (offer(x), ...); }, out.operands);
}

/// For each of the two producers, which take the pieces in turn. Both blocks of a cluster must go
/// through as many stages, so `pieces` counts those beyond the output's edge too.
template <int Rows, int PieceColumns, int Most, int BatchAxes>
__device__ __forceinline__ void produce_operands(stage_ring& ring,
                                                 const staged_operands<Most, BatchAxes>& staged,
                                                 int producer, int pieces, int columns,
                                                 const hopper_task& task) {
  int piece = 0, number = producer;
  CB_UNROLL_BY(1)
  for (int left = pieces * staged.count; left > 0; left -= 2, number += 2) {
    for (; number >= staged.count; number -= staged.count) ++piece;
    const tma_operand<BatchAxes>& x = staged.operands[number];
    const tma_boxes& box = task.top < x.last_starts_at ? x.whole : x.last;
    const int column = task.left + piece * PieceColumns;
    const bool exists = piece < pieces && task.top <= x.last_starts_at && column < columns;
    const auto [stage, full] = ring.acquire();
    if (!ptx::elect_one()) continue;
    if (exists)
      ptx::tma_load(stage + producer * Rows * step_bytes, box.map,
                    {column, task.top, static_cast<int>(x.slot_of(task.batch))}, full);
    full.arrive_expecting(exists ? box.span * step_bytes : 0);
  }
}

/// For a consumer's warp, and one tile of `Rows`.
template <int Rows>
class operand_reader {
 public:
  __device__ operand_reader(stage_ring& ring, unsigned mask, int warp)
      : ring_(ring), mask_(mask), warp_(warp) {}

  __device__ bool has_any() const { return mask_ != 0; }
  __device__ bool has(int number) const { return number < 32 && (mask_ >> number) % 2 != 0; }

  /// The thread's part of the next piece.
  template <class T, int Pairs>
  __device__ __forceinline__ auto take() {
    if (!has_half_) stage_ = ring_.wait();
    const auto pairs = piece_pairs<T>().template read<Pairs>(
        stage_ + ((has_half_ ? Rows : 0) + warp_ * fragment_rows) * step_bytes);
    if (has_half_) release();
    has_half_ = !has_half_;
    return pairs;
  }

  /// After the tile's last piece.
  __device__ void finish() {
    if (has_half_) release();
  }

 private:
  /// Every lane must have read the stage before TMA writes it again.
  __device__ void release() {
    ptx::fence_proxy_async();
    __syncwarp();
    ring_.release();
  }

  stage_ring& ring_;
  unsigned mask_, stage_ = 0;
  int warp_;
  bool has_half_ = false;
};

}  // namespace detail
}  // namespace cb
