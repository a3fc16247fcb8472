// `ldmatrix`, `stmatrix` and `mma.sync`, with the layouts of the PTX manual. They see a warp as 8
// groups of 4 lanes. A group has a row of a matrix, and each of its lanes a few neighbours there.
#pragma once

#include <cb/emulator/instructions/common.cuh>

#include <cmath>

namespace cb::detail {

/// Eight 16-bit units: a row of a matrix, or a lane's two from each of four matrices.
struct __attribute__((aligned(16), may_alias)) matrix_units {
  std::uint16_t units[8];
};

/// Trades between the rows of four 8 by 8 matrices, one for each lane, and their fragments.
inline matrix_units trade_matrices(std::string_view operation, const matrix_units& given,
                                   bool gives_row, bool is_transposed, const call_site& at) {
  struct share {
    matrix_units given, taken;
  } mine{given, {}};
  detail::by_whole_warp(operation, mine, at, [&](const auto& lanes) {
    for (int lane = 0; lane < warp_size; ++lane) {
      for (int unit = 0; unit < 8; ++unit) {
        int row = lane / 4, column = lane % 4 * 2 + unit % 2;
        if (is_transposed) std::swap(row, column);
        share &of_fragment = *lanes[lane], &of_row = *lanes[unit / 2 * 8 + row];
        if (gives_row) {
          of_fragment.taken.units[unit] = of_row.given.units[column];
        } else {
          of_row.taken.units[column] = of_fragment.given.units[unit];
        }
      }
    }
  });
  return mine.taken;
}

inline matrix_units& matrix_row_at(unsigned address, const call_site& at) {
  return *reinterpret_cast<matrix_units*>(shared_bytes_at(address, 16, 16, at));
}

/// `ldmatrix.x4`
inline matrix_units emulate_load_matrices(unsigned row, bool is_transposed, const call_site& at) {
  const matrix_units mine = matrix_row_at(row, at);
  return trade_matrices("ldmatrix", mine, /*gives_row=*/true, is_transposed, at);
}

/// `stmatrix.x4`
inline void emulate_store_matrices(unsigned row, const matrix_units& fragments, bool is_transposed,
                                   const call_site& at) {
  const matrix_units mine =
      trade_matrices("stmatrix", fragments, /*gives_row=*/false, is_transposed, at);
  matrix_row_at(row, at) = mine;
}

/// Where a lane's e-th accumulator lies in its warp's 16 rows, for `mma.sync` and `wgmma` alike.
constexpr std::pair<int, int> place_of_accumulator(int lane, int e) {
  return {lane / 4 + e % 4 / 2 * 8, e / 4 * 8 + lane % 4 * 2 + e % 2};
}

/// A sum as its accumulator has it. An integer wraps round, and has every bit set for NaN.
template <class Accumulator>
Accumulator as_accumulator(double sum) {
  if constexpr (std::integral<Accumulator>) {
    return std::isnan(sum) ? -1 : static_cast<Accumulator>(static_cast<std::int64_t>(sum));
  } else {
    return static_cast<Accumulator>(sum);
  }
}

/// One lane's operands of an `mma.sync` of 16 by 8, whose registers hold `Each` elements.
template <int Each, class Accumulator>
struct mma_operands {
  double a[4][Each], b[2][Each];
  Accumulator* d;
};

template <int Each, class Accumulator>
void emulate_mma(mma_operands<Each, Accumulator> mine, const call_site& at) {
  detail::by_whole_warp("mma.sync", mine, at, [](const auto& lanes) {
    for (int lane = 0; lane < warp_size; ++lane) {
      for (int e = 0; e < 4; ++e) {
        const auto [i, j] = place_of_accumulator(lane, e);
        double sum = lanes[lane]->d[e];
        for (int k = 0; k < 8 * Each; ++k) {
          const int half = k / (4 * Each), in_group = k / Each % 4;
          sum = std::fma(lanes[i % 8 * 4 + in_group]->a[2 * half + i / 8][k % Each],
                         lanes[j * 4 + in_group]->b[half][k % Each], sum);
        }
        lanes[lane]->d[e] = detail::as_accumulator<Accumulator>(sum);
      }
    }
  });
}

/// The bits of a float, rounded to the 11 significant ones of tf32. Ties go away from zero, unless
/// they go `to_even`.
constexpr std::uint32_t rounded_to_tf32(std::uint32_t bits, bool to_even = false) {
  constexpr std::uint32_t dropped = (1U << 13) - 1, infinity = 0x7f800000;
  if ((bits & INT32_MAX) > infinity) return INT32_MAX & ~dropped;
  return (bits + dropped / 2 + (to_even ? bits >> 13 & 1 : 1)) & ~dropped;
}

}  // namespace cb::detail
