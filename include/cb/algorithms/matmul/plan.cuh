// A plan is one way to run a product: a kernel, its tile, and how many slices k is cut into. Each
// kernel lists its plans, and the cost model picks one.
#pragma once

#include <cb/algorithms/matmul/schedule.cuh>

#include <vector>

namespace CB_LOCAL cb {
namespace detail {

struct operand_traits {
  bool k_major = true;
  bool aligned = true;  // whether its rows start where the kernel's loads are fastest

  bool operator==(const operand_traits&) const = default;
};

/// All about a product that a choice of plan depends on.
struct product_traits {
  product_size size;
  operand_traits a, b;
  bool c_is_aligned;
  int element_bytes, accumulator_bytes, stored_bytes;
  bool is_complex = false;
  bool reduces_rows = false;
  bool transposes_by_tma = false;  // on Hopper, when it stores a swapped tile
  bool may_pair = true;            // on Hopper, whether the device allows clusters of two

  bool operator==(const product_traits&) const = default;
};

/// The kernels of one family differ only in their tiles, and share the cost model's constants.
enum class kernel_family : std::uint8_t { fma, ampere, ampere_double, hopper, ampere_complex };

/// Two blocks may form a cluster, with tiles one above the other or side by side.
enum class pairing : std::uint8_t { none, down, across };

struct product_plan {
  kernel_family family;
  int tuning = 0;  // which of those that the caller listed
  tile_shape tile;
  int warps;  // that multiply
  int stages = 2;
  int blocks_per_multiprocessor = 1;
  int planes = 1;  // three for split precision
  int slices = 1;
  pairing pair = pairing::none;
  bool swapped = false;  // whether the kernel computes the transpose of c, as that of b times a's

  /// The product as the kernel sees it.
  product_size seen(const product_size& size) const { return swapped ? size.transposed() : size; }

  int cluster_size() const { return pair == pairing::none ? 1 : 2; }
  tile_shape cluster_tile() const {
    return {tile.rows * (pair == pairing::down ? 2 : 1),
            tile.columns * (pair == pairing::across ? 2 : 1), tile.depth};
  }

  /// Half of a cluster counts even if its tile lies beyond the output's edge.
  index_t tiles(const product_size& size) const {
    return size.batches * ceil_div(seen(size).m, cluster_tile().rows) *
           ceil_div(seen(size).n, cluster_tile().columns) * cluster_size();
  }
};

inline constexpr index_t most_partial_bytes = index_t{48} << 20;

/// Adds `plan` to the list with k whole. If its tiles are too few to fill the device, it is also
/// added with each number of slices that makes whole waves of blocks.
inline void offer_plan(std::vector<product_plan>& plans, const product_traits& traits,
                       product_plan plan) {
  const product_size& size = traits.size;
  plan.slices = size.fewest_slices;
  plans.push_back(plan);

  const index_t steps = ceil_div(size.k, plan.tile.depth), tiles = plan.tiles(size);
  // A product that mustn't be stored may have partial sums only if its operands dwarf them.
  const index_t room = traits.reduces_rows ? lesser(most_partial_bytes,
                                                    size.batches * (size.m + size.n) * size.k / 4)
                                           : most_partial_bytes;
  const index_t most =
      lesser(steps / 2, room / (size.batches * size.m * size.n * traits.accumulator_bytes));
  const index_t multiprocessors = device_info().multiprocessors;
  for (const int half_waves : {1, 2, 4, 6, 8, 12, 16}) {
    if (half_waves > 2 * plan.blocks_per_multiprocessor + 2) break;
    const index_t wanted = clamped(half_waves * multiprocessors / 2 / tiles, 1, greater(most, 1));
    const auto slices = static_cast<int>(ceil_div(steps, ceil_div(steps, wanted)));
    if (slices <= plan.slices) continue;
    plan.slices = slices;
    plans.push_back(plan);
  }
}

}  // namespace detail
}  // namespace cb
