// Runs a product whose output reduces its rows, a few rows at a time, so that its scratch stays a
// small share of the product's size.
#pragma once

#include <cb/algorithms/matmul/pieces.cuh>
#include <cb/algorithms/matmul/tensor_core/support.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// A rung says so if it takes a `reducing_output`.
template <class Tag>
concept reduces_as_it_goes = requires { requires rung<algorithm::matmul, Tag>::reduces_rows; };

/// Calls `f(piece)`, where each row needs so many bytes of scratch. Pieces have a bit for each
/// element of the whole product, but at least `least_bytes`.
template <class Product, class F>
void for_each_few_rows(const Product& p, index_t row_bytes, index_t least_bytes, F f) {
  const index_t room = clamped(p.out.c.size() / 8, least_bytes, index_t{128} << 20);
  const auto fits = [&](const coords<3>& piece) { return piece[0] * piece[1] <= room / row_bytes; };
  detail::for_each_piece(p, detail::largest_piece(p, fits), f);
}

template <strategy_like S, class Product>
void multiply_without_storing(const S& via, const context& ctx, const Product& p) {
  using accumulator = typename Product::accumulator;
  if constexpr (!on_gpu && std::same_as<typename S::tag, tag::best>) {
    detail::run_rung<algorithm::matmul>(via, ctx, p);
  } else if constexpr (reduces_as_it_goes<typename S::tag>) {
    // The strips of the usual tiles are at least this wide.
    const index_t strip = tensor_core_product<Product> && sizeof(accumulator) == 4 ? 128 : 32;
    const index_t row_bytes = p.out.n() / strip * index_t{sizeof(typename decltype(p.out)::state)};
    detail::for_each_few_rows(p, greater(row_bytes, 1), 4 << 20, [&](const Product& piece) {
      detail::run_rung<algorithm::matmul>(via, ctx, piece);
    });
  } else {
    // Any other rung stores each piece, and that is then reduced.
    detail::for_each_few_rows(
        p, p.out.n() * index_t{sizeof(accumulator)}, 64 << 10, [&](const Product& piece) {
          const scratch<accumulator> sums(ctx, piece.out.c.size());
          detail::run_rung<algorithm::matmul>(
              via, ctx,
              detail::make_product(piece.a, piece.b, p.math.semiring,
                                   partial_sums<accumulator>{
                                       detail::row_major(sums.data(), piece.out.c.shape()), {}}));
          detail::reduce_split_k_slices<decltype(p.math.semiring), accumulator>(
              ctx, p.math.semiring, sums.data(), 1, piece.out);
        });
  }
}

}  // namespace detail
}  // namespace cb
