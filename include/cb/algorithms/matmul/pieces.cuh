// A product whose scratch would be too large is done one piece of the output at a time.
#pragma once

#include <cb/algorithms/matmul/split_k.cuh>
#include <cb/core/operand/box.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// Halves (batches, m, n) until `fits` accepts it, or it is one element. Rows that are to be
/// reduced stay whole.
template <class Product, class Fits>
coords<3> largest_piece(const Product& p, Fits fits) {
  constexpr bool whole_rows = Product::reduces_rows;
  coords<3> piece = p.out.c.shape();
  while (!fits(piece) && piece.product() > (whole_rows ? piece[2] : 1)) {
    index_t& longest = piece[piece[0] > 1 ? 0 : whole_rows || piece[1] >= piece[2] ? 1 : 2];
    longest = longest > 512 ? round_up(ceil_div(longest, 2), 256) : ceil_div(longest, 2);
  }
  return piece;
}

/// The piece of that shape which has this number. Those that share columns of b come together.
template <class Product>
Product piece_of(const Product& p, const coords<3>& shape, index_t number) {
  const coords<3> counts = boxes_over(p.out.c.shape(), shape);
  const coords<3> first{number / counts[1] / counts[2] * shape[0], number % counts[1] * shape[1],
                        number / counts[1] % counts[2] * shape[2]};
  const auto cut = [&](const auto& x, int axis) {
    return cb::slice(x, axis, first[axis], lesser(first[axis] + shape[axis], x.extent(axis)));
  };
  const auto a = cut(cut(p.a, 0), 1);
  const auto b = cut(cut(p.b, 0), 2);
  return {a, b, p.math, p.out.piece(first, {a.extent(0), a.extent(1), b.extent(2)})};
}

/// Calls `f(product)` for each piece of that shape.
template <class Product, class F>
void for_each_piece(const Product& p, const coords<3>& shape, F f) {
  const index_t count = shape == p.out.c.shape() ? 1 : boxes_over(p.out.c.shape(), shape).product();
  for (index_t number = 0; number < count; ++number)
    f(count == 1 ? p : detail::piece_of(p, shape, number));
}

/// A very long k must be cut into slices however large the output is. This calls `f(product)` for
/// pieces whose slices' sums fit in `most_partial_bytes`, and that have at most so many results.
template <class Product, class F>
void with_room_for_slices(const Product& p, F f, index_t most_results = INT64_MAX) {
  const product_size size = detail::size_of(p);
  if (size.fewest_slices > 1)
    most_results =
        most_partial_bytes / index_t{sizeof(typename Product::accumulator)} / size.fewest_slices;
  const auto fits = [&](const coords<3>& piece) { return piece.product() <= most_results; };
  detail::for_each_piece(p, detail::largest_piece(p, fits), f);
}

}  // namespace detail
}  // namespace cb
