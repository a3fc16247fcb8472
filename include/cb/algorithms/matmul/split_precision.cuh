// Float products on bf16 tensor cores. A float's 24 bits split exactly into three bf16 parts, high
// + middle + low. Of the nine products of parts, three lie below float's precision. The other six
// take a tensor core less time than one product takes the FMA units.
//
// A float that is huge or not finite sets a flag as it is split. Both this kernel and
// `register_tiled` are enqueued, and the flag lets one of them run: the host never waits to find
// out which.
#pragma once

#include <cb/algorithms/matmul/complex_as_real.cuh>
#include <cb/algorithms/matmul/register_tiled.cuh>
#include <cb/algorithms/matmul/tensor_core/ampere.cuh>
#include <cb/algorithms/matmul/tensor_core/hopper.cuh>
#include <cb/algorithms/matmul/tensor_core/split_planes.cuh>
#include <cb/algorithms/matmul/tensor_core/support.cuh>

namespace CB_LOCAL cb {
namespace detail {

template <class Product, class T = typename Product::a_element>
concept complex_float_product =
    Product::template is_plain<T> && standard_complex<T> && sizeof(T) == 8;

template <class Product>
concept splittable_product =
    float_product<Product> || (complex_float_product<Product> &&
                               stores_plainly<decltype(Product::out), typename Product::a_element>);

/// Complex results need contiguous rows. Rows that are to be reduced need all of b's planes at
/// once.
template <class Product>
bool can_split(const Product& p) {
  if constexpr (complex_float_product<Product>) {
    return p.out.c.stride(2) == 1;
  } else {
    return !Product::reduces_rows || (p.out.n() + 1) * round_up(p.k(), split_depth) <= 1 << 28;
  }
}

/// As reals. These sums lose nothing by being long, so k needn't be cut.
template <class Product>
product_size split_size(const Product& p) {
  constexpr int reals = reals_in<typename Product::a_element>;
  return {p.out.batches(), p.out.m(), p.out.n() * reals, p.k() * reals};
}

/// Splitting and all, on Hopper.
template <class Product>
double split_nanoseconds(const Product& p) {
  constexpr bool reduces = Product::reduces_rows;
  const auto out = detail::as_real_output(p.out);
  return detail::least_nanoseconds(
      tunings<hopper_split_large<reduces>, hopper_split_small<reduces>>{},
      {.size = detail::split_size(p),
       .a = {},
       .b = {},
       .c_is_aligned = detail::is_aligned_for_hopper(out),
       .element_bytes = sizeof(bf16_bits),
       .accumulator_bytes = sizeof(float),
       .stored_bytes = sizeof(typename decltype(out)::stored),
       .epilogue = detail::epilogue_kind_of(out),
       .reduces_rows = reduces});
}

template <class Product>
void multiply_split(const context& ctx, const Product& p) {
  detail::require_short_axes(ctx, p);
  using T = typename Product::a_element;
  constexpr bool reduces = Product::reduces_rows;
  ctx.supports(detail::can_split(p),
               reduces ? "via::split_precision has no room for all of b"
                       : "via::split_precision needs contiguous rows of complex results");
  detail::hint_at_build<float>();
  const product_size size = detail::size_of(p);
  const auto a = detail::without_repeats(p.a);
  const auto b = detail::without_repeats(cb::transposed(p.b));

  // The output is done in pieces small enough for their operands' planes to fit in scratch.
  const auto a_elements = [&](const coords<3>& piece) {
    return planes_shape(
               detail::real_shape<T>({lesser(piece[0], a.extent(0)), piece[1], size.k}, false))
        .product();
  };
  const auto b_elements = [&](const coords<3>& piece) {
    return planes_shape(
               detail::real_shape<T>({lesser(piece[0], b.extent(0)), piece[2], size.k}, true))
        .product();
  };
  const auto bytes = [&](const coords<3>& piece) {
    return (a_elements(piece) + b_elements(piece)) * index_t{sizeof(bf16_bits)};
  };
  constexpr index_t ceiling = (index_t{2} << 30) - most_partial_bytes,
                    for_padding = index_t{8} << 20;
  const index_t usual =
      (a.size() + reals_in<T> * b.size()) * index_t{sizeof(T)} * 3 / 2 + for_padding;
  const index_t budget =
      lesser(greater(usual, reduces ? bytes({1, 1, size.n}) + for_padding : 0), ceiling);
  const coords<3> shape =
      detail::largest_piece(p, [&](const coords<3>& piece) { return bytes(piece) <= budget; });
  ctx.supports(bytes(shape) <= ceiling, "via::split_precision has no room for a k of ", size.k);

  const index_t tiles = ceil_div(bytes(shape), split_span * split_planes * step_bytes);
  const auto blocks = static_cast<int>(
      round_up(lesser(tiles, resident_threads() / split_threads), gate::flags_in_word));
  const scratch<bf16_bits> storage(ctx, a_elements(shape) + b_elements(shape) + blocks / 2);
  bf16_bits *const of_a = storage.data(), *const of_b = of_a + a_elements(shape);
  auto* const unsafe = reinterpret_cast<std::uint8_t*>(of_b + b_elements(shape));

  detail::for_each_piece(p, shape, [&](const Product& piece) {
    const operand_to_split a_planes(detail::without_repeats(piece.a), false, of_a);
    const operand_to_split b_planes(detail::without_repeats(cb::transposed(piece.b)), true, of_b);
    const bool keeps_b = piece.out.origin[1] != p.out.origin[1];
    detail::enqueue(ctx, {.name = "split_into_planes", .dependent_launch = true},
                    {blocks, split_threads}, split_into_planes, a_planes, b_planes, keeps_b,
                    unsafe);

    const tensor_product<bf16_bits, bf16_bits, decltype(detail::as_real_output(p.out))> fast{
        {a_planes.planes, true},
        {b_planes.planes, true},
        detail::split_size(piece),
        detail::as_real_output(piece.out),
        {unsafe, blocks, false}};
    if (tensor_generation() == generation::hopper) {
      detail::multiply_on_hopper<hopper_split_large<reduces>, hopper_split_small<reduces>>(ctx,
                                                                                           fast);
    } else {
      detail::multiply_on_ampere<ampere_split>(ctx, fast);
    }
    detail::multiply_in_registers<fma_gated>(ctx, piece, 1, {unsafe, blocks, true});
  });
}

}  // namespace detail

template <>
struct rung<algorithm::matmul, tag::split_precision> {
  static constexpr bool reduces_rows = true;

  template <class Product>
  static void run(const context& ctx, const Product& p) {
    ctx.supports(detail::splittable_product<Product>,
                 "via::split_precision takes ordinary products of float, and of complex floats "
                 "with no epilogue");
    if constexpr (detail::splittable_product<Product>) {
      if constexpr (detail::may_transpose<Product>) {
        // `along_rows` turns a lone column into a row, which may have gaps. A column has none.
        if (p.out.m() == 1 && !detail::can_split(p))
          return detail::multiply_split(ctx, detail::transposed_product(p));
      }
      detail::multiply_split(ctx, p);
    }
  }
};

}  // namespace cb
