// The constants of the cost model, as `cb-tune` fitted them to an H200. Times are in nanoseconds.
#pragma once

#include <cb/algorithms/matmul/plan.cuh>

namespace CB_LOCAL cb {
namespace detail {

struct kernel_costs {
  // A multiprocessor's time:
  double multiply;  // for 2^20 results times bytes of k
  double load;      // for a KiB of operands
  double store;     // for a KiB of accumulators
  // A block's:
  double step;     // the least that a step along k takes
  double latency;  // from asking for a stage until it comes
  double fill;     // and then for each KiB of it
  double task;     // to start on a tile and finish with it

  double reduce_launch;  // for the second kernel of split-K
  double reduce;         // for a KiB of its partial sums
  double slice;          // and for each slice

  double unaligned;  // how many times as much an unaligned operand costs to load
  double exposed;    // the share of a cost that isn't hidden behind an equal one
};

/// In patches that have no epilogue.
struct epilogue_costs {
  double piece;       // on Hopper, for a warp to finish a piece
  double by_lanes;    // and the extra if its lanes must store that
  double transposed;  // and the extra if its tile is swapped
  double patch;       // in other kernels, for a patch
};

struct device_costs {
  kernel_costs of_family[5];      // in the order of `kernel_family`
  epilogue_costs of_epilogue[3];  // in the order of `epilogue_kind`, but for none

  double launch;
  double l2;                // for a KiB from the L2 cache
  double power;             // for the same: a chip at its power limit slows down to pay for it
  double memory;            // how many times as long as the peak bandwidth would take
  double shared_operand;    // the extra for a KiB that several clusters read
  double shared_line;       // on Hopper, for a line of a tile to pass through shared memory
  double patch;             // for a warp to store a patch
  double transposed_piece;  // how many patches' time a piece takes to transpose for TMA

  double unaligned_store;  // how many times as much it costs to store one element at a time
  double transposing;      // and to transpose a K-major operand, as the FMA kernel must
  double cluster_latency;  // and to wait for both blocks of a cluster
  double cluster_launch;
  double late_start;  // if the next kernel's blocks have no room to start beside this one's

  double split_launches;  // for split precision's other two kernels
  double split;           // for a KiB of one plane
  double split_passes;    // how many times as long as one product the six take, with their sums
};

// clang-format off
// NOLINTBEGIN(modernize-use-std-numbers): any likeness is chance
inline constexpr device_costs fitted_costs{
    {{1184, 21.69, 0.2276, 506.3, 392.5, 0.5, 810.1, 3941, 0.1298, 0.1954, 1.382, 0.6312},
     {119.1, 8.344, 15.82, 22.04, 860.6, 0, 136.6, 3408, 0.1748, 0, 1.443, 0.4243},
     {559.9, 15.52, 0.3846, 266, 813.4, 3.875, 2461, 6016, 0.06836, 0.1954, 1.141, 0.2678},
     {123.3, 0.3885, 8.541, 87.31, 798.4, 1.359, 471.6, 1975, 0.4204, 47.35, 2.094, 0.2401},
     {559.9, 0.5279, 4.394, 135, 2071, 0.5, 2603, 3713, 0.2448, 10, 1, 0.2136}},
    {{0.8708, 0.9718, 0.3846, 1.768},
     {1.281, 1.474, 1.954, 3.424},
     {3.249, 0.07972, 2.475, 3.425}},
    1246, 0.05485, 0.003611, 1.018, 0.05704, 0.2715, 426, 0.1502, 1.187, 1.343, 0.827, 176.6, 1679, 4986, 1.788, 6.028};
// NOLINTEND(modernize-use-std-numbers)
// clang-format on

}  // namespace detail
}  // namespace cb
