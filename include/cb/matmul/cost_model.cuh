// The cost model: roughly how many cycles a product takes with each tile and number of split-K
// slices.
#pragma once

#include <cb/matmul/schedule.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// The number of split-K slices, and the cycles that the product should then take.
struct cost_estimate {
  int slices;
  double cycles;
};

inline constexpr index_t most_partial_bytes = index_t{48} << 20;

/// With too few tiles to fill the device, split-K makes more, at the price of adding the slices up
/// afterwards.
inline cost_estimate estimate_cost(const product_size& size, const tile_shape& tile,
                                   std::size_t accumulator_bytes) {
  constexpr double second_launch_cycles = 6000, bytes_per_cycle = 1000;
  const index_t multiprocessors = device_info().multiprocessors;
  const index_t tiles = size.batches * ceil_div(size.m, tile.rows) * ceil_div(size.n, tile.columns);
  const index_t steps = ceil_div(size.k, tile.depth);
  const index_t output_bytes =
      size.batches * size.m * round_up(size.n, 4) * static_cast<index_t>(accumulator_bytes);

  const auto with_slices = [&](index_t slices) {
    const index_t waves = ceil_div(tiles * slices, multiprocessors);
    // A multiprocessor with fewer blocks than it has room for can't hide all their waits.
    const double busy = waves < tile.blocks_per_multiprocessor
                            ? (0.7 * double(waves) + 0.3 * tile.blocks_per_multiprocessor)
                            : double(waves);
    const double adding =
        slices > 1 ? second_launch_cycles + double(slices * output_bytes) / bytes_per_cycle : 0;
    return cost_estimate{
        static_cast<int>(slices),
        busy * (double(ceil_div(steps, slices)) * tile.cycles_of_step(size) + tile.fixed_cycles) +
            adding};
  };
  cost_estimate best = with_slices(size.fewest_slices);
  const index_t most = std::min({steps / 4, most_partial_bytes / output_bytes,
                                 2 * multiprocessors * tile.blocks_per_multiprocessor / tiles});
  for (index_t slices = size.fewest_slices + 1; slices <= most; ++slices)
    if (with_slices(slices).cycles < best.cycles) best = with_slices(slices);
  return best;
}

/// Of the tunings whose `shape`s are given, calls `run.template operator()<tuning>(slices)` with
/// the most promising. If there is no memory for the slices' sums, k stays whole where it may.
template <class... Tunings, class Run>
void with_best_tuning(const product_size& size, std::size_t accumulator_bytes, Run run) {
  const cost_estimate estimates[] = {estimate_cost(size, Tunings::shape, accumulator_bytes)...};
  const cost_estimate* const best = std::ranges::min_element(estimates, {}, &cost_estimate::cycles);
  const auto start = [&](int slices) {
    const cost_estimate* next = estimates;
    ((next++ == best ? run.template operator()<Tunings>(slices) : void()), ...);
  };
  if (!detail::had_scratch([&] { start(best->slices); }, size.fewest_slices == 1)) start(1);
}

}  // namespace detail
}  // namespace cb
