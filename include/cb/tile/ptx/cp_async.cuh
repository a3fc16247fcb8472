// `cp.async`, which takes words from global to shared memory in the background, from sm_80 on.
#pragma once

#include <cb/core/operand/register_array.cuh>
#include <cb/tile/ptx/common.cuh>

namespace cb::detail::ptx {

/// Starts copying 16 or 8 bytes to shared memory, bypassing registers. Those beyond `bytes` become
/// zeros.
template <int Size>
__device__ void copy_async([[maybe_unused]] unsigned to, [[maybe_unused]] const void* from,
                           [[maybe_unused]] int bytes, [[maybe_unused]] call_site site = {}) {
#ifdef CB_FROM_SM_80
  if constexpr (Size == 16) {
    asm volatile("cp.async.cg.shared.global.L2::128B [%0], [%1], 16, %2;" ::"r"(to), "l"(from),
                 "r"(bytes)
                 : "memory");
  } else {
    asm volatile("cp.async.ca.shared.global.L2::128B [%0], [%1], 8, %2;" ::"r"(to), "l"(from),
                 "r"(bytes)
                 : "memory");
  }
#elif !CB_CUDA
  using word = aligned_word<Size>;
  word bits{};
  require_in_kernel(reinterpret_cast<std::uintptr_t>(from) % Size == 0,
                    "a misaligned source of cp.async", site);
  if (bytes == Size) bits = *static_cast<const word*>(from);  // as one access, for a tracer
  if (bytes < Size) memcpy(&bits, from, bytes);
  detail::emulate_copy_async(&detail::at_shared_address<word>(to, site), bits);
#endif
}

/// All of them or nothing, with no branch.
template <int Size>
__device__ void copy_async_if([[maybe_unused]] bool wanted, [[maybe_unused]] unsigned to,
                              [[maybe_unused]] const void* from,
                              [[maybe_unused]] call_site site = {}) {
#ifdef CB_FROM_SM_80
  if constexpr (Size == 16) {
    asm volatile(
        "{ .reg .pred p;\n"
        "  setp.ne.b32 p, %2, 0;\n"
        "  @p cp.async.cg.shared.global.L2::128B [%0], [%1], 16; }" ::"r"(to),
        "l"(from), "r"(int{wanted})
        : "memory");
  } else {
    asm volatile(
        "{ .reg .pred p;\n"
        "  setp.ne.b32 p, %2, 0;\n"
        "  @p cp.async.ca.shared.global.L2::128B [%0], [%1], 8; }" ::"r"(to),
        "l"(from), "r"(int{wanted})
        : "memory");
  }
#elif !CB_CUDA
  if (wanted) ptx::copy_async<Size>(to, from, Size, site);
#endif
}

__device__ inline void commit_copies() {
#ifdef CB_FROM_SM_80
  asm volatile("cp.async.commit_group;" ::: "memory");
#elif !CB_CUDA
  emulate_commit_copies();
#endif
}

template <int StillPending>
__device__ void wait_for_copies() {
#ifdef CB_FROM_SM_80
  asm volatile("cp.async.wait_group %0;" ::"n"(StillPending) : "memory");
#elif !CB_CUDA
  emulate_wait_for_copies(StillPending);
#endif
}

}  // namespace cb::detail::ptx
