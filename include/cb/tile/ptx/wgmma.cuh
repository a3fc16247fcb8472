// Hopper's matrix instruction. A warpgroup of four warps starts it, and it runs by itself, reading
// b straight from shared memory, and a from there or from registers.
#pragma once

#include <cb/tile/ptx/matrix_descriptor.cuh>
#include <cb/tile/ptx/mma.cuh>

#if !CB_CUDA
#include <cb/emulator/instructions/wgmma.cuh>
#endif

namespace cb::detail::ptx {

/// Before the first `wgmma` on accumulators that other instructions have touched.
__device__ inline void begin_wgmma() {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
#endif
}
__device__ inline void commit_wgmma() {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
#elif !CB_CUDA
  emulate_commit_wgmma();
#endif
}

template <int StillPending>
__device__ void wait_for_wgmma([[maybe_unused]] call_site site = {}) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(StillPending) : "memory");
#elif !CB_CUDA
  emulate_wait_for_wgmma(StillPending, site);
#endif
}

/// The compiler doesn't know that `wgmma` writes its accumulators late. This keeps their uses on
/// their own side of a wait.
template <int Count, class Accumulator>
__device__ void pin([[maybe_unused]] Accumulator* accumulators) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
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

/// And this has an operand in its registers before `begin_wgmma`.
template <class T>
__device__ void pin([[maybe_unused]] const fragment<T>& a) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  asm volatile("" ::"r"(a.words[0]), "r"(a.words[1]), "r"(a.words[2]), "r"(a.words[3]) : "memory");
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

// Each width, with the numbers of the operands that follow its registers.
#define CB_EACH_WIDTH(f) \
  f(16, 8, 9, 10, 11, 12, 13, 14) \
  f(32, 16, 17, 18, 19, 20, 21, 22) \
  f(48, 24, 25, 26, 27, 28, 29, 30) \
  f(64, 32, 33, 34, 35, 36, 37, 38) \
  f(80, 40, 41, 42, 43, 44, 45, 46) \
  f(96, 48, 49, 50, 51, 52, 53, 54) \
  f(112, 56, 57, 58, 59, 60, 61, 62) \
  f(128, 64, 65, 66, 67, 68, 69, 70) \
  f(144, 72, 73, 74, 75, 76, 77, 78) \
  f(160, 80, 81, 82, 83, 84, 85, 86) \
  f(176, 88, 89, 90, 91, 92, 93, 94) \
  f(192, 96, 97, 98, 99, 100, 101, 102) \
  f(208, 104, 105, 106, 107, 108, 109, 110) \
  f(224, 112, 113, 114, 115, 116, 117, 118) \
  f(240, 120, 121, 122, 123, 124, 125, 126) \
  f(256, 128, 129, 130, 131, 132, 133, 134)

#define CB_WGMMA(n, k_and_types, registers, a_text, b_number, adds_number, options, ...)         \
  asm volatile("{ .reg .pred adds; setp.ne.b32 adds, %" #adds_number ", 0;\n"                    \
               "wgmma.mma_async.sync.aligned.m64n" #n k_and_types " {" CB_REGISTERS_##n(CB_NAMES) \
               "}, " a_text ", %" #b_number ", adds" options "; }"                               \
               : CB_REGISTERS_##n(registers)                                                     \
               : "l"(b), "r"(int{adds}), "n"(int{Form.b_mn_major}), __VA_ARGS__)

#define CB_EACH_TYPE(n, a_text, b, adds, majors, ...)                                                            \
  if constexpr (Form.columns == (n)) {                                                                           \
    if constexpr (std::same_as<T, __half>)                                                                       \
      CB_WGMMA(n, "k16.f32.f16.f16", CB_FLOATS, a_text, b, adds, ", 1, 1, " majors, __VA_ARGS__);                \
    if constexpr (bf16<T>)                                                                                       \
      CB_WGMMA(n, "k16.f32.bf16.bf16", CB_FLOATS, a_text, b, adds, ", 1, 1, " majors, __VA_ARGS__);              \
    if constexpr (std::same_as<T, tile::tf32>)                                                                   \
      CB_WGMMA(n, "k8.f32.tf32.tf32", CB_FLOATS, a_text, b, adds, ", 1, 1", __VA_ARGS__);                        \
    if constexpr (std::same_as<T, std::int8_t>)                                                                  \
      CB_WGMMA(n, "k32.s32.s8.s8", CB_INTEGERS, a_text, b, adds, "", __VA_ARGS__);                               \
    if constexpr (e4m3<T> && e4m3<B>)                                                                            \
      CB_WGMMA(n, "k32.f32.e4m3.e4m3", CB_FLOATS, a_text, b, adds, ", 1, 1", __VA_ARGS__);                       \
    if constexpr (e4m3<T> && !e4m3<B>)                                                                           \
      CB_WGMMA(n, "k32.f32.e4m3.e5m2", CB_FLOATS, a_text, b, adds, ", 1, 1", __VA_ARGS__);                       \
    if constexpr (float8<T> && !e4m3<T> && e4m3<B>)                                                              \
      CB_WGMMA(n, "k32.f32.e5m2.e4m3", CB_FLOATS, a_text, b, adds, ", 1, 1", __VA_ARGS__);                       \
    if constexpr (float8<T> && !e4m3<T> && !e4m3<B>)                                                             \
      CB_WGMMA(n, "k32.f32.e5m2.e5m2", CB_FLOATS, a_text, b, adds, ", 1, 1", __VA_ARGS__);                       \
  }

#define CB_FROM_SHARED(n, b, adds, b_major, a0, a_major, ...) \
  CB_EACH_TYPE(n, "%" #a0, b, adds, "%" #a_major ", %" #b_major, "l"(a), "n"(int{Form.a_mn_major}))
#define CB_FROM_REGISTERS(n, b, adds, b_major, a0, a1, a2, a3)                                \
  CB_EACH_TYPE(n, "{%" #a0 ", %" #a1 ", %" #a2 ", %" #a3 "}", b, adds, "%" #b_major,          \
               "r"(a.words[0]), "r"(a.words[1]), "r"(a.words[2]), "r"(a.words[3]))

/// Starts `d = a * b`, plus d if `adds`, for 64 rows and 32 bytes of k.
template <class T, wgmma_form Form, class B = T, class Accumulator>
  requires(Form.columns % 16 == 0 && Form.columns <= 256)
__device__ __forceinline__ void wgmma([[maybe_unused]] Accumulator* d, [[maybe_unused]] std::uint64_t a,
                                      [[maybe_unused]] std::uint64_t b, [[maybe_unused]] bool adds,
                                      [[maybe_unused]] call_site site = {}) {
#if !CB_CUDA
  detail::emulate_wgmma(d, {sizeof(T), tensor_core_value<T>, a, Form.a_mn_major},
                        {sizeof(B), tensor_core_value<B>, b, Form.b_mn_major}, Form.columns, adds, site);
#elif defined(__CUDA_ARCH_FEAT_SM90_ALL)  // spares the compiler's other passes half a megabyte of text
  CB_EACH_WIDTH(CB_FROM_SHARED)
#endif
}

/// The same, where each warp holds its 16 rows of a.
template <class T, wgmma_form Form, class B = T, class Accumulator>
  requires(Form.columns % 16 == 0 && Form.columns <= 256)
__device__ __forceinline__ void wgmma([[maybe_unused]] Accumulator* d, [[maybe_unused]] const fragment<T>& a,
                                      [[maybe_unused]] std::uint64_t b, [[maybe_unused]] bool adds,
                                      [[maybe_unused]] call_site site = {}) {
#if !CB_CUDA
  detail::emulate_wgmma(d, {.element_bytes = sizeof(T), .value_of = tensor_core_value<T>, .fragment = &a},
                        {sizeof(B), tensor_core_value<B>, b, Form.b_mn_major}, Form.columns, adds, site);
#elif defined(__CUDA_ARCH_FEAT_SM90_ALL)
  CB_EACH_WIDTH(CB_FROM_REGISTERS)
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
#undef CB_EACH_WIDTH
#undef CB_WGMMA
#undef CB_EACH_TYPE
#undef CB_FROM_SHARED
#undef CB_FROM_REGISTERS

}  // namespace cb::detail::ptx
