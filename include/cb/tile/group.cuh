// Groups: the threads that work on a tile together.
#pragma once

#include <cb/core/operand/state.cuh>
#include <cb/tile/cluster.cuh>
#include <cb/tile/vector.cuh>
#include <cb/tile/warp_scan.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// An operator, for what asks only for a reducer's `combine`.
template <class Op>
struct combining {
  Op combine;
};

template <class State>
struct small_state<running<State>> {
  using type = running<typename small_state<State>::type>;
};

/// `scan_lanes`, of totals that may be empty. Usually none is, and then no step need test for that.
template <class State, class Reducer>
__device__ running<State> scan_totals(const running<State>& value, const Reducer& reducer,
                                      int count, int width) {
  if (__all_sync(all_lanes, value.any() ? 1 : 0) != 0) [[likely]]
    return running<State>(
        detail::scan_lanes(value.total(), detail::combiner_of(reducer), count, width));
  running<State> total = value;
  CB_UNROLL_BY(1)
  for (int distance = 1; distance < width; distance *= 2) {
    const running<State> left = detail::shuffle_up(total, distance);
    if (const int rank = lane() & (width - 1); rank >= distance && rank < count)
      total = running_combiner<Reducer>{reducer}(left, total);
  }
  return total;
}

}  // namespace detail

/// Groups of threads, and the tiles that they load, compute on and store.
namespace tile {

/// Some lanes of a warp, some warps of a block, or the blocks of a cluster. A block must be one row
/// of whole warps.
///
/// Groups work in step. All lanes of a warp make each call, even if they are in different groups.
/// If groups have several warps, all threads of the block make it.
class group {
 public:
  /// See `this_group` and its kin.
  __device__ group(int lanes, int warps, int warp, index_t index, int blocks = 1, int block = 0)
      : lanes_(lanes), warps_(warps), warp_(warp), blocks_(blocks), block_(block), index_(index) {}

  /// How many threads it has.
  __device__ int size() const { return lanes_ * warps_ * blocks_; }
  /// This thread's place in it.
  __device__ int rank() const { return warp() * warp_size + lane(); }
  /// Its place among the grid's groups.
  __device__ index_t index() const { return index_; }
  /// How many of a warp's lanes it has.
  __device__ int lanes() const { return lanes_; }
  /// This thread's place among those.
  __device__ int lane() const { return detail::thread_x() & (lanes_ - 1); }
  /// The place of this thread's warp in it.
  __device__ int warp() const { return block_ * warps_ + warp_; }

  /// How many blocks it has threads of.
  __device__ int blocks() const { return blocks_; }
  /// The place of this thread's block in it.
  __device__ int block() const { return block_; }

  /// Waits for its threads, whose writes can then be seen.
  __device__ void sync() const {
    warps_ > 1 ? __syncthreads() : __syncwarp();
    if (blocks_ == 1) return;
    detail::arrive_in_cluster(/*publishes=*/true);
    detail::wait_for_cluster();
  }

  /// `op` over its threads' values, in their order. Every thread gets it.
  template <class T, class Op>
  __device__ T reduce(const T& value, const Op& op) const {
    return reduce_warps(detail::reduce_lanes(value, op, lanes_, lanes_), op);
  }

  /// The same, for one value from each warp, which its first lane gives.
  template <class T, class Op>
  __device__ T reduce_warps(const T& value, const Op& op) const {
    if (warps_ == 1 && blocks_ == 1)
      return detail::shuffle_from(value, detail::thread_x() & (warp_size - lanes_));
    const T total = reduce_array(share_among_warps(value), warps_, op);
    __syncthreads();  // before the next call shares other values
    return blocks_ == 1 ? total : reduce_array(share_among_blocks(total), blocks_, op);
  }

  /// `op` over the values of the threads up to this one, itself included.
  template <class T, class Op>
  __device__ T scan(const T& value, const Op& op) const {
    const detail::combining<Op> reducer{op};
    detail::running<T> total = exclusive_scan(detail::running<T>(value), reducer).before;
    total.add(reducer, value);
    return total.total();
  }

  /// For totals that may be empty: that of the threads before this one, and that of all.
  template <class State, class Reducer>
  __device__ detail::scanned<detail::running<State>> exclusive_scan(
      const detail::running<State>& value, const Reducer& reducer) const {
    const auto up_to_mine = detail::scan_totals(value, reducer, lanes_, lanes_);
    const auto in_warp = detail::shuffle_up(up_to_mine, 1);
    auto totals = scan_warps(
        detail::shuffle_from(up_to_mine, (detail::thread_x() % warp_size) | (lanes_ - 1)), reducer);
    if (lane() > 0) totals.before.add_any(reducer, in_warp);
    return totals;
  }

  /// The same, for one total from each warp, which all its lanes give.
  template <class State, class Reducer>
  __device__ detail::scanned<detail::running<State>> scan_warps(const detail::running<State>& value,
                                                                const Reducer& reducer) const {
    if (warps_ == 1 && blocks_ == 1) return {{}, value};
    auto totals = scan_array(share_among_warps(value), warp_, warps_, reducer);
    __syncthreads();  // before the next call shares other values
    if (blocks_ == 1) return totals;
    auto of_blocks = scan_array(share_among_blocks(totals.all), block_, blocks_, reducer);
    of_blocks.before.add_any(reducer, totals.before);
    return of_blocks;
  }

 private:
  /// Returns the values of the first lanes of this group's warps in the block.
  template <class T>
  __device__ const T* share_among_warps(const T& value) const {
    T* const mine = &detail::slot_for_each_warp<T>()[detail::thread_x() / warp_size];
    if (lane() == 0) ::new (static_cast<void*>(mine)) T(value);
    __syncthreads();
    return mine - warp_;
  }

  /// Returns the values of the cluster's blocks. Each writes its own to all.
  template <class T>
  __device__ const T* share_among_blocks(const T& value) const {
    __shared__ detail::shared_array<T, detail::most_blocks_in_cluster> of_block;
    detail::arrive_in_cluster(/*publishes=*/false);  // all have started, and read the last values
    detail::wait_for_cluster();
    if (detail::thread_x() < blocks_)
      ::new (static_cast<void*>(detail::in_block_of_cluster(&of_block[block_], detail::thread_x())))
          T(value);
    __syncwarp();
    detail::arrive_in_cluster(/*publishes=*/detail::thread_x() < warp_size);
    detail::wait_for_cluster();
    return of_block.data();
  }

  /// For a whole warp.
  template <class T, class Op>
  __device__ T reduce_array(const T* values, int size, const Op& op) const {
    const int width = 1 << (warp_size - __clz(size - 1));
    return detail::shuffle_from(
        detail::reduce_lanes(values[detail::lesser(lane() & (width - 1), size - 1)], op, size,
                             width),
        0);
  }

  /// For a whole warp.
  template <class State, class Reducer>
  __device__ detail::scanned<detail::running<State>> scan_array(
      const detail::running<State>* totals, int mine, int size, const Reducer& reducer) const {
    const auto up_to = detail::scan_totals(totals[detail::lesser(lane(), size - 1)], reducer, size,
                                           1 << (warp_size - __clz(size - 1)));
    detail::scanned<detail::running<State>> sums{
        detail::shuffle_from(up_to, detail::greater(mine - 1, 0)),
        detail::shuffle_from(up_to, size - 1)};
    if (mine == 0) sums.before.clear();
    return sums;
  }

  int lanes_;
  int warps_, warp_;  // within the block
  int blocks_, block_;
  index_t index_;
};

/// `count` neighbouring lanes: a power of two, up to 32.
__device__ inline group this_lanes(int count) {
  return {count, 1, 0, detail::thread_in_grid() >> (__ffs(count) - 1)};
}

/// This thread's warp.
__device__ inline group this_warp() { return this_lanes(warp_size); }

/// This thread's block. A kernel that knows how many `Threads` it has saves instructions by saying
/// so.
template <int Threads = 0>
__device__ group this_block() {
#ifdef __CUDA_ARCH__
  [[maybe_unused]] const unsigned thread = threadIdx.x;
  if constexpr (Threads > 0) __builtin_assume(thread < Threads);
#endif
  return {warp_size, (Threads > 0 ? Threads : static_cast<int>(blockDim.x)) / warp_size,
          static_cast<int>(threadIdx.x / warp_size), blockIdx.x};
}

/// `threads` neighbouring threads: all of the block, or a power of two that divides it.
__device__ inline group this_group(int threads) {
  const bool is_block = threads == static_cast<int>(blockDim.x);
  return {detail::lesser(threads, warp_size), detail::ceil_div(threads, warp_size),
          static_cast<int>((threadIdx.x & (is_block ? ~0 : threads - 1)) / warp_size),
          is_block ? blockIdx.x : detail::thread_in_grid() >> (__ffs(threads) - 1)};
}

/// Four neighbouring warps.
__device__ inline group this_warpgroup() { return this_group(4 * warp_size); }

/// This thread's cluster, of up to 8 blocks. Before Hopper, it is one block.
__device__ inline group this_cluster() {
  const detail::cluster_place place = detail::place_in_cluster();
  return {warp_size,
          static_cast<int>(blockDim.x) / warp_size,
          detail::thread_x() / warp_size,
          place.cluster,
          place.blocks,
          place.block};
}

}  // namespace tile
}  // namespace cb
