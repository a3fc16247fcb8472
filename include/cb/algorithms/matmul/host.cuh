// `best` with no GPU, by the same two ideas as `register_tiled`: tiles that stay in the cache, and
// patches of them that stay in registers. This shares the tiles out, and stores them.
#pragma once

#include <cb/algorithms/common/product/host_tile.cuh>
#include <cb/algorithms/matmul/algorithm.cuh>
#include <cb/algorithms/matmul/short_paths.cuh>
#include <cb/core/operand/state.cuh>
#include <cb/cpu/threads.cuh>

#include <vector>

namespace CB_LOCAL cb {
namespace detail {

inline constexpr int host_panel_bytes = 256 << 10, most_host_rows = 480;

/// Tiles that fit the cache, and that the threads can share out evenly. No sum depends on them.
template <class Math>
coords<3> host_tile_sides(const coords<3>& shape, index_t k, bool may_cut_columns) {
  constexpr index_t least_work = 1 << 17;  // for a thread to be worth waking
  const index_t width = strip_width<Math>(), threads = host_threads();
  const index_t widest =
      items_within(host_panel_bytes / host_panel_depth, sizeof(typename Math::accumulator));
  coords<3> cuts{shape[0], ceil_div(shape[1], most_host_rows), ceil_div(shape[2], widest)};
  const auto sides = [&] {
    return coords<3>{1, round_up(ceil_div(shape[1], cuts[1]), patch_rows),
                     round_up(ceil_div(shape[2], cuts[2]), width)};
  };
  const auto tasks = [&] { return (may_cut_columns ? cuts : cuts.with(2, 1)).product(); };
  while (tasks() % threads != 0 && tasks() < 8 * threads &&
         sides().product() * k >= 2 * least_work) {
    const int longer = may_cut_columns && sides()[2] > greater(sides()[1], width) ? 2 : 1;
    if (sides()[longer] == patch_rows) break;
    ++cuts[longer];
  }
  return sides();
}

/// Calls `use(tile, its place)` for the tiles of a times the transpose of b. With `in_order`, one
/// thread takes those of a band of rows, from left to right.
template <class Math, class A, class B, class Use>
void for_each_host_tile(const Math& math, const A& a, const B& b, index_t batches, bool in_order,
                        const Use& use) {
  const coords<3> shape{batches, a.extent(1), b.extent(1)};
  const coords<3> sides = detail::host_tile_sides<Math>(shape, a.extent(2), !in_order),
                  tiles = boxes_over(shape, sides);
  const unravel tile_at(tiles);
  detail::parallel_chunks(
      tiles.product(), in_order ? tiles[2] : 1, [&](index_t first, index_t last) {
        auto use_here = use;
        for (index_t number = first; number < last; ++number) {
          const box<3, index_t> part(detail::corner_at(tile_at(number), narrowed(sides)),
                                     narrowed(sides), shape);
          const typename host_tile<Math>::place at{part.corner[0], part.corner[1], part.corner[2],
                                                   part.size[1], part.size[2]};
          use_here(detail::multiply_tile(math, a, b, at, 0, a.extent(2)), at);
        }
      });
}

/// With `Swapped`, it works out the transpose, whose rows are the columns of c.
template <bool Swapped, class Product, class A, class B>
void multiply_on_host(const Product& p, const A& a, const B& b) {
  using math = typename Product::math_type;
  constexpr bool only_copies =
      decltype(p.out)::is_mere_conversion && needs_no_preparing<decltype(p.out.c), math>;
  detail::for_each_host_tile(
      p.math, a, b, p.out.batches(), false, [&](const auto& tile, const auto& at) {
        const auto out = p.out;  // a copy, which no store can change
        for (int r = 0; r < at.rows; ++r) {
          const auto place = [&](int c) {
            return Swapped ? coords<3>{at.batch, at.left + c, at.top + r}
                           : coords<3>{at.batch, at.top + r, at.left + c};
          };
          if constexpr (only_copies) {
            if (out.c.stride(Swapped ? 1 : 2) == 1) {
              std::copy_n(tile.row(r), at.columns, &out.c[place(0)]);
              continue;
            }
          }
          for (int c = 0; c < at.columns; ++c)
            out.store(math::settle(tile.row(r)[c]), at.batch, place(c)[1], place(c)[2]);
        }
      });
}

/// The vector kernels' products commute, so they can follow an output that lies by columns.
template <class Product>
void multiply_along_output(const Product& p) {
  if constexpr (has_vector_kernel<typename Product::math_type>) {
    if (!oriented(p.out.c).k_major)
      return detail::multiply_on_host<true>(p, cb::transposed(p.b), p.a);
  }
  detail::multiply_on_host<false>(p, p.a, cb::transposed(p.b));
}

/// For `matmul_reduce`. Each tile's part of a row is reduced by itself first, so that a long sum
/// doesn't stall.
template <class Product>
void multiply_and_reduce_on_host(const Product& p) {
  using total = running<typename decltype(p.out)::state>;
  detail::for_each_host_tile(
      p.math, p.a, cb::transposed(p.b), p.out.batches(), true,
      [&, rows = std::vector<total>()](const auto& tile, const auto& at) mutable {
        rows.resize(at.rows);
        for (int r = 0; r < at.rows; ++r) {
          total strip;
          for (int c = 0; c < at.columns; ++c)
            strip.add(p.out.reducer,
                      p.out.lift(p.math.settle(tile.row(r)[c]), at.batch, at.top + r, at.left + c));
          rows[r].add(p.out.reducer, strip.total());
          if (at.left + at.columns == p.out.n())
            p.out.store_row(rows[r].total(), at.batch, at.top + r);
        }
      });
}

}  // namespace detail

template <>
struct rung<algorithm::matmul, detail::best_on_cpu> {
  template <class Product>
  static void run([[maybe_unused]] const context& ctx, const Product& p) {
    using namespace detail;
    if constexpr (may_have_short_paths<Product>) {
      unsigned has_long_edge = 0;
      if (detail::short_paths_pay(p)) {
        detail::find_long_edges(ctx, p, &has_long_edge);
        if (has_long_edge == 0) return run(ctx, detail::with_short_sums(p));
      }
    }
    if constexpr (Product::reduces_rows) {
      detail::multiply_and_reduce_on_host(p);
    } else {
      detail::multiply_along_output(p);
    }
  }
};

}  // namespace cb
