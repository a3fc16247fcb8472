// Scans of a warp's values and of a block's, in thread order.
#pragma once

#include <cb/tile/block.cuh>

namespace cb {
namespace detail {

template <class T>
__device__ T shuffle_up(const T& value, int distance, unsigned mask = all_lanes) {
  return detail::by_words(value, [=](unsigned word) {
    return __shfl_up_sync(mask, word, static_cast<unsigned>(distance));
  });
}

/// Within each sub-warp of `width` lanes, a power of two, leaves in each of the first `count` the
/// reduction of the values up to its own. `op` sees no other lane's value. This is Hillis and
/// Steele's scan.
template <class T, class Op>
__device__ T scan_lanes(T value, Op op, int count, int width = warp_size,
                        unsigned mask = all_lanes) {
  const int rank = lane() & (width - 1);
  CB_UNROLL
  for (int distance = 1; distance < warp_size; distance *= 2) {
    if (distance >= width) break;
    const T left = detail::shuffle_up(value, distance, mask);
    if (rank >= distance && rank < count) value = op(left, value);
  }
  return value;
}

template <class T>
struct scanned {
  T before, all;
};

/// For a block that is one row of `Threads`, in whole warps: the total of the values before each
/// thread's. Only the last warp gets that of `all`, which saves the others much work. Before the
/// next call with these types, the block must meet a barrier.
template <int Threads, class T, class Op>
__device__ scanned<T> exclusive_block_scan(const T& value, const T& identity, Op op) {
  constexpr int warps = Threads / warp_size;
  __shared__ shared_array<T, warps> of_warp;
  const int warp = thread_x() / warp_size;
  const T up_to_mine = detail::scan_lanes(value, op, warp_size);
  if (lane() == warp_size - 1) of_warp[warp] = up_to_mine;
  const T within_warp = detail::shuffle_up(up_to_mine, 1);
  __syncthreads();
  scanned<T> totals{warp > 0 ? of_warp[0] : identity, identity};
  CB_UNROLL
  for (int earlier = 1; earlier < warps - 1; ++earlier) {
    if (earlier >= warp) break;
    totals.before = op(totals.before, of_warp[earlier]);
  }
  if (warp == warps - 1) totals.all = op(totals.before, of_warp[warp]);
  if (lane() > 0) totals.before = op(totals.before, within_warp);
  return totals;
}

/// The same for counts that the warps have left in shared memory. Every warp gets both sums.
template <int Warps>
__device__ scanned<int> sum_warps(const int* of_warp) {
  scanned<int> sums{};
  CB_UNROLL
  for (int warp = 0; warp < Warps; ++warp) {
    if (warp == thread_x() / warp_size) sums.before = sums.all;
    sums.all += of_warp[warp];
  }
  return sums;
}

}  // namespace detail

/// `op` over the values of the lanes up to this one, itself included. Every lane must call it.
///
/// ```cpp
/// __global__ void scan_each_warp(int* x) {
///   x[threadIdx.x] = cb::warp_scan(x[threadIdx.x], cb::plus{});
/// }
/// ```
template <class T, class Op>
__device__ T warp_scan(const T& value, Op op) {
  const int lanes = detail::lanes_in_warp();
  return detail::scan_lanes(value, op, lanes, warp_size, detail::first_lanes(lanes));
}

/// `op` over the values of the threads up to this one, itself included. Every thread must call it.
/// The block may have any size and shape.
///
/// ```cpp
/// __global__ void scan_one_block(int* x) {
///   x[threadIdx.x] = cb::block_scan(x[threadIdx.x], cb::plus{});
/// }
/// ```
template <class T, class Op>
__device__ T block_scan(const T& value, Op op, detail::call_site at = {}) {
  detail::require_whole_block("block_scan", at);
  auto& of_warp = detail::slot_for_each_warp<T>();
  T total = cb::warp_scan(value, op);
  if (detail::lane() == detail::lanes_in_warp() - 1)
    of_warp[detail::thread_in_block() / warp_size] = total;
  __syncthreads();
  for (int warp = detail::thread_in_block() / warp_size - 1; warp >= 0; --warp)
    total = op(of_warp[warp], total);
  __syncthreads();  // before the next call writes `of_warp`
  return total;
}

}  // namespace cb
