// How a warp of the Ampere kernel reads its fragments from a stage, for each type and layout.
#pragma once

#include <cb/algorithms/matmul/tensor_core/operands.cuh>
#include <cb/algorithms/matmul/tensor_core/widen.cuh>
#include <cb/tile/ptx/mma.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// K-block s of the 16 rows of a, or columns of b, from `first`. It has four quarters: see
/// `ptx::fragment`. The tiles hold `Stored`.
template <class T, bool MnMajor, bool OfB, class Stored = T>
__device__ ptx::fragment<T> read_fragment(const unsigned char* tiles, int first, int s) {
  const int lane = thread_x() % warp_size;
  const auto rows_on = [](int quarter) { return 8 * (OfB ? quarter / 2 : quarter % 2); };
  const auto half_of_k = [](int quarter) { return OfB ? quarter % 2 : quarter / 2; };
  if constexpr (std::same_as<T, double>) {
    // Any elements of k make a k-block, if a and b agree. These meet no bank conflict in either
    // layout.
    ptx::fragment<T> f;
    CB_UNROLL
    for (int quarter = 0; quarter < 4; ++quarter) {
      const int t = lane % 4, i = lane / 4 + rows_on(quarter);
      const int l = t % 2 + t / 2 * 8 + 2 * ((2 * s + half_of_k(quarter)) ^ t);
      f.values[quarter] = *reinterpret_cast<const double*>(
          tiles + first * shared_row_bytes + (MnMajor ? swizzled(l, 8 * i) : swizzled(i, 8 * l)));
    }
    return f;
  } else if constexpr (standard_complex<T>) {
    const int i = lane / 4, l = lane % 4 * 2 + s;
    ptx::fragment<T> f;
    CB_UNROLL
    for (int rows = 0; rows < 2; ++rows) {
      const auto parts = detail::load_array<2>(
          reinterpret_cast<const double*>(tiles + (first + 8 * rows) * shared_row_bytes +
                                          (MnMajor ? swizzled(l, 16 * i) : swizzled(i, 16 * l))));
      f.values[rows] = T(parts[0], parts[1]);
    }
    return f;
  } else if constexpr (sizeof(Stored) < sizeof(T)) {
    ptx::fragment<T> f;
    CB_UNROLL
    for (int quarter = 0; quarter < 4; ++quarter) {
      const int i = first + lane / 4 + rows_on(quarter), l = lane % 4 * 2,
                on = 16 * s + 8 * half_of_k(quarter);
      const unsigned char* const rows = tiles + on * shared_row_bytes;
      f.words[quarter] = detail::widen_pair<T, Stored>(
          MnMajor ? __byte_perm(rows[swizzled(l, i)], rows[swizzled(l + 1, i)], 0x0040)
                  : *reinterpret_cast<const std::uint16_t*>(tiles + swizzled(i, on + l)));
    }
    return f;
  } else if constexpr (MnMajor) {
    const int rows_down = 16 * s + 8 * half_of_k(lane / 8);
    const int byte = (first % shared_tile_rows + rows_on(lane / 8)) * int{sizeof(T)};
    return ptx::load_matrices<T, true>(shared_address(tiles) +
                                       first / shared_tile_rows * shared_tile_bytes +
                                       rows_down * shared_row_bytes + swizzled(lane % 8, byte));
  } else {
    const int byte = s * k_block_bytes + 16 * half_of_k(lane / 8);
    return ptx::load_matrices<T, false>(shared_address(tiles) +
                                        (first + rows_on(lane / 8)) * shared_row_bytes +
                                        swizzled(lane % 8, byte));
  }
}

}  // namespace detail
}  // namespace cb
