// Ampere's matrix instructions, and the copies that feed them.
#pragma once

#include <cb/core/operand/register_array.cuh>
#include <cb/tile/ptx/common.cuh>

#if !CB_CUDA
#include <cb/emulator/instructions/warp_matrix.cuh>
#endif

namespace cb::detail::ptx {

/// Starts copying 16 or 8 bytes to shared memory, bypassing registers. Those beyond `bytes` become
/// zeros.
template <int Size>
__device__ void copy_async(unsigned to, const void* from, int bytes,
                           [[maybe_unused]] call_site site = {}) {
#if CB_CUDA
  if constexpr (Size == 16) {
    asm volatile("cp.async.cg.shared.global.L2::128B [%0], [%1], 16, %2;" ::"r"(to), "l"(from),
                 "r"(bytes)
                 : "memory");
  } else {
    asm volatile("cp.async.ca.shared.global.L2::128B [%0], [%1], 8, %2;" ::"r"(to), "l"(from),
                 "r"(bytes)
                 : "memory");
  }
#else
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
__device__ void copy_async_if(bool wanted, unsigned to, const void* from,
                              [[maybe_unused]] call_site site = {}) {
#if CB_CUDA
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
#else
  if (wanted) ptx::copy_async<Size>(to, from, Size, site);
#endif
}

__device__ inline void commit_copies() {
#if CB_CUDA
  asm volatile("cp.async.commit_group;" ::: "memory");
#else
  emulate_commit_copies();
#endif
}

template <int StillPending>
__device__ void wait_for_copies() {
#if CB_CUDA
  asm volatile("cp.async.wait_group %0;" ::"n"(StillPending) : "memory");
#else
  emulate_wait_for_copies(StillPending);
#endif
}

/// A lane's share of 16 rows by one instruction's depth of k, in four quarters. For a they go down
/// the rows first, and for b along k first, so that each instruction finds its operands in
/// neighbouring registers.
template <class T>
struct fragment {
  static constexpr int depth = 32 / sizeof(T);
  unsigned words[4];
};

template <>
struct fragment<double> {
  static constexpr int depth = 8;
  double values[depth / 2];
};

/// One element of each 8 rows.
template <standard_complex T>
struct fragment<T> {
  static constexpr int depth = 4;
  T values[2];
};

/// Loads four 8 by 8 matrices of 16-bit units. Each lane names one row.
template <class T, bool Transposed>
__device__ fragment<T> load_matrices(unsigned row, [[maybe_unused]] call_site site = {}) {
#if CB_CUDA
  fragment<T> f;
  auto& w = f.words;
  if constexpr (Transposed) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(w[0]), "=r"(w[1]), "=r"(w[2]), "=r"(w[3])
                 : "r"(row)
                 : "memory");
  } else {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(w[0]), "=r"(w[1]), "=r"(w[2]), "=r"(w[3])
                 : "r"(row)
                 : "memory");
  }
  if constexpr (std::same_as<T, float>) {  // the tensor core would truncate
    CB_UNROLL
    for (unsigned& word : w)
      asm("cvt.rna.tf32.f32 %0, %1;" : "=r"(word) : "f"(__uint_as_float(word)));
  }
  return f;
#else
  auto f = std::bit_cast<fragment<T> >(emulate_load_matrices(row, Transposed, site));
  if constexpr (std::same_as<T, float>) {
    for (unsigned& word : f.words) word = rounded_to_tf32(word);
  }
  return f;
#endif
}

// clang-format off
#define CB_MMA(shape_and_types, kind)                                                             \
  asm("mma.sync.aligned." shape_and_types " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};" \
      : kind(d[0]), kind(d[1]), kind(d[2]), kind(d[3])                                            \
      : "r"(a.words[0]), "r"(a.words[1]), "r"(a.words[2]), "r"(a.words[3]),                       \
        "r"(b.words[2 * half]), "r"(b.words[2 * half + 1]))

/// Adds to a lane's four accumulators of a 16 by 8 tile the product of `a` and one half of `b`'s rows.
template <class T, class Accumulator>
__device__ void mma(Accumulator* d, const fragment<T>& a, const fragment<T>& b, int half,
                    [[maybe_unused]] call_site site = {}) {
#if !CB_CUDA
  constexpr int each = fragment<T>::depth / 8;
  const auto value = [](const fragment<T>& of, int quarter, int e) {
    return tensor_core_value<T>(reinterpret_cast<const char*>(&of) + (quarter * each + e) * sizeof(T));
  };
  mma_operands<each, Accumulator> mine{{}, {}, d};
  for (int i = 0; i < 4 * each; ++i) mine.a[i / each][i % each] = value(a, i / each, i % each);
  for (int i = 0; i < 2 * each; ++i) mine.b[i / each][i % each] = value(b, 2 * half + i / each, i % each);
  detail::emulate_mma(mine, site);
#else
  if constexpr (std::same_as<T, __half>)        CB_MMA("m16n8k16.row.col.f32.f16.f16.f32", "+f");
  if constexpr (bf16<T>)                        CB_MMA("m16n8k16.row.col.f32.bf16.bf16.f32", "+f");
  if constexpr (std::same_as<T, float>)         CB_MMA("m16n8k8.row.col.f32.tf32.tf32.f32", "+f");
  if constexpr (std::same_as<T, std::int8_t>)   CB_MMA("m16n8k32.row.col.s32.s8.s8.s32", "+r");
  if constexpr (std::same_as<T, double>) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
        asm("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
        : "+d"(d[0]), "+d"(d[1]), "+d"(d[2]), "+d"(d[3])
        : "d"(a.values[0]), "d"(a.values[1]), "d"(a.values[2]), "d"(a.values[3]),
          "d"(b.values[2 * half]), "d"(b.values[2 * half + 1]));
#else
    CB_UNROLL
    for (int e = 0; e < a.depth / 2; ++e)
      asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
          : "+d"(d[e % 2 * 2]), "+d"(d[e % 2 * 2 + 1]) : "d"(a.values[e]), "d"(b.values[2 * half + e / 2]));
#endif
  }
#endif
}
#undef CB_MMA
// clang-format on

/// Complex numbers, as reals: b's two parts lie along k, and each element x + iy of a is the square
/// (x, -y; y, x), whose rows give the two parts of the result.
template <standard_complex T>
__device__ void mma(T* d, const fragment<T>& a, const fragment<T>& b, int half) {
  CB_UNROLL
  for (int rows = 0; rows < 2; ++rows) {
    const T &x = a.values[rows], &y = b.values[half];
#if CB_CUDA
    // Flipping the sign bit leaves the unit for doubles free to multiply.
    const double negated =
        __hiloint2double(__double2hiint(x.imag()) ^ INT32_MIN, __double2loint(x.imag()));
#else
    const double negated = -x.imag();
#endif
    T* const pair = d + 2 * rows;
    double sums[] = {pair[0].real(), pair[1].real(), pair[0].imag(), pair[1].imag()};
    ptx::mma<double>(sums, {x.real(), x.imag(), negated, x.real()}, {y.real(), y.imag()}, 0);
    pair[0] = T(sums[0], sums[2]);
    pair[1] = T(sums[1], sums[3]);
  }
}

}  // namespace cb::detail::ptx
