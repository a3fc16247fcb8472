// The sizes that transposes in place run best with, as measured on an H200.
#pragma once

#include <cb/engine/copy/tuning.cuh>

namespace cb::detail {

inline constexpr int pair_threads = 256;

struct pair_tuning {
  int side;
  int blocks;     // on a multiprocessor, where sm_75 has room for 4
  int width = 1;  // neighbouring elements that a thread moves at once
};

constexpr pair_tuning pairs_for(std::size_t element_bytes) {
  return {.side = element_bytes <= 4 ? 64 : 32, .blocks = element_bytes == 4 ? 3 : 4};
}

/// For elements of 1 or 2 bytes whose rows are whole words.
constexpr pair_tuning packed_pairs_for(std::size_t element_bytes) {
  return {
      .side = 128, .blocks = element_bytes == 1 ? 3 : 2, .width = items_within(4, element_bytes)};
}

/// In place, a rasterization group is of neighbouring diagonals. Tiles that share cache lines are
/// then so few blocks apart that they run together.
inline constexpr index_t group_of_pairs = 48;

}  // namespace cb::detail
