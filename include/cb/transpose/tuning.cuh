// The sizes that the transpose kernels run best with, as measured on an H100.
#pragma once

#include <cb/operand/plan.cuh>

namespace cb::detail {

/// An element of a whole sector or more coalesces by itself.
template <class T>
inline constexpr bool worth_tiling = sizeof(T) <= 32;

/// A tile, counted in squares of 16 bytes a side. Each thread turns one.
struct square_tuning {
  int down, across;
  int band;  // see `tile_order.cuh`
};

constexpr square_tuning squares_for(std::size_t element_bytes) {
  return element_bytes == 1 ? square_tuning{8, 16, 32} : square_tuning{16, 16, 32};
}

struct box_tuning {
  int threads;
  int loads;  // for each thread
  int run;    // neighbouring elements of the output that a box spans, at least
  int band;   // see `tile_order.cuh`
};

constexpr box_tuning boxes_for(std::size_t element_bytes) {
  const int loads = lesser(16, items_within(64, element_bytes));
  return {.threads = 256, .loads = loads, .run = loads == 16 ? 64 : loads >= 4 ? 32 : 16, .band = 32};
}

}  // namespace cb::detail
