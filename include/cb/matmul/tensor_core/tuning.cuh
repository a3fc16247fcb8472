// The tiles of the tensor-core kernels, as measured on an H200.
#pragma once

#include <cb/matmul/tensor_core/strip.cuh>

namespace CB_LOCAL cb {
namespace detail {

template <class T, int Planes, int WarpsDown, int WarpsAcross, int WarpRows, int WarpColumns,
          int Stages, int Blocks, int StepCycles>
struct ampere_tuning {
  using element = T;
  static constexpr int planes = Planes, stages = Stages, blocks_per_multiprocessor = Blocks;
  static constexpr int warps_across = WarpsAcross, threads = WarpsDown * WarpsAcross * warp_size;
  static constexpr int warp_rows = WarpRows, rows = WarpsDown * WarpRows;
  static constexpr int warp_columns = WarpColumns, columns = WarpsAcross * WarpColumns;
  static constexpr int stage_bytes = (rows + columns) * panel_row_bytes;
  static constexpr tile_shape shape{rows,   columns,    step_depth<T>,
                                    Blocks, StepCycles, 500 + rows * columns / 8};
};

template <class T, int Planes, int Consumers, int Columns, int Stages, int StoreBuffers,
          int StepCycles>
struct hopper_tuning {
  using element = T;
  static constexpr int planes = Planes, stages = Stages, store_buffers = StoreBuffers;
  static constexpr int consumers = Consumers, threads = (1 + Consumers) * 4 * warp_size;
  static constexpr int rows = Consumers * panel_rows, columns = Columns;
  // Small tiles lose more by starting a cluster than they gain.
  static constexpr bool in_pairs = Planes * Columns > 192;
  // An overlapped kernel must wait for the one ahead, even if its gate is shut. Those waits cost
  // split precision, the only gated product, more than overlapping gains.
  static constexpr bool may_overlap = Planes == 1;
  static constexpr int stage_bytes = (rows + columns) * panel_row_bytes;
  static constexpr tile_shape shape{
      rows, columns, step_depth<T>, 1, StepCycles, 300 + rows * columns / 24, Consumers == 1};
};

// clang-format off
//                                                            planes warps  warp's tile stages blocks cycles
template <class T> using ampere_large = ampere_tuning<T,             1, 2, 2,  64, 64,   3,     2,    900>;
template <class T> using ampere_small = ampere_tuning<T,             1, 2, 2,  32, 32,   4,     3,    350>;
using ampere_double_large             = ampere_tuning<double,        1, 2, 2,  32, 64,   4,     2,   1150>;
using ampere_double_small             = ampere_tuning<double,        1, 2, 2,  32, 32,   4,     3,    650>;
using ampere_split                    = ampere_tuning<bf16_bits,     3, 2, 4,  64, 32,   3,     1,   6000>;

//                                                             planes consumers columns stages buffers cycles
template <class T> using hopper_large  = hopper_tuning<T,             1,  2,      256,    4,     2,    1060>;
template <class T> using hopper_medium = hopper_tuning<T,             1,  2,      192,    4,     3,     820>;
template <class T> using hopper_small  = hopper_tuning<T,             1,  1,      128,    8,     2,     330>;
template <class T> using hopper_tiny   = hopper_tuning<T,             1,  1,       64,   12,     1,     230>;
using hopper_split                     = hopper_tuning<bf16_bits,     3,  2,      128,    7,     0,    3400>;
// clang-format on

}  // namespace detail
}  // namespace cb
