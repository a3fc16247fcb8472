// The tiles of `register_tiled`.
#pragma once

#include <cb/algorithms/matmul/plan.cuh>

namespace CB_LOCAL cb {
namespace detail {

struct fma_parameters {
  rows_by_columns warps;        // in a block
  rows_by_columns thread_tile;  // of accumulators
  int depth;                    // of a shared tile, along k
  int blocks_per_multiprocessor;
  /// If not 0, so many terms are added up by themselves before they join the total. That rounds
  /// less, and takes twice the registers.
  int terms_in_run = 0;
  /// Back and forth along the rows of a thread's tile, so that each step shares an operand with the
  /// last, and finds it in the reuse cache.
  bool serpentine = true;
  rows_by_columns lanes{4, 8};  // in a warp
};

template <fma_parameters P>
struct fma_tuning {
  static constexpr int warps_across = P.warps.columns, warps = P.warps.rows * warps_across;
  static constexpr int threads = warps * warp_size;
  static constexpr int lanes_down = P.lanes.rows, lanes_across = P.lanes.columns;
  static constexpr int thread_rows = P.thread_tile.rows, thread_columns = P.thread_tile.columns;
  static constexpr int warp_rows = lanes_down * thread_rows,
                       warp_columns = lanes_across * thread_columns;
  static constexpr int rows = P.warps.rows * warp_rows, columns = warps_across * warp_columns;
  static constexpr int depth = P.depth, blocks_per_multiprocessor = P.blocks_per_multiprocessor;
  static constexpr bool serpentine = P.serpentine;
  static constexpr int terms_in_run = P.terms_in_run;
  static constexpr bool is_built = true;  // see `best.cuh`
  static constexpr bool is_gated = false;

  static constexpr product_plan plan(int number = 0) {
    return {.family = kernel_family::fma,
            .tuning = number,
            .tile = {rows, columns, depth},
            .warps = warps,
            .blocks_per_multiprocessor = blocks_per_multiprocessor};
  }
  static void offer_plans(std::vector<product_plan>& plans, const product_traits& traits,
                          int number) {
    offer_plan(plans, traits, plan(number));
  }
};

// clang-format off
struct fma_large : fma_tuning<fma_parameters{
    .warps = {2, 2}, .thread_tile = {16, 8}, .depth = 8,  .blocks_per_multiprocessor = 2}> {};
struct fma_medium : fma_tuning<fma_parameters{
    .warps = {2, 2}, .thread_tile = {8, 4},  .depth = 16, .blocks_per_multiprocessor = 4}> {};
struct fma_tiny : fma_tuning<fma_parameters{
    .warps = {2, 1}, .thread_tile = {4, 4},  .depth = 32, .blocks_per_multiprocessor = 8}> {};
struct fma_flat : fma_tuning<fma_parameters{
    .warps = {1, 4}, .thread_tile = {4, 8},  .depth = 16, .blocks_per_multiprocessor = 3}> {};
struct fma_tall : fma_tuning<fma_parameters{
    .warps = {4, 1}, .thread_tile = {8, 4},  .depth = 16, .blocks_per_multiprocessor = 4}> {};
struct fma_thin : fma_tuning<fma_parameters{
    .warps = {2, 1}, .thread_tile = {4, 4},  .depth = 32, .blocks_per_multiprocessor = 5, .serpentine = true, .lanes = {16, 2}}> {};

/// For complex floats, whose steps are four instructions.
struct complex_tall : fma_tuning<fma_parameters{
    .warps = {4, 1}, .thread_tile = {4, 4},  .depth = 16, .blocks_per_multiprocessor = 4}> {};
struct complex_wide : fma_tuning<fma_parameters{
    .warps = {2, 2}, .thread_tile = {4, 4},  .depth = 16, .blocks_per_multiprocessor = 4}> {};
struct complex_small : fma_tuning<fma_parameters{
    .warps = {2, 2}, .thread_tile = {2, 2},  .depth = 32, .blocks_per_multiprocessor = 5, .terms_in_run = 8}> {};

/// For the kernel behind split precision's gate. That is nearly always shut, and each wave of blocks
/// would only cost time, so one wave takes all the tiles.
struct fma_gated : fma_tuning<fma_parameters{
    .warps = {4, 2}, .thread_tile = {8, 8},  .depth = 8,  .blocks_per_multiprocessor = 1}> { static constexpr bool is_gated = true; };

/// For floats in other semirings, where a step is two instructions and leaves no slot free for any
/// other. The larger tile has less to fetch for each step.
struct unfused_large : fma_tuning<fma_parameters{
    .warps = {4, 2}, .thread_tile = {16, 8}, .depth = 8,  .blocks_per_multiprocessor = 1, .serpentine = false}> {};

constexpr fma_parameters largest_in_registers(std::size_t bytes) {
  if (bytes <= 4)  return {.warps = {4, 2}, .thread_tile = {8, 8}, .depth = 8, .blocks_per_multiprocessor = 2};
  if (bytes <= 8)  return {.warps = {4, 2}, .thread_tile = {8, 4}, .depth = 8, .blocks_per_multiprocessor = 1};
  if (bytes <= 16) return {.warps = {4, 2}, .thread_tile = {4, 4}, .depth = 8, .blocks_per_multiprocessor = 1};
  if (bytes <= 64) return {.warps = {4, 2}, .thread_tile = {2, 2}, .depth = 4, .blocks_per_multiprocessor = 1};
  return                  {.warps = {2, 2}, .thread_tile = {1, 1}, .depth = 2, .blocks_per_multiprocessor = 1};
}
// clang-format on

/// One tile for all shapes, for values of a given size.
template <std::size_t Bytes>
struct fma_for : fma_tuning<largest_in_registers(Bytes)> {};

}  // namespace detail
}  // namespace cb
