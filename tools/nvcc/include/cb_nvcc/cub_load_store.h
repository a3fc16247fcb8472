// `cub::BlockLoad` and `cub::BlockStore`. A thread's items are neighbours, unless they are striped.
#pragma once

#include <cb_nvcc/cub_types.h>

namespace cb::detail {

/// Where one of this thread's items is, among the block's.
template <int Items, bool IsStriped>
int place_of_item(int item) {
  const auto rank = static_cast<int>(rank_in_block());
  return IsStriped ? item * static_cast<int>(size_of_block()) + rank : rank * Items + item;
}

}  // namespace cb::detail

namespace cub {

template <class T, int DimX, int Items, BlockLoadAlgorithm Algorithm = BLOCK_LOAD_DIRECT,
          int DimY = 1, int DimZ = 1>
struct BlockLoad {
  struct TempStorage {};
  BlockLoad() = default;
  explicit BlockLoad(TempStorage& /*storage*/) {}

  template <class Iterator>
  void Load(Iterator from, T (&items)[Items], int valid = DimX * DimY * DimZ * Items) {
    for (int i = 0; i < Items; ++i) {
      const int place = cb::detail::place_of_item<Items, Algorithm == BLOCK_LOAD_STRIPED>(i);
      if (place < valid) items[i] = from[place];
    }
  }
  template <class Iterator, class Fill>
  void Load(Iterator from, T (&items)[Items], int valid, Fill fill) {
    for (T& item : items) item = fill;
    Load(from, items, valid);
  }
};

template <class T, int DimX, int Items, BlockStoreAlgorithm Algorithm = BLOCK_STORE_DIRECT,
          int DimY = 1, int DimZ = 1>
struct BlockStore {
  struct TempStorage {};
  BlockStore() = default;
  explicit BlockStore(TempStorage& /*storage*/) {}

  template <class Iterator>
  void Store(Iterator to, T (&items)[Items], int valid = DimX * DimY * DimZ * Items) {
    for (int i = 0; i < Items; ++i) {
      const int place = cb::detail::place_of_item<Items, Algorithm == BLOCK_STORE_STRIPED>(i);
      if (place < valid) to[place] = items[i];
    }
  }
};

}  // namespace cub
