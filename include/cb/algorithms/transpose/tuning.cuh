// The sizes that transposes in place run best with, as measured on an H200.
#pragma once

#include <cb/algorithms/common/copy/tuning.cuh>

namespace cb::detail {

inline constexpr int pair_threads = 256;

struct pair_tuning {
  int side;
  int blocks;     // on a multiprocessor, where sm_75 has room for 4
  int width = 1;  // neighbouring elements that a thread moves at once
  int lines = 1;  // that the cache fetches at once
};

constexpr pair_tuning pairs_for(std::size_t element_bytes) {
  return {.side = element_bytes <= 4 ? 64 : 32, .blocks = element_bytes == 4 ? 3 : 4};
}

/// For elements of 1 or 2 bytes whose rows are whole words.
constexpr pair_tuning packed_pairs_for(std::size_t element_bytes) {
  return {
      .side = 128, .blocks = element_bytes == 1 ? 3 : 2, .width = items_within(4, element_bytes)};
}

/// Memory is quickest in aligned runs of two cache lines. Where a tile's rows aren't made of those,
/// a wider tile has fewer ragged ends, though only a huge matrix has enough such tiles.
template <class T>
bool is_huge_and_ragged(const tensor_view<T, 3>& a) {
  constexpr index_t run = index_t{2} * cache_line_bytes, bytes = sizeof(T), huge = 256 << 20;
  const bool ragged =
      a.stride(1) * bytes % run != 0 || reinterpret_cast<std::uintptr_t>(a.data()) % run != 0;
  return ragged && a.stride(2) == 1 && a.extent(1) * a.extent(2) * bytes >= huge;
}

/// The second line that a load fetches is a neighbouring tile's, which then finds it in the cache.
constexpr pair_tuning ragged_pairs_for(std::size_t element_bytes) {
  return {.side = element_bytes == 4 ? 96 : 64, .blocks = 2, .width = 1, .lines = 2};
}

/// In place, a rasterization group is of neighbouring diagonals. Tiles that share cache lines are
/// then so few blocks apart that they run together.
inline constexpr index_t group_of_pairs = 48;

}  // namespace cb::detail
