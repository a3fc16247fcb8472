// A tile of tensor-core sums, as the epilogue sees it, and how long sums are added up outside the
// tensor cores.
#pragma once

#include <cb/algorithms/matmul/tensor_core/operands.cuh>
#include <cb/algorithms/matmul/visitor.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// It describes one warp's share to `visitor.cuh`. No split-K slice is long enough for sums of
/// `int8_t` to overflow.
template <class Sum, int Rows, int Columns, int Warps = 1>
struct product_sums : tile::accumulator<Sum, Rows, Columns, Warps> {
  using sum = Sum;
  static constexpr int width = 2, runs = Rows / Warps * Columns / width / warp_size;
  static constexpr int patch_columns = lesser(Columns, 32);
  using buffer = patch_buffer<Sum, fragment_rows, patch_columns>;
  static constexpr bool patches_make_one_row = Rows / Warps == fragment_rows;
  static constexpr int runs_in_row = Columns / 8, lanes_in_row = 4;
  __device__ static int run_at(int i, int j) { return i / 2 * (Columns / 4) + 2 * j + i % 2; }
  __device__ static int first_row(unsigned thread = threadIdx.x) { return thread % warp_size / 4; }
  __device__ static int first_column(unsigned thread = threadIdx.x) { return thread % 4 * 2; }
  __device__ static int row(unsigned r) { return r / (Columns / 4) * fragment_rows + r % 2 * 8; }
  __device__ static int column(unsigned r) { return r % (Columns / 4) / 2 * 8; }
  __device__ register_array<Sum, width> run(int r) const {
    return detail::make_array<Sum, width>([&](int e) { return this->values[width * r + e]; });
  }

  /// Moves the sums of `other` here.
  __device__ void take_from(tile::accumulator<Sum, Rows, Columns, Warps>& other)
    requires standard_complex<Sum>
  {
    CB_UNROLL
    for (int e = 0; e < width * runs; ++e) this->values[e] += other.values[e];
    other = {};
  }

  /// For split precision: moves the sums of `other` to the first columns here, and undoes the
  /// planes' scale. The FMA unit rounds where the tensor core truncates. What rounding drops stays
  /// in `other`, to be taken next time (Kahan's summation), so the error doesn't grow with k.
  template <int OtherColumns>
    requires(OtherColumns == Columns || patches_make_one_row)
  __device__ void take_from(tile::accumulator<float, Rows, OtherColumns, Warps>& other) {
    constexpr float scale = plane_scale * plane_scale;
    CB_UNROLL
    for (int e = 0; e < Rows / Warps * OtherColumns / warp_size; ++e) {
      const float before = this->values[e];
      this->values[e] = fmaf(other.values[e], 1 / scale, before);
      other.values[e] = fmaf(before - this->values[e], scale, other.values[e]);
    }
  }
};

}  // namespace detail
}  // namespace cb
