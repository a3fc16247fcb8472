// What the kernels share that keep a block's own bins in shared memory.
#pragma once

#include <cb/algorithms/histogram/algorithm.cuh>
#include <cb/tile/dependent_launch.cuh>
#include <cb/tile/load.cuh>
#include <cb/tile/row_tiling.cuh>

namespace CB_LOCAL cb {
namespace detail {

inline constexpr int histogram_loads = 4;

/// A bin of a block's own. An operator has no identity to start it from, so the first value to come
/// fills it.
template <class T>
struct private_bin {
  T value;
  unsigned filled;
};

template <class Bin>
index_t bins_that_fit() {
  return static_cast<index_t>(device_info().shared_bytes_per_block / sizeof(Bin));
}

/// One block for each that the device holds at once, since each pays for clearing and adding its
/// bins. Each of `parts` rows of the grid has other bins, and `work` for its threads.
template <class Bin, class... Params>
config privatised(void (*kernel)(Params...), index_t bins, index_t work, int threads,
                  index_t parts = 1) {
  const std::size_t bytes = static_cast<std::size_t>(bins) * sizeof(Bin);
  const index_t resident = greater(detail::resident_blocks(kernel, threads, bytes) / parts, 1);
  return {{clamped(ceil_div(work, threads), 1, resident), parts}, threads, bytes};
}

/// Clears `counts`, and enqueues `kernel_for(samples)`, which adds to them.
template <class X, class Counts, class BinOf, class KernelFor>
void count_in_private_bins(const context& ctx, const char* name, const X& x, const Counts& counts,
                           const BinOf& bin_of, const KernelFor& kernel_for, index_t bins,
                           int threads, index_t parts = 1) {
  const auto start = [&](const auto& samples) {
    const auto kernel = kernel_for(samples);
    config shape = detail::privatised<unsigned>(kernel, bins, samples.most_threads(),
                                                round_up(threads, warp_size), parts);
    shape.grid.x = greater(shape.grid.x, x.size() / INT32_MAX + 1);  // a block counts in 32 bits
    detail::clear_counts(ctx, counts);
    detail::enqueue(ctx, {.name = name, .dependent_launch = true}, shape, kernel,
                    samples.for_threads(shape.grid.x * shape.block.x), counts, bin_of);
  };
  if (detail::suits_vectors<vector_width<X>>(x))
    return start(tile_stream<vector_width<X>, histogram_loads, X>(x));
  start(tile_stream<1, 2 * histogram_loads, flattened<X>>(detail::as_one_row(x)));
}

}  // namespace detail
}  // namespace cb
