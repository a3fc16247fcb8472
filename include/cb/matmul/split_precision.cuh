// Float products on bf16 tensor cores. A float's 24 bits split exactly into three bf16 parts, high
// + middle + low. Of the nine products of parts, three lie below float's precision. The other six
// take a tensor core less time than one product takes the FMA units.
//
// A float that is huge or not finite sets a flag as it is split. Both this kernel and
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
using hopper_split_tunings = tunings<hopper_split_large, hopper_split_small>;

/// Splitting and all, on Hopper.
template <class Product>
double split_nanoseconds(const Product& p) {
  product_size size = detail::size_of(p);
  size.fewest_slices = 1;
  return detail::least_nanoseconds(hopper_split_tunings{},
                                   {.size = size,
                                    .a = {},
                                    .b = {},
                                    .c_is_aligned = detail::stores_by_tma(p.out),
                                    .element_bytes = sizeof(bf16_bits),
                                    .accumulator_bytes = sizeof(float),
                                    .stored_bytes = sizeof(typename decltype(p.out)::stored)});
}

template <class Product>
void multiply_split(const context& ctx, const Product& p) {
  detail::require_short_axes(ctx, p);
  detail::hint_at_build<float>();
  const product_size size = detail::size_of(p);
  const auto a = detail::without_repeats(p.a);
  const auto b = detail::without_repeats(cb::transposed(p.b));

  // The output is done in pieces small enough for their operands' planes to fit in scratch.
  const auto a_elements = [&](const coords<3>& piece) {
    return planes_shape({lesser(piece[0], a.extent(0)), piece[1], size.k}).product();
  };
  const auto b_elements = [&](const coords<3>& piece) {
    return planes_shape({lesser(piece[0], b.extent(0)), piece[2], size.k}).product();
  };
  const auto bytes = [&](const coords<3>& piece) {
    return (a_elements(piece) + b_elements(piece)) * index_t{sizeof(bf16_bits)};
  };
  constexpr index_t ceiling = (index_t{2} << 30) - most_partial_bytes,
                    for_padding = index_t{8} << 20;
  const index_t budget =
      lesser((a.size() + b.size()) * index_t{sizeof(float)} * 3 / 2 + for_padding, ceiling);
  const coords<3> shape =
      detail::largest_piece(size, [&](const coords<3>& piece) { return bytes(piece) <= budget; });
  ctx.supports(bytes(shape) <= ceiling, "via::split_precision has no room for a k of ", size.k);

  const index_t tiles = ceil_div(bytes(shape), split_span * split_planes * shared_row_bytes);
  const auto blocks = static_cast<int>(
      round_up(lesser(tiles, resident_threads() / split_threads), gate::flags_in_word));
  const scratch<bf16_bits> storage(ctx, a_elements(shape) + b_elements(shape) + blocks / 2);
  bf16_bits *const of_a = storage.data(), *const of_b = of_a + a_elements(shape);
  auto* const unsafe = reinterpret_cast<std::uint8_t*>(of_b + b_elements(shape));

  detail::for_each_piece(p, shape, [&](const Product& piece) {
    const operand_to_split a_planes(detail::without_repeats(piece.a), of_a);
    const operand_to_split b_planes(detail::without_repeats(cb::transposed(piece.b)), of_b);
    const bool keeps_b = piece.out.origin[1] != p.out.origin[1];
    detail::enqueue(ctx, {.name = "split_into_planes", .dependent_launch = true},
                    {blocks, split_threads}, split_into_planes, a_planes, b_planes, keeps_b,
                    unsafe);

    product_size compensated = detail::size_of(piece);
    compensated.fewest_slices = 1;  // these sums lose nothing by being long
    const tensor_product<bf16_bits, decltype(p.out)> fast{
        a_planes.get(), b_planes.get(), compensated, piece.out, {unsafe, blocks, false}};
    if (tensor_generation() == generation::hopper) {
      detail::multiply_on_hopper<hopper_split_large, hopper_split_small>(ctx, fast);
    } else {
      detail::multiply_on_ampere<ampere_split>(ctx, fast);
    }
    detail::multiply_in_registers<fma_gated>(ctx, piece, 1, {unsafe, blocks, true});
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
