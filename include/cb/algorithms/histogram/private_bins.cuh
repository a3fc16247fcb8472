// What the kernels share that keep a block's own bins in shared memory.
#pragma once

#include <cb/algorithms/histogram/algorithm.cuh>
#include <cb/tile/tile.cuh>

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

/// Calls `count(sample)` for this thread's share of `x`.
template <int Width, class X, class Count>
__device__ void for_each_sample(const X& x, const Count& count) {
  detail::for_each_tile<Width, histogram_loads>(
      x, blockIdx.x, gridDim.x, blockDim.x,
      [&](const auto& /*tile*/, const auto& values) {
        CB_UNROLL
        for (int e = 0; e < histogram_loads * Width; ++e) count(values[e / Width][e % Width]);
      },
      [&](index_t /*i*/, const auto& value) { count(value); });
}

/// Clears `counts`, and enqueues a kernel that adds to them: one if `x` has whole packs, and
/// another if not.
template <class X, class Counts, class BinOf>
void count_in_private_bins(const context& ctx, const char* name, const X& x, const Counts& counts,
                           const BinOf& bin_of, kernel_taking<flat<X>, Counts, BinOf> by_packs,
                           kernel_taking<flat<X>, Counts, BinOf> by_elements, index_t bins,
                           int threads, index_t parts = 1) {
  const auto kernel = detail::packable_flat<pack_width<X>>(x) ? by_packs : by_elements;
  config shape = detail::privatised<unsigned>(
      kernel, bins, x.size() / (histogram_loads * pack_width<X>), threads, parts);
  shape.grid.x = greater(shape.grid.x, x.size() / INT32_MAX + 1);  // a block counts in 32 bits
  detail::clear_counts(ctx, counts);
  detail::enqueue(ctx, {name}, shape, kernel, flat(x), counts, bin_of);
}

}  // namespace detail
}  // namespace cb
