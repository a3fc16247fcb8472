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

/// What a tensor core makes of the element at an address.
using element_reader = double (*)(const void* element);

/// The elements that a quarter of a fragment has: those of one register, or one double.
constexpr int elements_in_quarter(int element_bytes) { return greater(4 / element_bytes, 1); }

/// A warp's operand, row by row with k along each, from the lanes' fragments. It has 16 rows, whose
/// quarters go down first, or 8.
inline std::vector<double> gather_fragments(const std::array<const void*, warp_size>& lanes,
                                            int rows, int element_bytes, element_reader value_of) {
  const int each = elements_in_quarter(element_bytes);
  std::vector<double> all;
  for (int i = 0; i < rows; ++i) {
    for (int k = 0; k < 8 * each; ++k) {
      const int quarter = k / (4 * each) * (rows / 8) + i / 8;
      all.push_back(value_of(static_cast<const char*>(lanes[i % 8 * 4 + k / each % 4]) +
                             (quarter * each + k % each) * element_bytes));
    }
  }
  return all;
}

/// `sum`, plus the products of row i of a and row j of b.
inline double add_products(double sum, std::span<const double> a, int i, std::span<const double> b,
                           int j, int depth) {
  for (int k = 0; k < depth; ++k) sum = std::fma(a[i * depth + k], b[j * depth + k], sum);
  return sum;
}

/// For 16 rows of a, and 8 columns of b.
template <int ElementBytes, class Accumulator>
void emulate_mma(Accumulator* d, const void* a, const void* b, element_reader value_of,
                 const call_site& at) {
  struct operands {
    Accumulator* d;
    const void *a, *b;
  } mine{d, a, b};
  detail::by_whole_warp("mma.sync", mine, at, [&](const auto& lanes) {
    const std::vector<double> of_a = gather_fragments(detail::of_each(lanes, &operands::a), 16,
                                                      ElementBytes, value_of),
                              of_b = gather_fragments(detail::of_each(lanes, &operands::b), 8,
                                                      ElementBytes, value_of);
    for (int e = 0; e < 4 * warp_size; ++e) {
      const auto [i, j] = place_of_accumulator(e / 4, e % 4);
      Accumulator& sum = lanes[e / 4]->d[e % 4];
      sum = detail::as_accumulator<Accumulator>(
          add_products(sum, of_a, i, of_b, j, 8 * elements_in_quarter(ElementBytes)));
    }
  });
}

}  // namespace cb::detail
