// `padded` moves one element in each access. This rung moves 16 bytes, and avoids bank conflicts by
// XOR, since padding would spoil their alignment. Its kernel serves all of cb, and is in
// `common/copy/squares.cuh`.
#pragma once

#include <cb/algorithms/common/copy/squares.cuh>
#include <cb/algorithms/transpose/algorithm.cuh>

namespace CB_LOCAL cb {

template <>
struct rung<algorithm::transpose, tag::vectorized> {
  template <class In, class Out>
  static void run(const context& ctx, const In& in, const Out& out) {
    using namespace detail;
    ctx.supports(worth_staging<value_t<In>>, "via::vectorized takes elements of at most 32 bytes");
    if constexpr (worth_staging<value_t<In>>)
      detail::for_each_small_piece(
          [&](const In& from, const Out& to) {
            detail::copy_through_tiles(ctx, from, to, {0, 2, 1});
          },
          cb::transposed(in), out);
  }
};

}  // namespace cb
