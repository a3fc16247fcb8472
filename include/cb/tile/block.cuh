// A block reduces in two steps: each warp by shuffles, then the warps' results through shared
// memory.
#pragma once

#include <cb/tile/warp.cuh>

namespace cb {
namespace detail {

/// A block keeps a state for each warp in shared memory. As a class, this complains only once.
template <class State>
struct small_state {
  static_assert(sizeof(State) <= 1024, "cb: a reduction's state must fit in 1 KiB");
  using type = State;
};

/// One array for a kernel's reductions of T, whatever their operators.
template <class T>
__device__ shared_array<T, warp_size>& slot_for_each_warp() {
  __shared__ shared_array<typename small_state<T>::type, warp_size> slots;
  return slots;
}

/// Leaves in thread 0 the reduction, in order, of lane 0's values in the first `warps` warps. A
/// kernel that knows its blocks to be one row of `Threads`, in whole warps, saves registers by
/// saying so.
template <int Threads = 0, class T, class Op>
__device__ T reduce_warps(T value, Op op, int warps) {
  auto& of_warp = detail::slot_for_each_warp<T>();
  const int warp = thread_in_block() / warp_size;
  if (lane() == 0) of_warp[warp] = value;
  __syncthreads();
  if constexpr (Threads > 0)
    value = detail::reduce_lanes(of_warp[lane() % (Threads / warp_size)], op, warps,
                                 Threads / warp_size);
  else if (warp == 0)
    value = detail::reduce_lanes(of_warp[lane() < warps ? lane() : 0], op, warps, warp_size,
                                 first_lanes(lanes_in_warp()));
  __syncthreads();  // before the next call writes `of_warp`
  return value;
}

/// Leaves in thread 0 the reduction, in order, of the values of the first `count` threads.
template <class T, class Op>
__device__ T reduce_threads(T value, Op op, int count) {
  const int lanes = lesser(count - (thread_in_block() - lane()), warp_size);
  value = detail::reduce_lanes(value, op, lanes, warp_size, first_lanes(lanes_in_warp()));
  return detail::reduce_warps(value, op, ceil_div(count, warp_size));
}

}  // namespace detail

/// `op` over the block's values, in thread order. Every thread must call it, and every thread gets
/// the result. The block may have any size and shape.
///
/// ```cpp
/// __global__ void fill_with_sum(cb::tensor_view<float, 1> out) {
///   const float total = cb::block_reduce(1.0F, cb::plus{});
///   for (const cb::index_t i : cb::grid_stride(out.size())) out(i) = total;
/// }
/// ```
template <class T, class Op>
__device__ T block_reduce(const T& value, Op op, detail::call_site at = {}) {
  detail::require_whole_block("block_reduce", at);
  __shared__ detail::shared_array<T, 1> result;
  const T total = detail::reduce_threads(value, op, detail::threads_in_block());
  if (detail::thread_in_block() == 0) result[0] = total;
  __syncthreads();
  return result[0];
}

}  // namespace cb
