// Hopper's matrix instruction. A warpgroup of four warps starts it, and it runs by itself, reading
// both operands straight from shared memory.
#pragma once

#include <cb/simt/ptx/common.cuh>

namespace cb::detail::ptx {

inline constexpr int warpgroup_size = 4 * warp_size;

/// Names a matrix kept in rows of 128 bytes, swizzled in groups of eight. If the rows run along m
/// or n, the next 64 of those are `tile_bytes` on.
__device__ inline std::uint64_t matrix_descriptor(unsigned address, unsigned tile_bytes) {
  constexpr std::uint64_t group_bytes = 1024, swizzle_128 = 1;
  return (address & 0x3ffffU) >> 4 | tile_bytes >> 4 << 16 | group_bytes >> 4 << 32 |
         swizzle_128 << 62;
}

/// Before the first `wgmma` on accumulators that other instructions have touched.
__device__ inline void begin_wgmma() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }
__device__ inline void commit_wgmma() {
  asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

template <int StillPending>
__device__ void wait_for_wgmma() {
  asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(StillPending) : "memory");
}

/// The compiler doesn't know that `wgmma` writes its accumulators late. This keeps their uses on
/// their own side of a wait.
template <class Accumulator, int N>
__device__ void pin(Accumulator (&accumulators)[N]) {
  CB_UNROLL
  for (Accumulator& value : accumulators) {
    if constexpr (std::same_as<Accumulator, float>) {
      asm volatile("" : "+f"(value)::"memory");
    } else {
      asm volatile("" : "+r"(value)::"memory");
    }
  }
}

/// Warpgroups of one block may trade registers.
template <int Registers>
__device__ void shrink_registers_to() {
  asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(Registers));
}
template <int Registers>
__device__ void grow_registers_to() {
  asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(Registers));
}

// PTX wants every register spelled out.
// clang-format off
#define CB_NAMES_64 \
  "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18, %19" \
  ", %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31"
#define CB_NAMES_128 CB_NAMES_64 \
  ", %32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47, %48, %49" \
  ", %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63"
#define CB_NAMES_192 CB_NAMES_128 \
  ", %64, %65, %66, %67, %68, %69, %70, %71, %72, %73, %74, %75, %76, %77, %78, %79, %80, %81" \
  ", %82, %83, %84, %85, %86, %87, %88, %89, %90, %91, %92, %93, %94, %95"
#define CB_NAMES_256 CB_NAMES_192 \
  ", %96, %97, %98, %99, %100, %101, %102, %103, %104, %105, %106, %107, %108, %109, %110, %111" \
  ", %112, %113, %114, %115, %116, %117, %118, %119, %120, %121, %122, %123, %124, %125, %126" \
  ", %127"
#define CB_4(as, i) as(d[i]), as(d[(i) + 1]), as(d[(i) + 2]), as(d[(i) + 3])
#define CB_16(as, i) CB_4(as, i), CB_4(as, (i) + 4), CB_4(as, (i) + 8), CB_4(as, (i) + 12)
#define CB_REGISTERS_64(as) CB_16(as, 0), CB_16(as, 16)
#define CB_REGISTERS_128(as) CB_REGISTERS_64(as), CB_16(as, 32), CB_16(as, 48)
#define CB_REGISTERS_192(as) CB_REGISTERS_128(as), CB_16(as, 64), CB_16(as, 80)
#define CB_REGISTERS_256(as) CB_REGISTERS_192(as), CB_16(as, 96), CB_16(as, 112)

#define CB_WGMMA(n, k_and_types, as, descriptors, flag, options)                                       \
  asm volatile("{ .reg .pred adds; setp.ne.b32 adds, " flag ", 0;\n"                               \
               "wgmma.mma_async.sync.aligned.m64n" #n k_and_types                                  \
               " {" CB_NAMES_##n "}, " descriptors ", adds" options "; }"                              \
               : CB_REGISTERS_##n(as)                                                                   \
               : "l"(a), "l"(b), "r"(int{adds}), "n"(int{AMnMajor}), "n"(int{BMnMajor}))

#define CB_WGMMA_OF_WIDTH(n, descriptors, flag, majors)                                                 \
  if constexpr (2 * N == (n) && std::same_as<T, __half>)                                           \
    CB_WGMMA(n, "k16.f32.f16.f16", "+f", descriptors, flag, ", 1, 1, " majors);                         \
  if constexpr (2 * N == (n) && bf16<T>)                                                           \
    CB_WGMMA(n, "k16.f32.bf16.bf16", "+f", descriptors, flag, ", 1, 1, " majors);                       \
  if constexpr (2 * N == (n) && std::same_as<T, float>)                                            \
    CB_WGMMA(n, "k8.f32.tf32.tf32", "+f", descriptors, flag, ", 1, 1");                                \
  if constexpr (2 * N == (n) && std::same_as<T, std::int8_t>)                                      \
    CB_WGMMA(n, "k32.s32.s8.s8", "+r", descriptors, flag, "")

/// Starts `d = a * b`, plus d if `adds`, for 64 rows, 2N columns and 32 bytes of k. Only operands of 16-bit types may be MN-major.
template <class T, bool AMnMajor, bool BMnMajor, class Accumulator, int N>
  requires(N % 32 == 0 && N <= 128)
__device__ void wgmma(Accumulator (&d)[N], std::uint64_t a, std::uint64_t b, bool adds) {
  CB_WGMMA_OF_WIDTH(64,  "%32, %33",   "%34",  "%35, %36");
  CB_WGMMA_OF_WIDTH(128, "%64, %65",   "%66",  "%67, %68");
  CB_WGMMA_OF_WIDTH(192, "%96, %97",   "%98",  "%99, %100");
  CB_WGMMA_OF_WIDTH(256, "%128, %129", "%130", "%131, %132");
}
// clang-format on
#undef CB_NAMES_64
#undef CB_NAMES_128
#undef CB_NAMES_192
#undef CB_NAMES_256
#undef CB_4
#undef CB_16
#undef CB_REGISTERS_64
#undef CB_REGISTERS_128
#undef CB_REGISTERS_192
#undef CB_REGISTERS_256
#undef CB_WGMMA
#undef CB_WGMMA_OF_WIDTH

}  // namespace cb::detail::ptx
