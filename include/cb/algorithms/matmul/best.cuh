// `best` on the GPU picks by type, shape and what this build can run. If a kernel's scratch can't
// be had, it steps down the ladder.
#pragma once

#include <cb/algorithms/matmul/naive.cuh>
#include <cb/algorithms/matmul/one_row.cuh>
#include <cb/algorithms/matmul/register_tiled.cuh>
#include <cb/algorithms/matmul/short_paths.cuh>
#include <cb/algorithms/matmul/split_precision.cuh>
#include <cb/algorithms/matmul/tensor_core.cuh>
#include <cb/algorithms/matmul/thin.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// What a square of results costs in the smallest tiles, in steps of one of the thin kernel's
/// threads.
struct tile_price {
  int side, for_each_term, at_least;
};

template <class Product>
tile_price tile_price_of() {
  using T = typename Product::a_element;
#if CB_CUDA
  if constexpr (tensor_core_product<Product>) {
    // Tiles have few warps to wait for the loads of such an epilogue.
    constexpr bool reaches = decltype(Product::out)::may_reach_matrices;
    if (detail::suits_generation<Product>(tensor_generation()))
      return sizeof(T) < 8 ? tile_price{64, 4, reaches ? 2048 : 1024} : tile_price{32, 6, 384};
  }
#endif
  const bool has_small_tiles =
      Product::is_ordinary && (std::same_as<T, float> || standard_complex<T>);
  return has_small_tiles ? tile_price{32, 15, 512} : tile_price{64, 72, 2048};
}

/// Whether tiles would be so empty that the thin kernel is quicker.
template <class Product>
bool is_thin(const Product& p) {
  const auto [batches, m, n, k, fewest_slices] = detail::size_of(p);
  // It reduces no rows, so all its sums would be stored.
  if (Product::reduces_rows) return greater(m, n) <= 8;
  const auto squares = [&, rows = m, columns = n](int side) {
    return double(ceil_div(rows, side)) * double(ceil_div(columns, side));
  };
  const tile_price tile = detail::tile_price_of<Product>();
  double by_tiles = squares(tile.side) * (double(k) * tile.for_each_term + tile.at_least);
#if CB_CUDA
  if constexpr (tensor_core_product<Product>) {
    constexpr double launch_of_copy = 1e6;
    using A = typename Product::a_element;
    using B = typename Product::b_element;
    if (!detail::feeds_tensor_cores<A, B>(oriented(p.a)) ||
        !detail::feeds_tensor_cores<B, A>(oriented(cb::transposed(p.b))))
      by_tiles += launch_of_copy / double(batches);
  }
#endif
  return squares(thin_rows) * double(k + 2) < by_tiles;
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
  if constexpr (widest_value<typename Product::math_type> <= widest_access) {
    const auto multiply = [&](const Product& piece) {
      if (!detail::had_scratch([&] { detail::multiply_thin(ctx, piece); }))
        detail::multiply_plainly(ctx, piece);
    };
    if ((!Product::reduces_rows || detail::is_thin(p)) && detail::suits_line_loader(p.a) &&
        detail::suits_line_loader(p.b))
      return detail::with_room_for_slices(p, multiply, most_thin_results);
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

/// Where tensor cores take the type, `register_tiled` would seldom run, and each epilogue would
/// compile it again. So a build with those leaves it out.
template <class Product>
void fall_back_from_tensor_cores(context ctx, const Product& p) {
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
  if constexpr (tensor_core_product<Product>)
    detail::fall_back_from_tensor_cores(ctx, p);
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
    using math = typename Product::math_type;
    if constexpr (may_be_one_row<Product>) {
      if (detail::multiply_one_row(ctx, p)) return;
    }
    if constexpr (widest_value<math> <= widest_access) {
      if (detail::is_thin(p)) return detail::multiply_without_tiles(ctx, p);
    } else if ((size.m * size.n <= 256 && size.k <= 64) || !fits_register_tiles<math>) {
      return detail::multiply_plainly(ctx, p);
    }
#if CB_CUDA
    if constexpr (tensor_core_product<Product>) {
      detail::hint_at_build<typename Product::a_element>();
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
            detail::has_short_axes(piece) && served_by(via::tensor_core, piece))
          return;
      }
      if (!detail::had_scratch([&] { detail::multiply_by_fma(ctx, piece); }))
        detail::multiply_plainly(ctx, piece);
    });
  }
};

}  // namespace cb
