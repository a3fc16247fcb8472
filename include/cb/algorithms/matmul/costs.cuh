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
  double task;     // to start on a tile and finish with it

  double reduce_launch;  // for the second kernel of split-K
  double reduce;         // for a KiB of its partial sums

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
    {{1184, 20.45, 0.1751, 449.9, 350, 745.8, 3607, 0.06844, 1.184, 0.6312},
     {119.1, 8.344, 15.82, 22.04, 860.6, 136.6, 3408, 0.1748, 1.443, 0.4243},
     {559.9, 15.07, 0.3846, 220, 832.3, 2172, 4493, 0.08514, 1.108, 0.2946},
     {116.2, 0.9669, 7.863, 86.93, 767.2, 413.4, 2074, 0.3557, 2.094, 0.4088},
     {559.9, 0.5279, 5.712, 175.5, 2071, 1359, 3605, 0.2448, 1, 0.2136}},
    {{1.099, 1.001, 0.5, 1.607},
     {1.329, 1.301, 1.818, 3.324},
     {3.155, 0.4231, 2.25, 3.448}},
    2357, 0.0371, 0.008701, 0.932, 426, 0.1416, 1.223, 1.383, 0.8518, 265, 561.2, 5136, 1.636, 6.988};
// NOLINTEND(modernize-use-std-numbers)
// clang-format on

}  // namespace detail
}  // namespace cb
