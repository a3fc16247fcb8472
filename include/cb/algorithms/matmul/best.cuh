// `best` on the GPU picks by type, shape and what this build can run. If a kernel's scratch can't
// be had, it steps down the ladder.
#pragma once

#include <cb/algorithms/matmul/dot_products.cuh>
#include <cb/algorithms/matmul/naive.cuh>
#include <cb/algorithms/matmul/one_row.cuh>
#include <cb/algorithms/matmul/register_tiled.cuh>
#include <cb/algorithms/matmul/short_paths.cuh>
#include <cb/algorithms/matmul/small_matrices.cuh>
#include <cb/algorithms/matmul/split_precision.cuh>
#include <cb/algorithms/matmul/tensor_core.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// Such matrices would leave any tile nearly empty.
inline bool is_small(const product_size& size, std::size_t value_bytes) {
  const index_t longest_side = value_bytes == 8 ? 15 : 20;  // doubles have a small tile
  return size.k <= 64 &&
         (greater(size.m, size.n) <= longest_side || (size.m * size.n <= 256 && size.k < 16));
}

/// A k shorter than one instruction's often needs a padded copy of each operand first. Those
/// launches are lost only in the time that a large output takes to store.
inline bool tensor_cores_pay(const product_size& size) {
  return size.k >= 16 || (lesser(size.m, size.n) > 64 && size.batches * size.m * size.n >= 1 << 22);
}

/// One thread for each sum. It takes any product, and needs no scratch.
template <class Product>
void multiply_plainly(const context& ctx, const Product& p) {
  if constexpr (Product::reduces_rows) {
    detail::reduce_product_rows(ctx, state_of_dot<Product>{p}, p.out.n(), p.out);
  } else {
    detail::run_as<algorithm::matmul, tag::naive>(ctx, p);
  }
}

template <class Product>
void multiply_without_tiles(const context& ctx, const Product& p) {
  if constexpr (!Product::reduces_rows) {
    if (p.k() <= longest_serial_sum) return detail::multiply_small_matrices(ctx, p);
  }
  detail::multiply_plainly(ctx, p);
}

#if CB_CUDA
/// With a short k, FMA's own error is so small that it might be the more exact.
template <class Product>
bool suits_splitting(const Product& p) {
  return p.k() * reals_in<typename Product::a_element> >= 128 && p.k() <= index_t{1} << 20 &&
         detail::has_short_axes(p) && detail::can_split(p);
}

/// Only `wgmma` is six times as fast as FMA.
template <class Product>
bool splitting_pays(const Product& p) {
  return detail::suits_splitting(p) && tensor_generation() == generation::hopper &&
         detail::split_nanoseconds(p) <
             detail::least_nanoseconds(detail::fma_tunings_for<Product>(), detail::fma_traits(p));
}

template <class Tuning, class Product>
struct only_without_tensor_cores : Tuning {
  static constexpr bool is_built = !suits_generation<Product>(this_pass);
};

/// Each epilogue compiles its own copy of `register_tiled`. Where tensor cores take the type, that
/// copy would seldom run, and then mostly for a short k. So a build with those leaves it out.
template <class Product>
void fall_back_with_epilogue(context ctx, const Product& p) {
  using full =
      only_without_tensor_cores<fma_for<widest_value<typename Product::math_type>>, Product>;
  if (detail::was_built(ctx.call, detail::register_tiled_kernel<full>(p))) {
    ctx.strategy = tag::register_tiled::name;
    detail::multiply_with_best_of(tunings<full>{}, ctx, p);
  } else {
    detail::multiply_without_tiles(ctx, p);
  }
}
#endif

/// Both kernels are enqueued, and the device decides which one runs. With a k this short, neither
/// can fail for want of scratch after the other has stored its results.
template <may_have_short_paths Product>
void multiply_paths(context ctx, const Product& p) {
  ctx.strategy = tag::register_tiled::name;
  const scratch<unsigned> has_long_edge(ctx, gate::flags_in_word / sizeof(unsigned));
  has_long_edge.clear(ctx);
  detail::find_long_edges(ctx, p, has_long_edge.data());
  const auto start = [&]<class Form>(const Form& form, bool if_long) {
    detail::multiply_with_best_of(detail::fma_tunings_for<Form>(), ctx, form,
                                  {reinterpret_cast<const std::uint8_t*>(has_long_edge.data()),
                                   gate::flags_in_word, if_long});
  };
  start(detail::with_short_sums(p), false);
  start(p, true);
}

template <class Product>
void multiply_by_fma(const context& ctx, const Product& p) {
  if constexpr (may_have_short_paths<Product>) {
    if (detail::short_paths_pay(p) && p.k() <= longest_serial_sum)
      return detail::multiply_paths(ctx, p);
  }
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
  static constexpr bool reduces_rows = true;

  template <class Product>
  static void run(const context& ctx, const Product& p) {
    using namespace detail;
    const auto served_by = [&]<class Tag>(strategy<Tag> /*via*/, const Product& piece) {
      return detail::had_scratch([&] { detail::run_as<algorithm::matmul, Tag>(ctx, piece); });
    };
    const product_size size = detail::size_of(p);
    constexpr std::size_t bytes = widest_value<typename Product::math_type>;
    if constexpr (bytes <= widest_access) {
      if (is_small(size, bytes)) return detail::multiply_without_tiles(ctx, p);
    } else if ((size.m * size.n <= 256 && size.k <= 64) ||
               !fits_register_tiles<typename Product::math_type>) {
      return detail::multiply_plainly(ctx, p);
    }
    if constexpr (may_be_one_row<Product>) {
      if (detail::multiply_one_row(ctx, p)) return;
    }
    if constexpr (may_be_dot_products<Product>) {
      const bool has_fast_tiles =
          tensor_core_product<Product> && sizeof(typename Product::a_element) < 8;
      if (is_few_dot_products(size, has_fast_tiles) &&
          detail::had_scratch([&] { detail::multiply_as_dot_products(ctx, p); }))
        return;
    }
#if CB_CUDA
    if constexpr (tensor_core_product<Product>) {
      if (tensor_cores_pay(size)) detail::hint_at_build<typename Product::a_element>();
    } else if constexpr (splittable_product<Product>) {
      const bool is_large = lesser(size.m, size.n) >= 512;
      if (is_large && detail::suits_splitting(p)) detail::hint_at_build<float>();
      if (detail::splitting_pays(p) && served_by(via::split_precision, p)) return;
    }
#endif
    // Piece by piece, so that none is written twice: an epilogue may read the output.
    detail::with_room_for_slices(p, [&](const Product& piece) {
      if constexpr (on_gpu && tensor_core_product<Product>) {
        if (detail::suits_generation<Product>(tensor_generation()) &&
            detail::has_short_axes(piece) && tensor_cores_pay(size) &&
            served_by(via::tensor_core, piece))
          return;
      }
      if (!detail::had_scratch([&] { detail::multiply_by_fma(ctx, piece); }))
        detail::multiply_plainly(ctx, piece);
    });
  }
};

}  // namespace cb
