// Lanes of a warp trade registers, with no memory and no barrier.
#pragma once

#include <cb/core/operand/register_array.cuh>
#include <cb/tile/thread.cuh>

namespace cb {
namespace detail {

inline constexpr unsigned all_lanes = 0xffffffffU;

__device__ inline int lane() { return thread_in_block() % warp_size; }

/// Fewer than 32 in the last warp of a block whose size isn't a multiple of that.
__device__ inline int lanes_in_warp() {
  return lesser(threads_in_block() - (thread_in_block() - lane()), warp_size);
}

__device__ inline unsigned first_lanes(int count) { return all_lanes >> (warp_size - count); }

/// How many lanes before this one have their bit set.
__device__ inline int votes_before(unsigned votes) { return __popc(votes & ((1U << lane()) - 1)); }

/// For every lane: the lanes whose `value` agrees with its own in the lowest `Bits`. It takes a
/// vote for each bit, which is quicker than the instruction for it unless nearly all agree.
template <int Bits>
__device__ unsigned lanes_that_agree(unsigned value) {
  unsigned peers = all_lanes;
  CB_UNROLL
  for (int bit = 0; bit < Bits; ++bit) {
    unsigned alike = 0;
#ifdef __CUDA_ARCH__  // nvcc would test the bit twice, and select
    asm volatile(
        "{ .reg .pred is_set;\n"
        "  setp.ne.u32 is_set, %1, 0;\n"
        "  vote.sync.ballot.b32 %0, is_set, 0xffffffff;\n"
        "  @!is_set not.b32 %0, %0; }"
        : "=r"(alike)
        : "r"(value & 1U << bit));
#else
    const bool is_set = (value & 1U << bit) != 0;
    alike = __ballot_sync(all_lanes, is_set ? 1 : 0) ^ (is_set ? 0 : all_lanes);
#endif
    peers &= alike;
  }
  return peers;
}

/// The hardware shuffles 32 bits, so any other type goes word by word.
template <class T, class Shuffle>
__device__ T by_words(T value, Shuffle shuffle) {
  constexpr int count = ceil_div(sizeof(T), sizeof(unsigned));
  unsigned words[count] = {};
  memcpy(words, &value, sizeof(T));
  CB_UNROLL
  for (int i = 0; i < count; ++i)
    words[i] = shuffle(words[i]);  // NOLINT(modernize-loop-convert): it must unroll
  memcpy(static_cast<void*>(&value), words, sizeof(T));
  return value;
}

template <class T>
__device__ T shuffle_from(const T& value, int source, unsigned mask = all_lanes) {
  return detail::by_words(value, [=](unsigned word) { return __shfl_sync(mask, word, source); });
}

template <class T>
__device__ T shuffle_down(const T& value, int distance, unsigned mask = all_lanes) {
  return detail::by_words(value, [=](unsigned word) {
    return __shfl_down_sync(mask, word, static_cast<unsigned>(distance));
  });
}

/// Within each sub-warp of `width` lanes, a power of two, leaves in the first lane the reduction of
/// the values of the first `count`. Neighbours pair up, so order is kept. `op` sees no other lane's
/// value.
template <class T, class Op>
__device__ T reduce_lanes(T value, Op op, int count, int width = warp_size,
                          unsigned mask = all_lanes) {
  const int rank = lane() & (width - 1);
  CB_UNROLL
  for (int distance = 1; distance < warp_size; distance *= 2) {
    if (distance >= width) break;
    const T right = detail::shuffle_down(value, distance, mask);
    if (rank + distance < count) value = op(value, right);
  }
  return value;
}

}  // namespace detail

/// `op` over the warp's values, in lane order. Every lane must call it, and every lane gets the
/// result.
///
/// ```cpp
/// __global__ void largest_of_warp(const float* in, float* out) {
///   const float largest = cb::warp_reduce(in[threadIdx.x], cb::maximum{});
///   if (threadIdx.x % cb::warp_size == 0) out[threadIdx.x / cb::warp_size] = largest;
/// }
/// ```
template <class T, class Op>
__device__ T warp_reduce(const T& value, Op op) {
  const int lanes = detail::lanes_in_warp();
  const unsigned mask = detail::first_lanes(lanes);
  return detail::shuffle_from(detail::reduce_lanes(value, op, lanes, warp_size, mask), 0, mask);
}

}  // namespace cb
