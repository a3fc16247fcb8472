// One pass of a radix sort, within a block.
#pragma once

#include <cb/algorithms/common/sorting/radix_search.cuh>
#include <cb/algorithms/common/sorting/shared_runs.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// For every lane of a warp: how many elements with its digit the warp has had before this one.
__device__ inline int rank_in_warp(int digit, int* counts, unsigned lanes_before) {
  const unsigned peers = lanes_that_agree<digit_bits>(digit);
  const int earlier = counts[digit], ahead = __popc(peers & lanes_before);
  __syncwarp();
  if (ahead == 0) counts[digit] = earlier + __popc(peers);
  __syncwarp();
  return earlier + ahead;
}

struct digit_slots {
  int first, count;
};

/// A block orders a piece by one digit, stably. A warp has neighbouring elements, 32 at a time, so
/// their ranks rise in their order. Places past the end count as the last digit, and so stay there.
template <class Tile>
class digit_order {
 public:
  static constexpr int items = Tile::items;

  __device__ explicit digit_order(int count) : count_(count) {}

  /// This thread's `at(place)`.
  template <class At>
  __device__ auto own(const At& at) const {
    using T = std::decay_t<decltype(at(0))>;
    const int left = count_ - place(0);
    auto values = detail::zero_bits<register_array<T, items>>();
    CB_UNROLL
    for (int k = 0; k < items; ++k)
      if (k * warp_size < left) values.set(k, at(index_t{place(0)} + k * warp_size));
    return values;
  }

  /// For every thread. `index_at(place)` may read the tile. Returns the slots of the digit
  /// that has this thread's number.
  template <class T, class DigitOf, class IndexAt>
  __device__ __forceinline__ digit_slots store(const Tile& tile,
                                               const register_array<T, items>& values,
                                               const DigitOf& digit_of,
                                               [[maybe_unused]] const IndexAt& index_at) const {
    __shared__ int of_warp[most_sorting_threads / warp_size][digit_bins];
    int* const own_counts = detail::opaque_shared(&of_warp[thread_x() / warp_size][0]);
    CB_UNROLL
    for (int digit = 0; digit < digit_bins; digit += warp_size) own_counts[digit + lane_] = 0;
    __syncwarp();
    const bool has_any = place(0) - lane_ < count_;
    auto slots = detail::zero_bits<register_array<int, items>>();  // at first, a rank above a digit
    if (has_any) {
      const int left = count_ - place(0);
      slots = detail::make_array<int, items>(
          [&](int k) { return digit_of(values[k]) | (k * warp_size < left ? 0 : digit_bins - 1); });
      rank(slots, own_counts);
    }
    __syncthreads();

    // A thread for each digit turns the warps' counts into their first slots.
    const int warps = thread_x() < digit_bins ? ceil_div(count_, items * warp_size) : 0;
    int total = 0;
    CB_UNROLL_BY(4)
    for (int w = 0; w < warps; ++w) total += of_warp[w][thread_x()];
    const int first = detail::exclusive_block_scan<most_sorting_threads>(total, 0, plus{}).before;
    for (int w = 0, slot = first; w < warps; ++w)
      slot += cuda::std::exchange(of_warp[w][thread_x()], slot);
    __syncthreads();

    if (has_any) {
      CB_UNROLL
      for (int k = 0; k < items; ++k) {
        slots[k] = (slots[k] >> digit_bits) + own_counts[slots[k] & (digit_bins - 1)];
        tile.values[slots[k]] = values[k];
      }
    }
    if constexpr (Tile::has_indices) {
      const auto indices = own(index_at);
      __syncthreads();
      CB_UNROLL
      for (int k = 0; k < items; ++k)
        if (has_any) tile.indices[slots[k]] = indices[k];
    }
    return {first, lesser(total, count_ - first)};
  }

 private:
  /// For every lane of a warp: puts each digit's rank in the warp above it, and counts the digits.
  __device__ __forceinline__ void rank(register_array<int, items>& digits, int* counts) const {
    const int first = detail::shuffle_from(digits[0], 0);
    int differences = 0;
    CB_UNROLL
    for (int k = 0; k < items; ++k) differences |= digits[k] ^ first;
    // Keys that are few or in order often agree, and then need no votes.
    if (__all_sync(all_lanes, differences == 0 ? 1 : 0) != 0) {
      if (lane_ == 0) counts[first] = items * warp_size;
      CB_UNROLL
      for (int k = 0; k < items; ++k) digits[k] += (k * warp_size + lane_) * digit_bins;
      return;
    }
    CB_UNROLL
    for (int k = 0; k < items; ++k)
      digits[k] += rank_in_warp(digits[k], counts, (1U << lane_) - 1) * digit_bins;
  }

  __device__ int place(int k) const { return (thread_x() - lane_) * items + k * warp_size + lane_; }

  int count_, lane_ = thread_x() % warp_size;
};

}  // namespace detail
}  // namespace cb
