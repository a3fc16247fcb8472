// Products of tiles. In a build for sm_90a, a warpgroup whose b is in shared memory uses `wgmma`.
// Otherwise each warp loads its operands with `ldmatrix`, and uses `mma.sync`.
#pragma once

#include <cb/tile/matrix/operands.cuh>
#include <cb/tile/ptx/wgmma.cuh>

namespace CB_LOCAL cb {
namespace detail {

template <class T>
inline constexpr bool is_matrix_a = false;
template <class T, int Rows, int Depth, int Warps>
inline constexpr bool is_matrix_a<tile::matrix_a<T, Rows, Depth, Warps>> = true;

template <class T>
inline constexpr bool is_matrix_b = false;
template <class T, int Depth, int Columns>
inline constexpr bool is_matrix_b<tile::matrix_b<T, Depth, Columns>> = true;

template <class T>
concept first_operand = swizzled_tile<T> || is_matrix_a<T>;
template <class T>
concept second_operand = swizzled_tile<T> || is_matrix_b<T>;

/// `cp.async` moves these whole.
template <class T>
concept complex_double =
    standard_complex<T> && alignof(T) == 16 && std::same_as<typename T::value_type, double>;

template <class A, class B>
concept mma_types = (float8<A> && float8<B>) ||
                    (std::same_as<A, B> && (float16<A> || bf16<A> || std::same_as<A, tile::tf32> ||
                                            std::same_as<A, std::int8_t> ||
                                            std::same_as<A, double> || complex_double<A>));

/// What the tensor cores add up in.
template <class T>
using tensor_accumulator_t = std::conditional_t<std::integral<T>, std::int32_t,
                                                std::conditional_t<sizeof(T) >= 8, T, float>>;

/// `ptx::mma`, with 8-bit floats as two k-blocks of `__half`.
template <class Sum, class A, class B>
__device__ void mma_blocks(Sum* d, const ptx::fragment<A>& a, const ptx::fragment<B>& b, int half) {
  if constexpr (float8<A>) {
    using wide = std::conditional_t<float8<A>, __half, A>;  // incomplete, until it is needed
    CB_UNROLL
    for (int shift = 0; shift < 32; shift += 16) {
      ptx::fragment<wide> left, right;
      CB_UNROLL
      for (int quarter = 0; quarter < 4; ++quarter) {
        left.words[quarter] = ptx::widen_pair<wide, A>(a.words[quarter] >> shift);
        right.words[quarter] = ptx::widen_pair<wide, B>(b.words[quarter] >> shift);
      }
      ptx::mma(d, left, right, half);
    }
  } else {
    ptx::mma(d, a, b, half);
  }
}

/// The fragment of an a's i-th 16 rows, or of a b's i-th 16 columns, for k-block s.
template <bool OfB, int Warps, class Operand>
__device__ auto block_of(const Operand& x, int i, int s) {
  using T = typename Operand::value_type;
  if constexpr (!swizzled_tile<Operand>) {
    return x.blocks[i][s];
  } else if constexpr (OfB) {
    return detail::read_fragment<T, true>(x.transposed(), 16 * i, s);
  } else {
    return detail::read_fragment<T, false>(x, 16 * (i * Warps + threadIdx.x / warp_size % Warps),
                                           s);
  }
}

template <class Sum, int Rows, int Columns, int Warps, class A, class B>
__device__ __forceinline__ void mma_by_warps(tile::accumulator<Sum, Rows, Columns, Warps>& d,
                                             const A& a, const B& b) {
  using a_block = ptx::fragment<typename A::value_type>;
  using b_block = ptx::fragment<typename B::value_type>;
  // A b in shared memory is read a little at a time, to save registers.
  constexpr int down = Rows / Warps / 16, together = swizzled_tile<B> ? 1 : Columns / 16;
  CB_UNROLL
  for (int s = 0; s < A::columns / a_block::depth; ++s) {
    const auto of_a = detail::make_array<a_block, down>(
        [&](int i) { return detail::block_of<false, Warps>(a, i, s); });
    CB_UNROLL
    for (int left = 0; left < Columns / 16; left += together) {
      const auto of_b = detail::make_array<b_block, together>(
          [&](int j) { return detail::block_of<true, Warps>(b, left + j, s); });
      CB_UNROLL
      for (int e = 0; e < down * 2 * together; ++e) {
        const int i = e / (2 * together), j = e % (2 * together);
        detail::mma_blocks(&d.own(2 * i, 4 * left + 2 * j), of_a[i], of_b[j / 2], j % 2);
      }
    }
  }
}

/// For k-block s of the rows from `first`, of a tile with k along its rows.
template <swizzled_tile Tile>
__device__ std::uint64_t descriptor_of(const Tile& x, int first, int s) {
  using T = typename Tile::value_type;
  static_assert(
      Tile::is_row_major || sizeof(T) == 2,
      "cb::tile: tensor cores take 8-bit types and tf32 only with k along the lines: make "
      "a's tile row-major, and b's column-major");
  const int k = s * ptx::fragment<T>::depth;
  return Tile::is_row_major ? x.descriptor_of(first, k) : x.descriptor_of(k, first);
}

/// `mma_async`, for a kernel that is sure of `wgmma`. b may have fewer columns than d, whose others
/// are then left alone.
template <class Sum, int Rows, int Columns, class A, swizzled_tile B>
  requires(B::columns <= Columns)
__device__ __forceinline__ void start_wgmma(tile::warpgroup_accumulator<Sum, Rows, Columns>& d,
                                            const A& a, const B& b, bool adds) {
  using T = typename A::value_type;
  using U = typename B::value_type;
  constexpr int k_blocks = A::columns / ptx::fragment<T>::depth;
  if constexpr (!swizzled_tile<A>) {
    CB_UNROLL
    for (int e = 0; e < Rows / 64 * k_blocks; ++e) ptx::pin(a.blocks[e / k_blocks][e % k_blocks]);
  }
  ptx::begin_wgmma();
  CB_UNROLL
  for (int e = 0; e < Rows / 64 * k_blocks; ++e) {
    const int i = e / k_blocks, s = e % k_blocks;
    const std::uint64_t of_b = detail::descriptor_of(b.transposed(), 0, s);
    if constexpr (swizzled_tile<A>) {
      ptx::wgmma<T, ptx::wgmma_form{B::columns, !A::is_row_major, B::is_row_major}, U>(
          &d.own(2 * i, 0), detail::descriptor_of(a, 64 * i, s), of_b, adds || s > 0);
    } else {
      ptx::wgmma<T, ptx::wgmma_form{B::columns, false, B::is_row_major}, U>(
          &d.own(2 * i, 0), a.blocks[i][s], of_b, adds || s > 0);
    }
  }
  ptx::commit_wgmma();
}

template <class Sum, int Rows, int Columns, int Warps>
__device__ void pin(tile::accumulator<Sum, Rows, Columns, Warps>& d) {
  if constexpr (Warps > 1 && sizeof(Sum) == 4) ptx::pin<sizeof(d.values) / sizeof(Sum)>(d.values);
}

template <class Sum, int Rows, int Columns, int Warps, class A, class B>
__host__ __device__ constexpr bool check_mma() {
  using T = typename A::value_type;
  constexpr bool are_taken = mma_types<T, typename B::value_type>,
                 adds_up = std::same_as<Sum, tensor_accumulator_t<T>>,
                 fits = A::rows == Rows && B::columns == Columns && A::columns == B::rows &&
                        A::columns * sizeof(T) % 32 == 0,
                 in_one_group = swizzled_tile<A> || requires { requires A::warps == Warps; };
  static_assert(
      are_taken,
      "cb::tile::mma: a and b must both be __half, __nv_bfloat16, tile::tf32, int8_t, "
      "double or complex double, or be 8-bit floats. For floats, make the tiles tile::tf32");
  static_assert(!are_taken || adds_up,
                "cb::tile::mma: the accumulator must be of int for int8_t, of the same type for "
                "doubles, and else of float");
  static_assert(fits,
                "cb::tile::mma: the accumulator is m by n, so a must be m by k, and b k by n, with "
                "a multiple of 32 bytes of k");
  static_assert(in_one_group, "cb::tile::mma: a and the accumulator must have the same Warps");
  return are_taken && adds_up && fits && in_one_group;
}

}  // namespace detail

namespace tile {

/// Starts `d = a * b`, plus d if it `adds`. All threads of d's warp or warpgroup call it. Until
/// `wait_for_mma`, nothing but another product may touch d, and the shared tiles must not change.
template <class Sum, int Rows, int Columns, int Warps, detail::first_operand A,
          detail::second_operand B>
__device__ __forceinline__ void mma_async(accumulator<Sum, Rows, Columns, Warps>& d, const A& a,
                                          const B& b, bool adds = true) {
  if constexpr (detail::check_mma<Sum, Rows, Columns, Warps, A, B>()) {
    const bool on_hopper = Warps > 1 && detail::running_generation() == detail::generation::hopper;
    if constexpr (Warps > 1 && sizeof(Sum) == 4 && Columns <= 256 && detail::swizzled_tile<B>) {
      if (on_hopper) {
        detail::pin(d);
        return detail::start_wgmma(d, a, b, adds);
      }
    }
    if (!adds) d = {};
    detail::mma_by_warps(d, a, b);
    if (!on_hopper) return;
    detail::ptx::begin_wgmma();  // an empty group, so that `wait_for_mma` counts this product too
    detail::ptx::commit_wgmma();
  }
}

/// Waits until all but the latest `Pending` of a warpgroup's products have ended. Name the
/// accumulators that are then ready. A lone warp's products end as they are started.
template <int Pending = 0, detail::accumulator_like... Ready>
__device__ __forceinline__ void wait_for_mma(Ready&... ready) {
  if (detail::running_generation() != detail::generation::hopper) return;
  detail::ptx::wait_for_wgmma<Pending>();
  (detail::pin(ready), ...);
}

/// `d += a * b`, or `d = a * b` unless it `adds`. a is a shared tile or a `matrix_a`, and b a
/// shared tile or a `matrix_b`.
template <class Sum, int Rows, int Columns, int Warps, detail::first_operand A,
          detail::second_operand B>
__device__ __forceinline__ void mma(accumulator<Sum, Rows, Columns, Warps>& d, const A& a,
                                    const B& b, bool adds = true) {
  tile::mma_async(d, a, b, adds);
  if constexpr (Warps > 1) tile::wait_for_mma(d);
}

}  // namespace tile
}  // namespace cb
