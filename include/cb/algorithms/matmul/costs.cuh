// The constants of the cost model, as `cb-tune` fitted them to an H100. Times are in nanoseconds.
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

struct device_costs {
  kernel_costs of_family[5];  // in the order of `kernel_family`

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

  double split_launches;  // for split precision's other two kernels
  double split;           // for a KiB of one plane
  double split_passes;    // how many times as long as one product the six take, with their sums
};

// clang-format off
// NOLINTBEGIN(modernize-use-std-numbers): any likeness is chance
inline constexpr device_costs fitted_costs{
    {{1135, 21.06, 0.1347, 424, 556.2, 237.4, 3968, 0.1367, 1.341, 0.4774},
     {119.1, 8.344, 15.82, 22.04, 860.6, 136.6, 3408, 0.1748, 1.443, 0.4243},
     {576.7, 15.99, 0.2276, 242, 784.5, 1373, 5401, 0.01932, 1.007, 0.26},
     {125.7, 1.907, 10.46, 85.84, 1031, 474.7, 2136, 0.6232, 2.574, 0.2065},
     {576.7, 0.5279, 5.712, 175.5, 1641, 1359, 3605, 0.2448, 1, 0.2136}},
    2207, 0.0515, 0.006823, 1.049, 360.5, 0.1653, 1.403, 1.467, 1.21, 458.4, 5136, 2.1, 7.636};
// NOLINTEND(modernize-use-std-numbers)
// clang-format on

}  // namespace detail
}  // namespace cb
