// Both generations of tensor core leave a warp's accumulators in the same pattern, so both store
// them the same way.
#pragma once

#include <cb/algorithms/matmul/tensor_core/operands.cuh>
#include <cb/algorithms/matmul/visitor.cuh>

namespace CB_LOCAL cb {
namespace detail {

inline constexpr int fragment_rows = 16;

/// A lane's share of a warp's tile of c. Of each 16 rows by 8 columns it has two neighbours, in
/// rows r and r + 8.
template <class Accumulator, int Rows, int Columns>
struct accumulator_fragment {
  static constexpr int columns = Columns, width = 2, runs = Rows * Columns / width / warp_size;
  Accumulator values[width * runs] = {};

  // The pattern, for `visitor.cuh`.
  static constexpr int patch_columns = lesser(Columns, 32);
  using buffer = patch_buffer<Accumulator, fragment_rows, patch_columns>;
  static constexpr int patches = Rows / fragment_rows * Columns / patch_columns;
  static constexpr bool patches_make_one_row = Rows == fragment_rows;
  static constexpr int runs_in_row = Columns / 8, lanes_in_row = 4;
  __device__ static int run_at(int i, int j) { return i / 2 * (Columns / 4) + 2 * j + i % 2; }
  __device__ static int first_row(unsigned thread = threadIdx.x) { return thread % warp_size / 4; }
  __device__ static int first_column(unsigned thread = threadIdx.x) { return thread % 4 * 2; }
  __device__ static int row(unsigned r) { return r / (Columns / 4) * fragment_rows + r % 2 * 8; }
  __device__ static int column(unsigned r) { return r % (Columns / 4) / 2 * 8; }
  __device__ register_array<Accumulator, width> run(int r) const {
    return detail::make_array<Accumulator, width>([&](int e) { return values[width * r + e]; });
  }

  /// Moves the sums of `other` here.
  __device__ void take_from(accumulator_fragment& other)
    requires standard_complex<Accumulator>
  {
    CB_UNROLL
    for (int e = 0; e < width * runs; ++e) {
      values[e] += other.values[e];
      other.values[e] = {};
    }
  }

  /// For split precision: moves the first `Count` sums of `other` here, and undoes the planes'
  /// scale. The FMA unit rounds where the tensor core truncates. What rounding drops stays in
  /// `other`, to be taken next time (Kahan's summation), so the error doesn't grow with k.
  template <int Count = width * runs>
    requires std::same_as<Accumulator, float>
  __device__ void take_from(accumulator_fragment& other) {
    constexpr float scale = plane_scale * plane_scale;
    CB_UNROLL
    for (int e = 0; e < Count; ++e) {
      const float before = values[e];
      values[e] = fmaf(other.values[e], 1 / scale, before);
      other.values[e] = fmaf(before - values[e], scale, other.values[e]);
    }
  }
};

}  // namespace detail
}  // namespace cb
