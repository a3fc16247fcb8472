// Float products on bf16 tensor cores. A float's 24 bits split exactly into three bf16 parts, high
// + middle + low. Of the nine products of parts, three lie below float's precision. The other six
// take a tensor core less time than one product takes the FMA units.
//
// A float that is huge, tiny or not finite sets a flag as it is split. Both this kernel and
// `register_tiled` are enqueued, and the flag lets one of them run: the host never waits to find
// out which.
#pragma once

#include <cb/matmul/register_tiled.cuh>
#include <cb/matmul/tensor_core.cuh>

#if CB_CUDA
#include <cb/matmul/tensor_core/split_planes.cuh>
#endif

namespace CB_LOCAL cb {
namespace detail {

#if CB_CUDA
/// How much of the output, (batches, m, n), is done at a time, for its factors' planes to fit in
/// scratch.
template <class A, class B>
coords<3> split_panel(const context& ctx, const product_size& size, const oriented<A>& a,
                      const oriented<B>& b) {
  constexpr index_t ceiling = (index_t{2} << 30) - most_partial_bytes, floor = index_t{1} << 20;
  const index_t budget =
      clamp((a.node.size() + b.node.size()) * index_t{sizeof(float)} * 3 / 2, floor, ceiling);
  coords<3> panel{size.batches, size.m, size.n};
  const auto bytes = [&] {
    const auto of = [&](const auto& x, index_t span) {
      return planes_shape(lesser(panel[0], x.node.extent(0)), span, size.k, x.k_is_last).product();
    };
    return (of(a, panel[1]) + of(b, panel[2])) * index_t{sizeof(bf16_bits)};
  };
  while (bytes() > budget && panel.product() > 1) {
    index_t& longest = panel[panel[0] > 1 ? 0 : panel[1] >= panel[2] ? 1 : 2];
    longest = longest > 512 ? round_up(ceil_div(longest, 2), 256) : ceil_div(longest, 2);
  }
  ctx.supports(bytes() <= ceiling, "via::split_precision has no room for a k of ", size.k);
  return panel;
}

template <class Product>
void multiply_split(const context& ctx, const Product& p) {
  using output = decltype(p.out);
  require_short_axes(ctx, p);
  const product_size size = size_of(p);
  const oriented a(without_repeats(p.a)), b(without_repeats(cb::transposed(p.b)));
  const coords<3> panel = split_panel(ctx, size, a, b);
  const auto cut = [&](const auto& x, int axis, index_t first, int like) {
    return cb::slice(x, axis, first, lesser(first + panel[like], x.extent(axis)));
  };

  // One flag serves all panels, so once it is set the rest go to FMA: slower than need be, but
  // right.
  const scratch<unsigned> unsafe(ctx, 1);
  unsafe.clear(ctx);
  for (index_t batch = 0; batch < size.batches; batch += panel[0]) {
    for (index_t left = 0; left < size.n; left += panel[2]) {
      const auto columns = cut(cut(p.b, 0, batch, 0), 2, left, 2);
      const split_factor b_planes(ctx, without_repeats(cb::transposed(columns)), b.k_is_last,
                                  unsafe.data());
      for (index_t top = 0; top < size.m; top += panel[1]) {
        const output out{cut(cut(cut(p.out.c, 0, batch, 0), 1, top, 1), 2, left, 2),
                         p.out.epilogue,
                         {batch, top, left}};
        const Product piece{cut(cut(p.a, 0, batch, 0), 1, top, 1), columns, p.math, out};
        const split_factor a_planes(ctx, without_repeats(piece.a), a.k_is_last, unsafe.data());
        const tensor_product<bf16_bits, output> fast{
            a_planes.get(), b_planes.get(), size_of(piece), out, {unsafe.data(), false}};
        if (tensor_generation() == generation::hopper) {
          multiply_on_hopper<hopper_split>(ctx, fast);
        } else {
          multiply_on_ampere<ampere_split>(ctx, fast);
        }
        multiply_in_registers<fma_large>(ctx, piece, 1, {unsafe.data(), true});
      }
    }
  }
}
#endif

}  // namespace detail

template <>
struct rung<algorithm::matmul, tag::split_precision> {
  template <class Product>
  static void run(const context& ctx, const Product& p) {
    ctx.supports(detail::float_product<Product>,
                 "via::split_precision takes ordinary products of float");
    if constexpr (detail::float_product<Product>) multiply_split(ctx, p);
  }
};

}  // namespace cb
