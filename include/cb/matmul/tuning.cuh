// The tiles of `register_tiled`, as measured on an H200.
#pragma once

#include <cb/matmul/schedule.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// A warp's lanes stand 4 down and 8 across.
inline constexpr int lanes_down = 4, lanes_across = 8;

struct fma_parameters {
  rows_by_columns warps;        // in a block
  rows_by_columns thread_tile;  // of accumulators
  int depth;                    // of a shared tile, along k
  int blocks_per_multiprocessor;
  int percent_of_peak;  // for the cost model
  /// Back and forth along the rows of a thread's tile, so that each step shares an operand with the
  /// last, and finds it in the reuse cache.
  bool serpentine = true;
};

template <fma_parameters P>
struct fma_tuning {
  static constexpr int warps_across = P.warps.columns;
  static constexpr int threads = P.warps.rows * P.warps.columns * warp_size;
  static constexpr int thread_rows = P.thread_tile.rows, thread_columns = P.thread_tile.columns;
  static constexpr int rows = P.warps.rows * lanes_down * thread_rows;
  static constexpr int columns = P.warps.columns * lanes_across * thread_columns;
  static constexpr int depth = P.depth, blocks_per_multiprocessor = P.blocks_per_multiprocessor;
  static constexpr bool serpentine = P.serpentine;
  static constexpr bool is_built = true;  // see `best.cuh`

  static constexpr int fmas_per_cycle = 128 * P.percent_of_peak / 100;
  static constexpr tile_shape shape{.rows = rows,
                                    .columns = columns,
                                    .depth = depth,
                                    .blocks_per_multiprocessor = blocks_per_multiprocessor,
                                    .step_cycles = rows * columns * depth / fmas_per_cycle,
                                    .fixed_cycles = 500 + rows * columns / 16};
};

// clang-format off
struct fma_large : fma_tuning<fma_parameters{
    .warps = {2, 2}, .thread_tile = {16, 8}, .depth = 8,  .blocks_per_multiprocessor = 2, .percent_of_peak = 78}> {};
struct fma_flat : fma_tuning<fma_parameters{
    .warps = {1, 4}, .thread_tile = {4, 8},  .depth = 16, .blocks_per_multiprocessor = 4, .percent_of_peak = 55}> {};
struct fma_tall : fma_tuning<fma_parameters{
    .warps = {4, 1}, .thread_tile = {8, 4},  .depth = 16, .blocks_per_multiprocessor = 4, .percent_of_peak = 50}> {};

/// For a kernel that seldom runs, and so should be quick to compile.
struct fma_small : fma_tuning<fma_parameters{
    .warps = {4, 2}, .thread_tile = {4, 4},  .depth = 16, .blocks_per_multiprocessor = 2, .percent_of_peak = 45}> {};

/// For floats in other semirings, where a step is two instructions and leaves no slot free for any
/// other. The larger tile has less to fetch for each step.
struct unfused_large : fma_tuning<fma_parameters{
    .warps = {4, 2}, .thread_tile = {16, 8}, .depth = 8,  .blocks_per_multiprocessor = 1, .percent_of_peak = 78,
    .serpentine = false}> {};

constexpr fma_parameters largest_in_registers(std::size_t bytes) {
  if (bytes <= 4)  return {.warps = {4, 2}, .thread_tile = {8, 8}, .depth = 8, .blocks_per_multiprocessor = 2, .percent_of_peak = 70};
  if (bytes <= 8)  return {.warps = {4, 2}, .thread_tile = {8, 4}, .depth = 8, .blocks_per_multiprocessor = 1, .percent_of_peak = 35};
  if (bytes <= 16) return {.warps = {4, 2}, .thread_tile = {4, 4}, .depth = 8, .blocks_per_multiprocessor = 1, .percent_of_peak = 15};
  if (bytes <= 64) return {.warps = {4, 2}, .thread_tile = {2, 2}, .depth = 4, .blocks_per_multiprocessor = 1, .percent_of_peak = 4};
  return                  {.warps = {2, 2}, .thread_tile = {1, 1}, .depth = 2, .blocks_per_multiprocessor = 1, .percent_of_peak = 1};
}
// clang-format on

/// One tile for all shapes, for values of a given size.
template <std::size_t Bytes>
struct fma_for : fma_tuning<largest_in_registers(Bytes)> {};

}  // namespace detail
}  // namespace cb
