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

/// Calls `f(product)` for each piece of that shape. Those that share columns of b come together.
template <class Product, class F>
void for_each_piece(const Product& p, const coords<3>& shape, F f) {
  const coords<3> counts = boxes_over(p.out.c.shape(), shape);
  const unravel place(coords<3>{counts[0], counts[2], counts[1]});
  for (index_t number = 0; number < counts.product(); ++number) {
    const coords<3> at = place(number), first{at[0] * shape[0], at[2] * shape[1], at[1] * shape[2]};
    const auto cut = [&](const auto& x, int axis) {
      return cb::slice(x, axis, first[axis], lesser(first[axis] + shape[axis], x.extent(axis)));
    };
    const auto a = cut(cut(p.a, 0), 1);
    const auto b = cut(cut(p.b, 0), 2);
    f(Product{a, b, p.math, p.out.piece(first, {a.extent(0), a.extent(1), b.extent(2)})});
  }
}

/// A very long k must be cut into slices however large the output is. This calls `f(product)` for
/// pieces whose slices' sums fit in `most_partial_bytes`.
template <class Product, class F>
void with_room_for_slices(const Product& p, F f) {
  const product_size size = detail::size_of(p);
  if (size.fewest_slices == 1) return f(p);
  const index_t most =
      most_partial_bytes / index_t{sizeof(typename Product::accumulator)} / size.fewest_slices;
  const auto fits = [&](const coords<3>& piece) { return piece.product() <= most; };
  detail::for_each_piece(p, detail::largest_piece(p, fits), f);
}

}  // namespace detail
}  // namespace cb
