// `best` on the GPU picks by type, shape and what this build can run. If a kernel's scratch can't
// be had, it steps down the ladder.
#pragma once

#include <cb/matmul/naive.cuh>
#include <cb/matmul/register_tiled.cuh>
#include <cb/matmul/split_precision.cuh>
#include <cb/matmul/tensor_core.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// Splitting reads and writes both operands once more, and takes three more launches. With a short
/// k, FMA's own error is so small that it might be the more exact.
inline bool splitting_pays(const product_size& size) {
  const auto m = double(size.m), n = double(size.n);
  return size.k >= 256 && m * n >= 192 * (m + n) &&
         double(size.batches) * m * n * double(size.k) >= 0x1p30;
}

/// A k shorter than one instruction's often needs a padded copy of each operand first. Those
/// launches are lost only in the time that a large output takes to store.
inline bool tensor_cores_pay(const product_size& size) {
  return size.k >= 16 || (lesser(size.m, size.n) > 64 && size.batches * size.m * size.n >= 1 << 22);
}

#if CB_CUDA
template <class Tuning>
struct only_without_tensor_cores : Tuning {
  static constexpr bool is_built = this_pass == generation::none;
};

/// Each epilogue compiles its own copy of `register_tiled`. Where tensor cores take the type, that
/// copy seldom runs, and then mostly for a small or narrow output. So a build with
/// tensor cores leaves the full tile out, and has a small one.
template <class Product>
void fall_back_with_epilogue(context ctx, const Product& p) {
  using full = only_without_tensor_cores<fma_for<widest_value<typename Product::math_type>>>;
  ctx.strategy = tag::register_tiled::name;
  if (detail::was_built(ctx.call, detail::register_tiled_kernel<full>(p))) {
    detail::multiply_with_best_of<full>(ctx, p);
  } else {
    detail::multiply_with_best_of<fma_small>(ctx, p);
  }
}
#endif

template <class Product>
void multiply_by_fma(const context& ctx, const Product& p) {
#if CB_CUDA
  if constexpr (tensor_core_product<Product> && !decltype(p.out)::is_mere_conversion)
    detail::fall_back_with_epilogue(ctx, p);
  else
#endif
    detail::run_as<algorithm::matmul, tag::register_tiled>(ctx, p);
}

}  // namespace detail

template <>
struct rung<algorithm::matmul, detail::best_on_gpu> {
  template <class Product>
  static void run(const context& ctx, const Product& p) {
    using namespace detail;
    const auto served_by = [&]<class Tag>(strategy<Tag> /*via*/, const Product& piece) {
      return detail::had_scratch([&] { detail::run_as<algorithm::matmul, Tag>(ctx, piece); });
    };
    const auto naive = [&](const Product& piece) {
      detail::run_as<algorithm::matmul, tag::naive>(ctx, piece);
    };
    const product_size size = detail::size_of(p);
    const bool tiny = size.m * size.n <= 256 && size.k <= 64;  // would leave any tile nearly empty
    if (tiny || !fits_register_tiles<typename Product::math_type>) return naive(p);
#if CB_CUDA
    if constexpr (tensor_core_product<Product>) {
      if (tensor_cores_pay(size)) detail::hint_at_build<typename Product::a_element>();
    } else if constexpr (float_product<Product>) {
      if (splitting_pays(size)) detail::hint_at_build<float>();
      // Only `wgmma` is six times as fast as FMA.
      if (splitting_pays(size) && size.k <= index_t{1} << 20 && detail::has_short_axes(p) &&
          tensor_generation() == generation::hopper && served_by(via::split_precision, p))
        return;
    }
#endif
    // Piece by piece, so that none is written twice: an epilogue may read the output.
    detail::with_room_for_slices(p, [&](const Product& piece) {
      if constexpr (on_gpu && tensor_core_product<Product>) {
        if (available(via::tensor_core) && detail::has_short_axes(piece) &&
            tensor_cores_pay(size) && served_by(via::tensor_core, piece))
          return;
      }
      if (!detail::had_scratch([&] { detail::multiply_by_fma(ctx, piece); })) naive(piece);
    });
  }
};

}  // namespace cb
