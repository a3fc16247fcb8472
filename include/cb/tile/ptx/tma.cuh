// TMA, Hopper's Tensor Memory Accelerator: one thread asks for a whole box of an array to be
// copied, and TMA does the addressing, the edges and the swizzling.
#pragma once

#include <cb/tile/ptx/mbarrier.cuh>

#if CB_CUDA
#include <cb/core/runtime/cuda/tensor_map.cuh>
#else
#include <cb/emulator/instructions/tma.cuh>
#endif

namespace cb::detail::ptx {

/// With the fastest axis first. A tensor map has three axes, or five.
struct box_corner {
  int column, row, batch, fourth = 0, fifth = 0;
};

/// True in one lane of the warp, all of which must ask.
__device__ inline bool elect_one([[maybe_unused]] call_site site = {}) {
#if !CB_CUDA
  __syncwarp(~0U, site);
  const unobserved quiet;
  return running_emulator().lane() == 0;
#elif defined(CB_FROM_SM_90)
  int elected = 0;
  asm volatile("{ .reg .pred p; elect.sync _|p, 0xffffffff; selp.b32 %0, 1, 0, p; }"
               : "=r"(elected));
  return elected != 0;
#else
  return threadIdx.x % warp_size == 0;
#endif
}

// clang-format off
#define CB_TMA(before, after, ...)                                                                \
  if constexpr (Axes == 3) {                                                                      \
    asm volatile("cp.async.bulk.tensor.3d" before "[%0, {%1, %2, %3}]" after                      \
                 ::"l"(&map), "r"(at.column), "r"(at.row), "r"(at.batch), "n"(0), "n"(0), __VA_ARGS__ : "memory"); \
  } else {                                                                                        \
    asm volatile("cp.async.bulk.tensor.5d" before "[%0, {%1, %2, %3, %4, %5}]" after              \
                 ::"l"(&map), "r"(at.column), "r"(at.row), "r"(at.batch), "r"(at.fourth), "r"(at.fifth), __VA_ARGS__ : "memory"); \
  }
// clang-format on

/// Elements beyond the array's edges arrive as zeros.
template <int Axes = 3>
__device__ void tma_load([[maybe_unused]] unsigned to, [[maybe_unused]] const tensor_map& map,
                         [[maybe_unused]] box_corner at, [[maybe_unused]] mbarrier& done,
                         [[maybe_unused]] call_site site = {}) {
#if !CB_CUDA
  emulate_tma_load(to, map, std::bit_cast<tma_corner>(at), done.address(),
                   1U << own_block_in_cluster(), site);
#elif defined(CB_FROM_SM_90)
  CB_TMA(".shared::cluster.global.mbarrier::complete_tx::bytes [%6], ", ", [%7];", "r"(to),
         "r"(done.address()))
#endif
}

/// The same, for what the L2 cache should drop first.
template <int Axes = 3>
__device__ void tma_load_streaming(unsigned to, const tensor_map& map, box_corner at,
                                   mbarrier& done) {
#ifdef CB_FROM_SM_90
  std::uint64_t policy = 0;
  asm("createpolicy.fractional.L2::evict_first.b64 %0, 1.0;" : "=l"(policy));
  CB_TMA(".shared::cluster.global.mbarrier::complete_tx::bytes.L2::cache_hint [%6], ",
         ", [%7], %8;", "r"(to), "r"(done.address()), "l"(policy))
#else
  ptx::tma_load<Axes>(to, map, at, done);
#endif
}

/// Multicast: one read, delivered to the same place and barrier in each of a cluster's `blocks`.
template <int Axes = 3>
__device__ void tma_load_multicast([[maybe_unused]] unsigned to,
                                   [[maybe_unused]] const tensor_map& map,
                                   [[maybe_unused]] box_corner at, [[maybe_unused]] mbarrier& done,
                                   int blocks, [[maybe_unused]] call_site site = {}) {
  [[maybe_unused]] const auto mask = static_cast<std::uint16_t>((1 << blocks) - 1);
#if !CB_CUDA
  emulate_tma_load(to, map, std::bit_cast<tma_corner>(at), done.address(), mask, site);
#elif defined(__CUDA_ARCH_FEAT_SM90_ALL)  // ptxas warns that later GPUs may be slow at it
  CB_TMA(".shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster [%6], ",
         ", [%7], %8;", "r"(to), "r"(done.address()), "h"(mask))
#endif
}

// clang-format off
#define CB_IM2COL(axes, corner, offsets, multicast, mask)                                          \
  asm volatile("cp.async.bulk.tensor." axes ".shared::cluster.global.im2col.mbarrier::complete_tx::bytes" \
               multicast " [%0], [%1, {%3, %4, %5" corner "}], [%2], {%8" offsets "}" mask ";"     \
               ::"r"(to), "l"(&map), "r"(done.address()), "r"(at.column), "r"(at.row), "r"(at.batch), \
               "r"(at.fourth), "r"(at.fifth), "h"(tap.x), "h"(tap.y), "h"(tap.z), "h"(to_blocks) : "memory")
#define CB_IM2COL_OF_RANK(...)                                                                     \
  if constexpr (Axes == 3) CB_IM2COL("3d", "", "", __VA_ARGS__);                                   \
  if constexpr (Axes == 4) CB_IM2COL("4d", ", %6", ", %9", __VA_ARGS__);                           \
  if constexpr (Axes == 5) CB_IM2COL("5d", ", %6, %7", ", %9, %10", __VA_ARGS__)
// clang-format on

/// With the fastest spatial axis first.
struct im2col_offsets {
  std::uint16_t x, y, z;
};

/// A box of pixels, each moved by the `tap`'s offsets: see `im2col_walk`. With several `blocks`, it
/// is multicast.
template <int Axes>
__device__ void tma_load_im2col([[maybe_unused]] unsigned to,
                                [[maybe_unused]] const tensor_map& map,
                                [[maybe_unused]] box_corner at, [[maybe_unused]] im2col_offsets tap,
                                [[maybe_unused]] mbarrier& done, int blocks,
                                [[maybe_unused]] call_site site = {}) {
  [[maybe_unused]] const auto to_blocks = static_cast<std::uint16_t>((1 << blocks) - 1);
#if !CB_CUDA
  emulate_tma_load(to, map, std::bit_cast<tma_corner>(at), done.address(),
                   blocks > 1 ? to_blocks : 1U << own_block_in_cluster(), site,
                   {tap.x, tap.y, tap.z});
#elif defined(__CUDA_ARCH_FEAT_SM90_ALL)
  if (blocks > 1) {
    CB_IM2COL_OF_RANK(".multicast::cluster", ", %11");
  } else {
    CB_IM2COL_OF_RANK("", "");
  }
#endif
}
#undef CB_IM2COL_OF_RANK
#undef CB_IM2COL

/// What lies beyond the array's edges is dropped.
template <int Axes = 3>
__device__ void tma_store([[maybe_unused]] const tensor_map& map, [[maybe_unused]] box_corner at,
                          [[maybe_unused]] unsigned from, [[maybe_unused]] call_site site = {}) {
#if !CB_CUDA
  emulate_tma_store(map, std::bit_cast<tma_corner>(at), from, site);
#elif defined(CB_FROM_SM_90)
  CB_TMA(".global.shared::cta.bulk_group ", ", [%6];", "r"(from))
#endif
}
#undef CB_TMA

/// So that the first copy doesn't wait for it.
__device__ inline void prefetch_tensor_map([[maybe_unused]] const tensor_map& map) {
#ifdef CB_FROM_SM_90
  asm volatile("prefetch.tensormap [%0];" ::"l"(&map));
#endif
}

/// TMA can't read a map that has been copied to a thread's stack, as a kernel's parameter is unless
/// it is a `__grid_constant__`.
__device__ inline bool is_readable_by_tma([[maybe_unused]] const tensor_map& map) {
#ifdef CB_FROM_SM_90
  return __isLocal(&map) == 0;
#else
  return kernel_has_tma();
#endif
}

/// Lets TMA and `wgmma` see this thread's writes to shared memory.
__device__ inline void fence_proxy_async() {
#ifdef CB_FROM_SM_90
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
#endif
}

/// Makes a group of this thread's stores since the last, which may be none.
__device__ inline void commit_tma_stores() {
#ifdef CB_FROM_SM_90
  asm volatile("cp.async.bulk.commit_group;" ::: "memory");
#elif !CB_CUDA
  emulate_commit_tma_stores();
#endif
}

/// Waits until this thread's earlier groups of stores have read their shared memory.
template <int StillPending>
__device__ void wait_for_tma_stores() {
#ifdef CB_FROM_SM_90
  asm volatile("cp.async.bulk.wait_group.read %0;" ::"n"(StillPending) : "memory");
#elif !CB_CUDA
  emulate_wait_for_tma_stores(StillPending);
#endif
}

}  // namespace cb::detail::ptx
