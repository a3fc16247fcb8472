// The tiles of the tensor-core kernels, as measured on an H200.
#pragma once

#include <cb/matmul/tensor_core/accumulator.cuh>

namespace CB_LOCAL cb {
namespace detail {

struct ampere_parameters {
  rows_by_columns warps;      // in a block
  rows_by_columns warp_tile;  // of accumulators
  int stages;                 // of the pipeline
  int blocks_per_multiprocessor;
  int step_cycles;  // for the cost model
  int planes = 1;
};

template <class T, ampere_parameters P>
struct ampere_tuning {
  using element = T;
  // Where `wgmma` exists, it serves every type but `double`.
  static constexpr bool is_built = this_pass == generation::ampere ||
                                   (this_pass == generation::hopper && std::same_as<T, double>);
  static constexpr int planes = P.planes, stages = P.stages;
  static constexpr int blocks_per_multiprocessor = P.blocks_per_multiprocessor;
  static constexpr int warps_across = P.warps.columns;
  static constexpr int threads = P.warps.rows * P.warps.columns * warp_size;
  static constexpr int warp_rows = P.warp_tile.rows, warp_columns = P.warp_tile.columns;
  static constexpr int rows = P.warps.rows * warp_rows, columns = P.warps.columns * warp_columns;
  static constexpr int stage_bytes = (rows + columns) * shared_row_bytes;
  static constexpr tile_shape shape{.rows = rows,
                                    .columns = columns,
                                    .depth = step_depth<T>,
                                    .blocks_per_multiprocessor = blocks_per_multiprocessor,
                                    .step_cycles = P.step_cycles,
                                    .fixed_cycles = 500 + rows * columns / 8};
};

struct hopper_parameters {
  int consumers;  // warpgroups, each with 64 rows of the tile
  int columns;
  int stages;         // of the pipeline
  int store_buffers;  // for each consumer warp
  int step_cycles;    // for the cost model
  int planes = 1;
};

template <class T, hopper_parameters P>
struct hopper_tuning {
  using element = T;
  static constexpr bool is_built = this_pass == generation::hopper;
  static constexpr int planes = P.planes, stages = P.stages, store_buffers = P.store_buffers;
  static constexpr int consumers = P.consumers, threads = (1 + consumers) * 4 * warp_size;
  static constexpr int rows = consumers * shared_tile_rows, columns = P.columns;
  // Small tiles lose more by starting a cluster than multicast gains them.
  static constexpr bool multicasts = planes * columns > 192;
  // After a programmatic dependent launch a kernel must wait for the one ahead, even if its gate is
  // shut. Those waits cost split precision, the only gated product, more than an early start gains.
  static constexpr bool may_launch_early = planes == 1;
  static constexpr int stage_bytes = (rows + columns) * shared_row_bytes;
  static constexpr tile_shape shape{.rows = rows,
                                    .columns = columns,
                                    .depth = step_depth<T>,
                                    .blocks_per_multiprocessor = 1,
                                    .step_cycles = P.step_cycles,
                                    .fixed_cycles = 300 + rows * columns / 24,
                                    .bound_by_loads = consumers == 1};
};

// clang-format off
template <class T> struct ampere_large : ampere_tuning<T, ampere_parameters{
    .warps = {2, 2}, .warp_tile = {64, 64}, .stages = 3, .blocks_per_multiprocessor = 2, .step_cycles = 900}> {};
template <class T> struct ampere_small : ampere_tuning<T, ampere_parameters{
    .warps = {2, 2}, .warp_tile = {32, 32}, .stages = 4, .blocks_per_multiprocessor = 3, .step_cycles = 350}> {};
struct ampere_double_large : ampere_tuning<double, ampere_parameters{
    .warps = {2, 2}, .warp_tile = {32, 64}, .stages = 4, .blocks_per_multiprocessor = 2, .step_cycles = 1150}> {};
struct ampere_double_small : ampere_tuning<double, ampere_parameters{
    .warps = {2, 2}, .warp_tile = {32, 32}, .stages = 4, .blocks_per_multiprocessor = 3, .step_cycles = 650}> {};
struct ampere_split : ampere_tuning<bf16_bits, ampere_parameters{
    .warps = {2, 4}, .warp_tile = {64, 32}, .stages = 3, .blocks_per_multiprocessor = 1, .step_cycles = 6000,
    .planes = split_planes}> {};

template <class T> struct hopper_large : hopper_tuning<T, hopper_parameters{
    .consumers = 2, .columns = 256, .stages = 4,  .store_buffers = 2, .step_cycles = 1060}> {};
template <class T> struct hopper_medium : hopper_tuning<T, hopper_parameters{
    .consumers = 2, .columns = 192, .stages = 4,  .store_buffers = 3, .step_cycles = 820}> {};
template <class T> struct hopper_small : hopper_tuning<T, hopper_parameters{
    .consumers = 1, .columns = 128, .stages = 8,  .store_buffers = 2, .step_cycles = 330}> {};
template <class T> struct hopper_tiny : hopper_tuning<T, hopper_parameters{
    .consumers = 1, .columns = 64,  .stages = 12, .store_buffers = 1, .step_cycles = 230}> {};
struct hopper_split : hopper_tuning<bf16_bits, hopper_parameters{
    .consumers = 2, .columns = 128, .stages = 7,  .store_buffers = 0, .step_cycles = 3400,
    .planes = split_planes}> {};
// clang-format on

}  // namespace detail
}  // namespace cb
