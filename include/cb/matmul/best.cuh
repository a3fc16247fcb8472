// `best` on the GPU picks by type, shape and what this build can run.
#pragma once

#include <cb/matmul/naive.cuh>
#include <cb/matmul/register_tiled.cuh>
#include <cb/matmul/split_precision.cuh>
#include <cb/matmul/tensor_core.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// Splitting reads and writes both factors once more, and takes three more launches. With a short
/// k, FMA's own error is so small that it might be the more exact.
inline bool splitting_pays(const product_size& size) {
  const auto m = double(size.m), n = double(size.n);
  return size.k >= 256 && m * n >= 192 * (m + n) &&
         double(size.batches) * m * n * double(size.k) >= 0x1p30;
}

}  // namespace detail

template <>
struct rung<algorithm::matmul, detail::best_on_gpu> {
  template <class Product>
  static void run(const context& ctx, const Product& p) {
    using namespace detail;
    const auto use = [&]<class Tag>(strategy<Tag> /*via*/) {
      rung<algorithm::matmul, Tag>::run(ctx, p);
    };
    const product_size size = size_of(p);
    const bool tiny = size.m * size.n <= 256 && size.k <= 64;  // would leave any tile nearly empty
    if (tiny || !fits_register_tiles<typename Product::math_type>) return use(via::naive);
#if CB_CUDA
    if constexpr (tensor_core_product<Product>) {
      if (available(via::tensor_core) && has_short_axes(p) && size.k >= 16)
        return use(via::tensor_core);
    } else if constexpr (float_product<Product>) {
      // Only `wgmma` is six times as fast as FMA.
      if (splitting_pays(size) && size.k <= index_t{1} << 20 && has_short_axes(p) &&
          tensor_generation() == generation::hopper)
        return use(via::split_precision);
    }
#endif
    use(via::register_tiled);
  }
};

}  // namespace cb
