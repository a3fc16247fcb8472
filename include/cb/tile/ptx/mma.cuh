// A warp's matrix instructions: `ldmatrix` loads its operands, and `mma.sync` multiplies them.
#pragma once

#include <cb/core/operand/register_array.cuh>
#include <cb/tile/ptx/common.cuh>
#include <cb/tile/warp.cuh>

#if !CB_CUDA
#include <cb/emulator/instructions/warp_matrix.cuh>
#endif

namespace cb::detail::ptx {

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
#else
  auto f = std::bit_cast<fragment<T> >(emulate_load_matrices(row, Transposed, site));
#endif
  if constexpr (std::same_as<T, tile::tf32>) {  // `cp.async` may have brought whole floats
    CB_UNROLL
    for (unsigned& word : f.words) {
#ifdef CB_FROM_SM_80
      asm("cvt.rna.tf32.f32 %0, %1;" : "=r"(word) : "f"(__uint_as_float(word)));
#else
      word = rounded_to_tf32(word);
#endif
    }
  }
  return f;
}

/// The e-th element of a quarter.
template <class Accumulator, class T>
__device__ Accumulator element_of(const fragment<T>& f, int quarter, [[maybe_unused]] int e) {
  if constexpr (std::same_as<T, double>) {
    return f.values[quarter];
  } else if constexpr (bf16<T>) {
    return cuda::std::bit_cast<float>(f.words[quarter] >> 16 * e << 16);
  } else {
    T elements[4 / sizeof(T)];
    memcpy(static_cast<void*>(elements), &f.words[quarter], sizeof(elements));
    return static_cast<Accumulator>(elements[e]);
  }
}

/// What `mma` does, for a GPU whose tensor cores lack the type. Each lane fetches its rows of a and
/// its columns of b from the lanes that hold them.
template <class T, class Accumulator>
__device__ void mma_by_shuffles(Accumulator* d, const fragment<T>& a, const fragment<T>& b,
                                int half) {
  constexpr int each = fragment<T>::depth / 8;
  CB_UNROLL_BY(1)
  for (int holder = 0; holder < 4; ++holder) {
    const fragment<T> rows = detail::shuffle_from(a, lane() / 4 * 4 + holder);
    CB_UNROLL
    for (int j = 0; j < 2; ++j) {
      const fragment<T> column = detail::shuffle_from(b, (lane() % 4 * 2 + j) * 4 + holder);
      CB_UNROLL
      for (int e = 0; e < 4 * each; ++e) {
        const int quarter = e / each;
        d[quarter % 2 * 2 + j] +=
            ptx::element_of<Accumulator>(rows, quarter, e % each) *
            ptx::element_of<Accumulator>(column, 2 * half + quarter / 2, e % each);
      }
    }
  }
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
  if (!has_tensor_cores_for<T>(running_generation())) return ptx::mma_by_shuffles(d, a, b, half);
  detail::emulate_mma<sizeof(T)>(d, &a, reinterpret_cast<const char*>(&b) + half * sizeof(b) / 2,
                                 tensor_core_value<T>, site);
#elif defined(CB_FROM_SM_80)
  if constexpr (std::same_as<T, __half>)        CB_MMA("m16n8k16.row.col.f32.f16.f16.f32", "+f");
  if constexpr (bf16<T>)                        CB_MMA("m16n8k16.row.col.f32.bf16.bf16.f32", "+f");
  if constexpr (std::same_as<T, tile::tf32>)    CB_MMA("m16n8k8.row.col.f32.tf32.tf32.f32", "+f");
  if constexpr (std::same_as<T, std::int8_t>)   CB_MMA("m16n8k32.row.col.s32.s8.s8.s32", "+r");
  if constexpr (std::same_as<T, double>) {
#ifdef CB_FROM_SM_90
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
#else  // Turing's instructions take a half of a, or a quarter
  if constexpr (!has_tensor_cores_for<T>(this_pass)) {
    ptx::mma_by_shuffles(d, a, b, half);
  } else if constexpr (std::same_as<T, __half>) {
    CB_UNROLL
    for (int e = 0; e < 2; ++e)
      asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
          : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
          : "r"(a.words[2 * e]), "r"(a.words[2 * e + 1]), "r"(b.words[2 * half + e]));
  } else {
    CB_UNROLL
    for (int e = 0; e < 4; ++e)
      asm("mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 {%0, %1}, {%2}, {%3}, {%0, %1};"
          : "+r"(d[e % 2 * 2]), "+r"(d[e % 2 * 2 + 1]) : "r"(a.words[e]), "r"(b.words[2 * half + e / 2]));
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
