// Both generations of tensor core leave a warp's accumulators in the same pattern, so both store
// them the same way.
#pragma once

#include <cb/matmul/tensor_core/operands.cuh>

namespace CB_LOCAL cb {
namespace detail {

inline constexpr int fragment_rows = 16;

/// A lane's share of 16 rows of c. Of each eight columns it has two neighbours, in rows r and r
/// + 8.
template <class Accumulator, int Columns>
struct accumulator_fragment {
  static constexpr int columns = Columns, pairs = Columns / 4;
  Accumulator values[2 * pairs] = {};

  __device__ pack<Accumulator, 2> pair(int p) const {
    return detail::make_pack<Accumulator, 2>([&](int e) { return values[2 * p + e]; });
  }
  __device__ static int row(int p, int thread = thread_x()) {
    return thread % warp_size / 4 + p % 2 * 8;
  }
  __device__ static int column(int p, int thread = thread_x()) {
    return thread % 4 * 2 + p / 2 * 8;
  }

  /// Adds in the FMA unit, which rounds where the tensor core truncates. What rounding drops stays
  /// in `other`, to be taken next time (Kahan's summation), so the error doesn't grow with k.
  __device__ void take_from(accumulator_fragment& other) {
    CB_UNROLL
    for (int e = 0; e < 2 * pairs; ++e) {
      const Accumulator before = values[e];
      values[e] += other.values[e];
      other.values[e] -= values[e] - before;
    }
  }

  template <class Output>
  __device__ static bool lies_within(const Output& out, index_t top, index_t left) {
    return top + fragment_rows <= out.m() && left + Columns <= out.n();
  }

  /// The epilogue's results for `Count` pairs from `first`. Unless `Whole`, some lie beyond the
  /// output's edges. Those are mere bytes: the epilogue never runs for them.
  template <int Count, bool Whole, class Output>
  __device__ auto finished(int first, const Output& out, index_t batch, index_t top,
                           index_t left) const {
    pack<pack<typename Output::stored, 2>, Count> results;
    top += row(0);
    left += column(0);
    const int rows_left = static_cast<int>(out.m() - top),
              columns_left = static_cast<int>(out.n() - left);
    CB_UNROLL
    for (int e = 2 * first; e < 2 * (first + Count); ++e) {
      const int i = e / 2 % 2 * 8, j = e / 4 * 8 + e % 2;
      if (Whole || (i < rows_left && j < columns_left))
        results[e / 2 - first].set(e % 2, out.finish(values[e], batch, top + i, left + j));
    }
    return results;
  }

  /// Straight from registers.
  template <class Output>
  __device__ void store(const Output& out, index_t batch, index_t top, index_t left,
                        bool packs) const {
    if (packs && lies_within(out, top, left)) {
      CB_UNROLL
      for (int p = 0; p < pairs; ++p)
        out.store_whole(pair(p), batch, top + row(p), left + column(p));
    } else if (top < out.m()) {
      CB_UNROLL
      for (int p = 0; p < pairs; ++p)
        out.store_clipped(pair(p), batch, top + row(p), left + column(p));
    }
  }
};

}  // namespace detail
}  // namespace cb
