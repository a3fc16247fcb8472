// Both generations of tensor core leave a warp's accumulators in the same pattern, so both store
// them the same way.
#pragma once

#include <cb/matmul/tensor_core/operands.cuh>
#include <cb/matmul/visitor.cuh>

namespace CB_LOCAL cb {
namespace detail {

inline constexpr int fragment_rows = 16;

/// A lane's share of 16 rows of c. Of each eight columns it has two neighbours, in rows r and r
/// + 8.
template <class Accumulator, int Columns>
struct accumulator_fragment {
  static constexpr int columns = Columns, width = 2, runs = Columns / 4;
  Accumulator values[width * runs] = {};

  // The pattern, for `visitor.cuh`.
  __device__ static int first_row(int thread = thread_x()) { return thread % warp_size / 4; }
  __device__ static int first_column(int thread = thread_x()) { return thread % 4 * 2; }
  __device__ static int row(int r) { return r % 2 * 8; }
  __device__ static int column(int r) { return r / 2 * 8; }
  __device__ pack<Accumulator, width> run(int r) const {
    return detail::make_pack<Accumulator, width>([&](int e) { return values[width * r + e]; });
  }

  /// Where this lane's first element is, for a fragment at `top` and `left`.
  __device__ static coords<3> first_element(index_t batch, index_t top, index_t left) {
    return {batch, top + first_row(), left + first_column()};
  }

  /// Adds in the FMA unit, which rounds where the tensor core truncates. What rounding drops stays
  /// in `other`, to be taken next time (Kahan's summation), so the error doesn't grow with k.
  __device__ void take_from(accumulator_fragment& other) {
    CB_UNROLL
    for (int e = 0; e < width * runs; ++e) {
      const Accumulator before = values[e];
      values[e] += other.values[e];
      other.values[e] -= values[e] - before;
    }
  }

  template <class Output>
  __device__ static bool lies_within(const Output& out, index_t top, index_t left) {
    return top + fragment_rows <= out.m() && left + Columns <= out.n();
  }

  template <class Output>
  __device__ void store(const Output& out, index_t batch, index_t top, index_t left,
                        bool packs) const {
    detail::store_runs(*this, out, first_element(batch, top, left),
                       packs && lies_within(out, top, left));
  }
};

}  // namespace detail
}  // namespace cb
