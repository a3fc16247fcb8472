// Hopper's matrix instruction. A warpgroup of four warps starts it, and it runs by itself, reading
// both operands straight from shared memory.
#pragma once

#include <cb/tile/ptx/common.cuh>

#if !CB_CUDA
#include <cb/emulator/instructions/wgmma.cuh>
#endif

namespace cb::detail::ptx {

/// Names a matrix kept in rows of 128 bytes, swizzled in groups of eight. If the rows run along m
/// or n, the next 64 of those are `tile_bytes` on.
__device__ inline std::uint64_t matrix_descriptor(unsigned address, unsigned tile_bytes) {
  constexpr std::uint64_t group_bytes = 1024, swizzle_128 = 1;
  return (address & 0x3ffffU) >> 4 | tile_bytes >> 4 << 16 | group_bytes >> 4 << 32 |
         swizzle_128 << 62;
}

/// Before the first `wgmma` on accumulators that other instructions have touched.
__device__ inline void begin_wgmma() {
#if CB_CUDA
  asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
#endif
}
__device__ inline void commit_wgmma() {
#if CB_CUDA
  asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
#else
  emulate_commit_wgmma();
#endif
}

template <int StillPending>
__device__ void wait_for_wgmma([[maybe_unused]] call_site site = {}) {
#if CB_CUDA
  asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(StillPending) : "memory");
#else
  emulate_wait_for_wgmma(StillPending, site);
#endif
}

/// The compiler doesn't know that `wgmma` writes its accumulators late. This keeps their uses on
/// their own side of a wait.
template <int Count, class Accumulator>
__device__ void pin([[maybe_unused]] Accumulator* accumulators) {
#if CB_CUDA
  CB_UNROLL
  for (int e = 0; e < Count; ++e) {
    Accumulator& value = accumulators[e];
    if constexpr (std::same_as<Accumulator, float>) {
      asm volatile("" : "+f"(value)::"memory");
    } else {
      asm volatile("" : "+r"(value)::"memory");
    }
  }
#endif
}

/// `__syncthreads` for one warpgroup of a block.
__device__ inline void sync_warpgroup(int number, [[maybe_unused]] call_site site = {}) {
#if CB_CUDA
  asm volatile("bar.sync %0, 128;" ::"r"(1 + number) : "memory");
#else
  emulate_named_barrier(1 + number, 128, /*waits=*/true, site);
#endif
}

/// Two warpgroups take turns, with a named barrier for each: one waits there, and the other only
/// arrives.
__device__ inline void wait_for_turn(int warpgroup, [[maybe_unused]] call_site site = {}) {
#if CB_CUDA
  asm volatile("bar.sync %0, 256;" ::"r"(3 + warpgroup) : "memory");
#else
  emulate_named_barrier(3 + warpgroup, 256, /*waits=*/true, site);
#endif
}
__device__ inline void give_turn_to(int warpgroup, [[maybe_unused]] call_site site = {}) {
#if CB_CUDA
  asm volatile("bar.arrive %0, 256;" ::"r"(3 + warpgroup) : "memory");
#else
  emulate_named_barrier(3 + warpgroup, 256, /*waits=*/false, site);
#endif
}

/// Warpgroups of one block may trade registers.
template <int Registers>
__device__ void shrink_registers_to() {
#if CB_CUDA
  asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(Registers));
#endif
}
template <int Registers>
__device__ void grow_registers_to() {
#if CB_CUDA
  asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(Registers));
#endif
}

/// What `wgmma` must be told as constants. Only operands of 16-bit types may be MN-major.
struct wgmma_form {
  int columns;
  bool a_mn_major, b_mn_major;
};

// PTX wants every register spelled out. `CB_REGISTERS_n(f)` is `f` of each eight that n columns
// take.
// clang-format off
#define CB_REGISTERS_16(f) f(CB_NOTHING, 0, 1, 2, 3, 4, 5, 6, 7)
#define CB_REGISTERS_32(f) CB_REGISTERS_16(f) f(CB_COMMA, 8, 9, 10, 11, 12, 13, 14, 15)
#define CB_REGISTERS_48(f) CB_REGISTERS_32(f) f(CB_COMMA, 16, 17, 18, 19, 20, 21, 22, 23)
#define CB_REGISTERS_64(f) CB_REGISTERS_48(f) f(CB_COMMA, 24, 25, 26, 27, 28, 29, 30, 31)
#define CB_REGISTERS_80(f) CB_REGISTERS_64(f) f(CB_COMMA, 32, 33, 34, 35, 36, 37, 38, 39)
#define CB_REGISTERS_96(f) CB_REGISTERS_80(f) f(CB_COMMA, 40, 41, 42, 43, 44, 45, 46, 47)
#define CB_REGISTERS_112(f) CB_REGISTERS_96(f) f(CB_COMMA, 48, 49, 50, 51, 52, 53, 54, 55)
#define CB_REGISTERS_128(f) CB_REGISTERS_112(f) f(CB_COMMA, 56, 57, 58, 59, 60, 61, 62, 63)
#define CB_REGISTERS_144(f) CB_REGISTERS_128(f) f(CB_COMMA, 64, 65, 66, 67, 68, 69, 70, 71)
#define CB_REGISTERS_160(f) CB_REGISTERS_144(f) f(CB_COMMA, 72, 73, 74, 75, 76, 77, 78, 79)
#define CB_REGISTERS_176(f) CB_REGISTERS_160(f) f(CB_COMMA, 80, 81, 82, 83, 84, 85, 86, 87)
#define CB_REGISTERS_192(f) CB_REGISTERS_176(f) f(CB_COMMA, 88, 89, 90, 91, 92, 93, 94, 95)
#define CB_REGISTERS_208(f) CB_REGISTERS_192(f) f(CB_COMMA, 96, 97, 98, 99, 100, 101, 102, 103)
#define CB_REGISTERS_224(f) CB_REGISTERS_208(f) f(CB_COMMA, 104, 105, 106, 107, 108, 109, 110, 111)
#define CB_REGISTERS_240(f) CB_REGISTERS_224(f) f(CB_COMMA, 112, 113, 114, 115, 116, 117, 118, 119)
#define CB_REGISTERS_256(f) CB_REGISTERS_240(f) f(CB_COMMA, 120, 121, 122, 123, 124, 125, 126, 127)
#define CB_NOTHING(comma)
#define CB_COMMA(comma) comma()
#define CB_IN_TEXT() ", "
#define CB_IN_CODE() ,
#define CB_NAMES(lead, a, b, c, e, f, g, h, i) \
  lead(CB_IN_TEXT) "%" #a ", %" #b ", %" #c ", %" #e ", %" #f ", %" #g ", %" #h ", %" #i
#define CB_EIGHT(as, i) as(d[i]), as(d[(i) + 1]), as(d[(i) + 2]), as(d[(i) + 3]), as(d[(i) + 4]), as(d[(i) + 5]), as(d[(i) + 6]), as(d[(i) + 7])
#define CB_FLOATS(lead, first, ...) lead(CB_IN_CODE) CB_EIGHT("+f", first)
#define CB_INTEGERS(lead, first, ...) lead(CB_IN_CODE) CB_EIGHT("+r", first)

// One statement for all four k-blocks is quicker to compile than four.
#define CB_K_BLOCK(n, k_and_types, options)                  \
  "wgmma.mma_async.sync.aligned.m64n" #n k_and_types " {" CB_REGISTERS_##n(CB_NAMES) "}, a, b, adds" options ";\n"
#define CB_WGMMA(n, k_and_types, registers, start, advance, options)             \
  asm volatile("{ .reg .b64 a, b; .reg .b32 low, high; .reg .pred adds;\n" start                      \
               CB_K_BLOCK(n, k_and_types, options) advance                       \
               CB_K_BLOCK(n, k_and_types, options) advance                       \
               CB_K_BLOCK(n, k_and_types, options) advance                       \
               CB_K_BLOCK(n, k_and_types, options) "}"                           \
               : CB_REGISTERS_##n(registers)                                     \
               : "l"(a), "l"(b), "r"(int{adds}), "n"(Form.a_mn_major ? down : along), "n"(Form.b_mn_major ? down : along), \
                 "n"(int{Form.a_mn_major}), "n"(int{Form.b_mn_major}))

#define CB_START(a, b, adds) "mov.b64 a, %" #a "; mov.b64 b, %" #b "; setp.ne.b32 adds, %" #adds ", 0;\n"
#define CB_ADD_LOW(x, by) "mov.b64 {low, high}, " x "; add.s32 low, low, %" #by "; mov.b64 " x ", {low, high};\n"
#define CB_ADVANCE(a, b) CB_ADD_LOW("a", a) CB_ADD_LOW("b", b) "setp.eq.b32 adds, 0, 0;\n"
#define CB_WGMMA_OF_WIDTH(n, start, advance, majors)                               \
  if constexpr (Form.columns == (n)) {                                                \
    if constexpr (std::same_as<T, __half>)                                            \
      CB_WGMMA(n, "k16.f32.f16.f16", CB_FLOATS, start, advance, ", 1, 1, " majors);   \
    if constexpr (bf16<T>)                                                            \
      CB_WGMMA(n, "k16.f32.bf16.bf16", CB_FLOATS, start, advance, ", 1, 1, " majors); \
    if constexpr (std::same_as<T, float>)                                             \
      CB_WGMMA(n, "k8.f32.tf32.tf32", CB_FLOATS, start, advance, ", 1, 1");           \
    if constexpr (std::same_as<T, std::int8_t>)                                       \
      CB_WGMMA(n, "k32.s32.s8.s8", CB_INTEGERS, start, advance, "");                  \
  }
// Narrow tiles also take 8-bit floats, of either kind.
#define CB_NARROW_WGMMA(n, start, advance, majors)                                    \
  CB_WGMMA_OF_WIDTH(n, start, advance, majors)                                        \
  if constexpr (Form.columns == (n) && float8<T>) {                                   \
    if constexpr (e4m3<T> && e4m3<B>)                                                 \
      CB_WGMMA(n, "k32.f32.e4m3.e4m3", CB_FLOATS, start, advance, ", 1, 1");          \
    if constexpr (e4m3<T> && !e4m3<B>)                                                \
      CB_WGMMA(n, "k32.f32.e4m3.e5m2", CB_FLOATS, start, advance, ", 1, 1");          \
    if constexpr (!e4m3<T> && e4m3<B>)                                                \
      CB_WGMMA(n, "k32.f32.e5m2.e4m3", CB_FLOATS, start, advance, ", 1, 1");          \
    if constexpr (!e4m3<T> && !e4m3<B>)                                               \
      CB_WGMMA(n, "k32.f32.e5m2.e5m2", CB_FLOATS, start, advance, ", 1, 1");          \
  }

/// Starts `d = a * b`, plus d if `adds`, for 64 rows and 128 bytes of k.
template <class T, wgmma_form Form, class B = T, class Accumulator>
  requires(Form.columns % 16 == 0 && Form.columns <= (float8<T> ? 128 : 256))
__device__ __forceinline__ void wgmma([[maybe_unused]] Accumulator* d, [[maybe_unused]] std::uint64_t a,
                                      [[maybe_unused]] std::uint64_t b, [[maybe_unused]] bool adds,
                                      [[maybe_unused]] call_site site = {}) {
#if !CB_CUDA
  detail::emulate_wgmma(d, {a, Form.a_mn_major, sizeof(T), tensor_core_value<T>},
                        {b, Form.b_mn_major, sizeof(B), tensor_core_value<B>}, Form.columns, adds, site);
#elif defined(__CUDA_ARCH_FEAT_SM90_ALL)  // spares the compiler's other passes half a megabyte of text
  // In a descriptor's units of 16 bytes: the next k-block is 32 bytes along a row, or 16 rows down.
  [[maybe_unused]] constexpr int along = 32 / 16, down = 16 * 128 / 16;
  CB_NARROW_WGMMA(16, CB_START(8, 9, 10), CB_ADVANCE(11, 12), "%13, %14")
  CB_NARROW_WGMMA(32, CB_START(16, 17, 18), CB_ADVANCE(19, 20), "%21, %22")
  CB_NARROW_WGMMA(48, CB_START(24, 25, 26), CB_ADVANCE(27, 28), "%29, %30")
  CB_NARROW_WGMMA(64, CB_START(32, 33, 34), CB_ADVANCE(35, 36), "%37, %38")
  CB_NARROW_WGMMA(80, CB_START(40, 41, 42), CB_ADVANCE(43, 44), "%45, %46")
  CB_NARROW_WGMMA(96, CB_START(48, 49, 50), CB_ADVANCE(51, 52), "%53, %54")
  CB_NARROW_WGMMA(112, CB_START(56, 57, 58), CB_ADVANCE(59, 60), "%61, %62")
  CB_NARROW_WGMMA(128, CB_START(64, 65, 66), CB_ADVANCE(67, 68), "%69, %70")
  CB_WGMMA_OF_WIDTH(144, CB_START(72, 73, 74), CB_ADVANCE(75, 76), "%77, %78")
  CB_WGMMA_OF_WIDTH(160, CB_START(80, 81, 82), CB_ADVANCE(83, 84), "%85, %86")
  CB_WGMMA_OF_WIDTH(176, CB_START(88, 89, 90), CB_ADVANCE(91, 92), "%93, %94")
  CB_WGMMA_OF_WIDTH(192, CB_START(96, 97, 98), CB_ADVANCE(99, 100), "%101, %102")
  CB_WGMMA_OF_WIDTH(208, CB_START(104, 105, 106), CB_ADVANCE(107, 108), "%109, %110")
  CB_WGMMA_OF_WIDTH(224, CB_START(112, 113, 114), CB_ADVANCE(115, 116), "%117, %118")
  CB_WGMMA_OF_WIDTH(240, CB_START(120, 121, 122), CB_ADVANCE(123, 124), "%125, %126")
  CB_WGMMA_OF_WIDTH(256, CB_START(128, 129, 130), CB_ADVANCE(131, 132), "%133, %134")
#endif
}
// clang-format on
#undef CB_REGISTERS_16
#undef CB_REGISTERS_32
#undef CB_REGISTERS_48
#undef CB_REGISTERS_64
#undef CB_REGISTERS_80
#undef CB_REGISTERS_96
#undef CB_REGISTERS_112
#undef CB_REGISTERS_128
#undef CB_REGISTERS_144
#undef CB_REGISTERS_160
#undef CB_REGISTERS_176
#undef CB_REGISTERS_192
#undef CB_REGISTERS_208
#undef CB_REGISTERS_224
#undef CB_REGISTERS_240
#undef CB_REGISTERS_256
#undef CB_NOTHING
#undef CB_COMMA
#undef CB_IN_TEXT
#undef CB_IN_CODE
#undef CB_NAMES
#undef CB_EIGHT
#undef CB_FLOATS
#undef CB_INTEGERS
#undef CB_K_BLOCK
#undef CB_START
#undef CB_ADD_LOW
#undef CB_ADVANCE
#undef CB_WGMMA
#undef CB_WGMMA_OF_WIDTH
#undef CB_NARROW_WGMMA

}  // namespace cb::detail::ptx
