// Float products on bf16 tensor cores. A float's 24 bits split exactly into three bf16 parts, high
// + middle + low. Of the nine products of parts, three lie below float's precision. The other six
// take a tensor core less time than one product takes the FMA units.
//
// A float that is huge, tiny or not finite sets a flag as it is split. Both this kernel and
// `register_tiled` are enqueued, and the flag lets one of them run: the host never waits to find
// out which.
#pragma once

#include <cb/matmul/register_tiled.cuh>
#include <cb/matmul/tensor_core/support.cuh>

#if CB_CUDA
#include <cb/matmul/tensor_core/ampere.cuh>
#include <cb/matmul/tensor_core/hopper.cuh>
#include <cb/matmul/tensor_core/split_planes.cuh>
#endif

namespace CB_LOCAL cb {
namespace detail {

#if CB_CUDA
/// Whether an operand, (batches, m or n, k), is to have K-major planes.
template <class Node>
bool has_k_major_planes(const Node& by_span) {
  return oriented(by_span).k_major || by_span.extent(1) < shortest_mn_major_row;
}

template <class Product>
void multiply_split(const context& ctx, const Product& p) {
  detail::require_short_axes(ctx, p);
  detail::hint_at_build<float>();
  const product_size size = detail::size_of(p);
  const auto a = detail::without_repeats(p.a);
  const auto b = detail::without_repeats(cb::transposed(p.b));
  const bool a_k_major = detail::has_k_major_planes(a), b_k_major = detail::has_k_major_planes(b);

  // The output is done in pieces small enough for their operands' planes to fit in scratch.
  const auto a_elements = [&](const coords<3>& piece) {
    return planes_shape(lesser(piece[0], a.extent(0)), piece[1], size.k, a_k_major).product();
  };
  const auto b_elements = [&](const coords<3>& piece) {
    return planes_shape(lesser(piece[0], b.extent(0)), piece[2], size.k, b_k_major).product();
  };
  const auto bytes = [&](const coords<3>& piece) {
    return (a_elements(piece) + b_elements(piece)) * index_t{sizeof(bf16_bits)};
  };
  constexpr index_t ceiling = (index_t{2} << 30) - most_partial_bytes, floor = index_t{1} << 20;
  const index_t budget =
      clamp((a.size() + b.size()) * index_t{sizeof(float)} * 3 / 2, floor, ceiling);
  const coords<3> shape =
      detail::largest_piece(size, [&](const coords<3>& piece) { return bytes(piece) <= budget; });
  ctx.supports(bytes(shape) <= ceiling, "via::split_precision has no room for a k of ", size.k);
  split_operand a_planes(ctx, a_elements(shape), a_k_major),
      b_planes(ctx, b_elements(shape), b_k_major);

  // One flag serves all pieces, so once it is set the rest go to FMA: slower than need be, but
  // right.
  const scratch<unsigned> unsafe(ctx, 1);
  unsafe.clear(ctx);
  detail::for_each_piece(p, shape, [&](const Product& piece) {
    if (piece.out.origin[1] == p.out.origin[1])
      b_planes.split(ctx, detail::without_repeats(cb::transposed(piece.b)), unsafe.data());
    a_planes.split(ctx, detail::without_repeats(piece.a), unsafe.data());

    product_size compensated = detail::size_of(piece);
    compensated.fewest_slices = 1;  // these sums lose nothing by being long
    const tensor_product<bf16_bits, decltype(p.out)> fast{
        a_planes.get(), b_planes.get(), compensated, piece.out, {unsafe.data(), false}};
    if (tensor_generation() == generation::hopper) {
      detail::multiply_on_hopper<hopper_split>(ctx, fast);
    } else {
      detail::multiply_on_ampere<ampere_split>(ctx, fast);
    }
    detail::multiply_in_registers<fma_large>(ctx, piece, 1, {unsafe.data(), true});
  });
}

#endif

}  // namespace detail

template <>
struct rung<algorithm::matmul, tag::split_precision> {
#if CB_CUDA
  template <class Product>
  static void run(const context& ctx, const Product& p) {
    ctx.supports(detail::float_product<Product>,
                 "via::split_precision takes ordinary products of float");
    if constexpr (detail::float_product<Product>) detail::multiply_split(ctx, p);
  }
#endif
};

}  // namespace cb
