// Transposing a square matrix where it lies: element by element, or by `tile_pairs.cuh`.
#pragma once

#include <cb/algorithms/transpose/algorithm.cuh>
#include <cb/algorithms/transpose/tile_pairs.cuh>
#include <cb/cpu/threads.cuh>

namespace CB_LOCAL cb {
namespace algorithm {

/// `run(context, a)` transposes each square matrix of a batch: a view of rank 3 that isn't empty.
struct transpose_in_place {};

}  // namespace algorithm

namespace detail {

template <class T>
static __global__ void __launch_bounds__(max_block_threads)
    swap_elements(tensor_view<T, 3> a, unravel<3> place) {
  for (const index_t position : grid_stride(a.size())) {
    const auto at = place(position);
    if (at[1] >= at[2]) continue;
    const T upper = a[at];
    a[at] = a(at[0], at[2], at[1]);
    a(at[0], at[2], at[1]) = upper;
  }
}

}  // namespace detail

template <>
struct rung<algorithm::transpose_in_place, tag::naive> {
  template <class T>
  static void run(const context& ctx, const tensor_view<T, 3>& a) {
    using namespace detail;
    const int threads = ctx.threads_or(256);
    detail::enqueue(ctx, {"swap_elements"}, {blocks_to_fill(a.size(), threads), threads},
                    swap_elements, a, unravel<3>(a.shape()));
  }
};

template <>
struct rung<algorithm::transpose_in_place, detail::best_on_gpu> {
  template <class T>
  static void run(const context& ctx, const tensor_view<T, 3>& a) {
    using namespace detail;
    const auto by_rows = a.stride(1) == 1 ? cb::transposed(a) : a;
    if constexpr (sizeof(T) <= 2) {
      constexpr pair_tuning packed = packed_pairs_for(sizeof(T));
      if (detail::has_whole_vectors<packed.width>(by_rows) &&
          detail::swap_tile_pairs<packed>(ctx, by_rows))
        return;
    } else if constexpr (sizeof(T) <= 8 && is_hintable<T>) {
      if (detail::is_huge_and_ragged(by_rows) &&
          detail::swap_tile_pairs<ragged_pairs_for(sizeof(T))>(ctx, by_rows))
        return;
    }
    if constexpr (sizeof(T) <= 16)
      if (detail::swap_tile_pairs<pairs_for(sizeof(T))>(ctx, by_rows)) return;
    detail::run_as<algorithm::transpose_in_place, tag::naive>(ctx, a);
  }
};

template <>
struct rung<algorithm::transpose_in_place, detail::best_on_cpu> {
  template <class T>
  static void run(const context& /*ctx*/, const tensor_view<T, 3>& a) {
    using namespace detail;
    constexpr index_t side = 32;
    const index_t n = a.extent(1), tile_rows = ceil_div(n, side);
    detail::parallel_for(a.extent(0) * tile_rows, [&](index_t task) {
      const index_t batch = task / tile_rows, number = task % tile_rows;
      // Long, short, long, ....
      const index_t top = (number % 2 == 0 ? number / 2 : tile_rows - 1 - number / 2) * side;
      for (index_t left = top; left < n; left += side)
        for (index_t i = top; i < lesser(top + side, n); ++i)
          for (index_t j = greater(left, i + 1); j < lesser(left + side, n); ++j)
            std::swap(a(batch, i, j), a(batch, j, i));
    });
  }
};

}  // namespace cb
