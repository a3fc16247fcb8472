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
  int repeats = 1;      // how often it has each element of memory, as a convolution's patches do

  bool operator==(const operand_traits&) const = default;
};

/// What an epilogue adds to the cost of storing.
enum class epilogue_kind : std::uint8_t {
  none,
  light,     // arithmetic, and perhaps a row or column of values
  operands,  // which are whole matrices
  by_lanes   // neighbouring lanes must have neighbouring results, since it reaches memory itself
};

/// All about a product that a choice of plan depends on.
struct product_traits {
  product_size size;
  operand_traits a, b;
  bool c_is_aligned;
  int element_bytes, accumulator_bytes, stored_bytes;
  epilogue_kind epilogue = epilogue_kind::none;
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

template <class Output>
epilogue_kind epilogue_kind_of(const Output& out) {
  if (Output::is_mere_conversion || Output::reduces_rows) return epilogue_kind::none;
  if (Output::may_reach_matrices || has_children<decltype(out.c)>) return epilogue_kind::by_lanes;
  bool has_matrix = false;
  const auto look_at = [&](const auto& leaf) {
    has_matrix |= leaf.stride(1) != 0 && leaf.stride(2) != 0;
  };
  cuda::std::apply([&](const auto&... x) { (x.for_each_leaf(look_at), ...); }, out.operands);
  return has_matrix && out.reads_operands() ? epilogue_kind::operands : epilogue_kind::light;
}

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
  const auto offer_slices = [&](index_t wanted) {
    const auto slices =
        static_cast<int>(ceil_div(steps, ceil_div(steps, clamped(wanted, 1, greater(most, 1)))));
    if (slices <= plan.slices) return;
    plan.slices = slices;
    plans.push_back(plan);
  };
  // Long sums in a few waves: shorter tasks share out more evenly.
  const index_t to_fill = multiprocessors / 2 / tiles;
  if (to_fill == 0 && tiles < 8 * multiprocessors)
    for (int slices = 2; slices <= lesser<index_t>(steps / 12, 6); ++slices) offer_slices(slices);
  for (const int half_waves : {1, 2, 4, 6, 8, 12, 16}) {
    if (half_waves > 2 * plan.blocks_per_multiprocessor + 2) break;
    offer_slices(half_waves * multiprocessors / 2 / tiles);
  }
}

}  // namespace detail
}  // namespace cb
