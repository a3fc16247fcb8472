// The product's kernel of the same name, on a ragged schedule. It takes any type and semiring.
// There is a block for each tile that there could be, and those with no task return at once.
#pragma once

#include <cb/algorithms/matmul/register_tiled.cuh>
#include <cb/algorithms/matmul_segments/schedule.cuh>

namespace CB_LOCAL cb {
namespace detail {

template <class Tuning, class Product, class Offsets>
void multiply_segments_in_registers(const context& ctx, const Product& p, const Offsets& offsets) {
  using math = typename Product::math_type;
  auto a = detail::tile_source_of<fma_width<math>>(p.a, Tuning::depth);
  a.vectors = a.vectors && a.operand.k_major;  // since a group may start at any row
  auto b = detail::tile_source_of<fma_width<math>>(cb::transposed(p.b), Tuning::depth);
  auto to = detail::ragged_destination<typename Product::accumulator>(p.out);
  detail::with_ragged_schedule(
      ctx, detail::size_of(p), offsets, {Tuning::rows, Tuning::rows}, Tuning::columns,
      Tuning::depth, [&](const ragged_schedule& schedule, index_t most_tasks) {
        detail::enqueue(ctx, ragged_launch("matmul_register_tiled", Tuning::plan().tile),
                        {most_tasks, Tuning::threads, accumulator_tile<Tuning, math>::shared_bytes},
                        matmul_register_tiled<Tuning, decltype(p.a), decltype(p.b), math,
                                              decltype(to), ragged_schedule>,
                        a, b, p.math, to, schedule, p.k(), gate{});
      });
}

/// Other types have one tile, since each costs compile time.
template <class Product>
concept has_flat_tile = Product::template is_plain<float>;

template <class Product>
bool suits_ragged_fma(const Product& p) {
  return widest_value<typename Product::math_type> <= 64 && detail::suits_ragged_tiles(p);
}

}  // namespace detail

template <>
struct rung<algorithm::matmul_segments, tag::register_tiled> {
  template <class Product, class Offsets>
  static void run(const context& ctx, const Product& p, const Offsets& offsets) {
    using namespace detail;
    constexpr std::size_t bytes = widest_value<typename Product::math_type>;
    ctx.supports(detail::suits_ragged_fma(p),
                 "via::register_tiled takes values of at most 64 bytes, a k from 1 to 65,536, and "
                 "under 2^31 tiles");
    if constexpr (has_flat_tile<Product>) {
      if (p.out.m() < 3 * fma_flat::rows * p.out.batches())
        return detail::multiply_segments_in_registers<fma_flat>(ctx, p, offsets);
      detail::multiply_segments_in_registers<fma_large>(ctx, p, offsets);
    } else if constexpr (bytes <= 64) {
      detail::multiply_segments_in_registers<fma_for<bytes>>(ctx, p, offsets);
    }
  }
};

}  // namespace cb
