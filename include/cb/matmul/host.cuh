// `best` with no GPU, by the same two ideas as `register_tiled`. Each host thread takes a tile of
// c, copies panels of a and b to where they are contiguous and stay in cache, and keeps a patch of
// accumulators in registers.
#pragma once

#include <cb/engine/reduction/host.cuh>
#include <cb/matmul/algorithm.cuh>
#include <cb/runtime/parallel.cuh>

#include <memory>
#include <vector>

namespace CB_LOCAL cb {
namespace detail {

template <class Product>
class host_tile {
  using math = typename Product::math_type;
  static constexpr int patch_rows = 4, patch_columns = lesser(
                                           8, items_within(32, sizeof(typename math::accumulator)));
  using column_of_a = pack<typename math::left, patch_rows>;
  using row_of_b = pack<typename math::right, patch_columns>;
  using patch = pack<typename math::accumulator, patch_rows * patch_columns>;
  using patches = std::vector<patch>;  // column by column

 public:
  static constexpr index_t side = 128, depth = 256;

  host_tile(const Product& p, index_t batch, index_t top, index_t left)
      : p_(p),
        batch_(batch),
        top_(top),
        left_(left),
        down_(ceil_div(lesser(p.out.m() - top, side), patch_rows)),
        across_(ceil_div(lesser(p.out.n() - left, side), patch_columns)) {}

  /// Calls `use(sum, i, j)` for each element, row by row. The panels' sums are added as a tree,
  /// since a running total would stall over a long k.
  template <class Use>
  void compute(Use use) {
    const patches accumulators = detail::climb<depth>(
        *this, [&](index_t first) { return over_panel(first); }, 0, power_of_two_above(p_.k()),
        p_.k());
    for (index_t i = 0; i < lesser(p_.out.m() - top_, side); ++i)
      for (index_t j = 0; j < lesser(p_.out.n() - left_, side); ++j) {
        const patch& around =
            accumulators[static_cast<std::size_t>(j / patch_columns * down_ + i / patch_rows)];
        const auto& sum = around[int(i % patch_rows * patch_columns + j % patch_columns)];
        use(p_.math.settle(sum), top_ + i, left_ + j);
      }
  }

  patches combine(patches left, const patches& right) const {
    for (std::size_t at = 0; at < left.size(); ++at)
      for (int e = 0; e < patch::size; ++e)
        left[at].set(e, p_.math.semiring.add(left[at][e], right[at][e]));
    return left;
  }

 private:
  patches over_panel(index_t first) {
    const index_t steps = lesser(p_.k() - first, depth);
    gather(a_, p_.a, top_, down_, first, steps);
    gather(b_, cb::transposed(p_.b), left_, across_, first, steps);
    patches accumulators;
    accumulators.reserve(static_cast<std::size_t>(down_ * across_));
    for (index_t x = 0; x < across_; ++x)
      for (index_t y = 0; y < down_; ++y)
        accumulators.push_back(accumulate(a_.data() + y * steps, b_.data() + x * steps, steps));
    return accumulators;
  }

  /// `by_span` is (batches, m or n, k). Beyond its edge, the last row repeats.
  template <class T, int N, class Node>
  void gather(std::vector<pack<T, N>>& panel, const Node& by_span, index_t start,
              index_t micro_panels, index_t first, index_t steps) const {
    panel.clear();
    for (index_t micro_panel = 0; micro_panel < micro_panels; ++micro_panel)
      for (index_t l = first; l < first + steps; ++l)
        panel.push_back(detail::make_pack<T, N>([&](int e) {
          return p_.math.prepare(
              by_span(batch_, lesser(start + micro_panel * N + e, by_span.extent(1) - 1), l));
        }));
  }

  patch accumulate(const column_of_a* a, const row_of_b* b, index_t steps) const {
    patch accumulators = detail::make_pack<typename math::accumulator, patch::size>(
        [&](int) { return p_.math.zero(); });
    for (index_t l = 0; l < steps; ++l) {
      // Unrolled, so that the compiler vectorises it.
      [&]<int... E>(std::integer_sequence<int, E...>) {
        (accumulators.set(
             E, p_.math.step(accumulators[E], a[l][E / patch_columns], b[l][E % patch_columns])),
         ...);
      }(std::make_integer_sequence<int, patch::size>{});
    }
    return patch(accumulators);  // a copy, so that the originals can stay in registers
  }

  const Product& p_;
  index_t batch_, top_, left_, down_, across_;
  std::vector<column_of_a> a_;
  std::vector<row_of_b> b_;
};

/// For `matmul_reduce`: the tiles across one band of rows, in order. Each tile's part of a row is
/// reduced by itself first, so that a long sum doesn't stall.
template <class Product>
void reduce_band_on_host(const Product& p, index_t batch, index_t top) {
  using tile = host_tile<Product>;
  using total = running<typename decltype(p.out)::state>;
  std::vector<total> rows(static_cast<std::size_t>(lesser(p.out.m() - top, tile::side)));
  for (index_t left = 0; left < p.out.n(); left += tile::side) {
    const index_t last = lesser(left + tile::side, p.out.n()) - 1;
    total strip;
    tile(p, batch, top, left).compute([&](const auto& sum, index_t i, index_t j) {
      strip.add(p.out.reducer, p.out.lift(sum, batch, i, j));
      if (j < last) return;
      rows[static_cast<std::size_t>(i - top)].add(p.out.reducer, strip.total());
      std::construct_at(&strip);
    });
  }
  for (index_t i = top; const total& row : rows) p.out.store_row(row.total(), batch, i++);
}

}  // namespace detail

template <>
struct rung<algorithm::matmul, detail::best_on_cpu> {
  template <class Product>
  static void run(const context& /*ctx*/, const Product& p) {
    using namespace detail;
    using tile = host_tile<Product>;
    const coords<3> tiles{p.out.batches(), ceil_div(p.out.m(), tile::side),
                          Product::reduces_rows ? 1 : ceil_div(p.out.n(), tile::side)};
    const unravel place(tiles);
    detail::parallel_for(tiles.product(), [&](index_t number) {
      const auto at = place(number);
      if constexpr (Product::reduces_rows) {
        detail::reduce_band_on_host(p, at[0], at[1] * tile::side);
      } else {
        tile(p, at[0], at[1] * tile::side, at[2] * tile::side)
            .compute([&](const auto& sum, index_t i, index_t j) { p.out.store(sum, at[0], i, j); });
      }
    });
  }
};

}  // namespace cb
