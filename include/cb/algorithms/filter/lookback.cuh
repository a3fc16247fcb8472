// Many blocks filter at once, and each learns by look-back how many were kept before its tile.
// Meanwhile its chosen elements wait in shared memory, packed together, so that their stores
// coalesce.
#pragma once

#include <cb/algorithms/filter/algorithm.cuh>
#include <cb/tile/compact.cuh>
#include <cb/tile/lookback.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// Each warp has a stretch of the tile, of which it loads a batch at a time.
template <class X, int Width>
struct filter_tuning {
  using T = typename value_t<X>::value_type;
  static constexpr int width = Width;
  static constexpr int vectors = lesser(32, items_within(128, Width * sizeof(T)));  // of a thread
  static constexpr int batch = lesser(vectors, (Width > 1 ? 4 : 16) / (X::arrays > 1 ? 2 : 1));
  static constexpr int stretch = vectors * warp_size * Width,
                       room = room_to_compact<T>(stretch + 2 * (Width - 1));
  static constexpr int warps = lesser(8, items_within(32 << 10, stretch * sizeof(T)));
  static constexpr int threads = warps * warp_size, tile = warps * stretch;
};

template <class Tuning, class X, class Kept>
static __global__ void __launch_bounds__(Tuning::threads, blocks_at_once(Tuning::threads, 5))
    copy_if_lookback(X x, Kept kept, counts_tree chain) {
  __shared__ shared_array<typename Tuning::T, Tuning::warps * Tuning::room> staged;
  __shared__ int of_warp[Tuning::warps];
  const tile::group warp = tile::this_warp();
  const int place = thread_x() / warp_size;
  const auto row = detail::row_at(x, {});
  const auto whole = detail::split_line<Tuning::width>(row);
  detail::prefetch_first_wave(x, Tuning::tile);
  wait_for_previous_kernel();
  let_next_kernel_start();

  const index_t ticket = chain.take_ticket(), number = ticket * Tuning::warps + place;
  chain.prefetch(ticket);
  const auto part = whole.part(number * (Tuning::vectors * warp_size), Tuning::vectors * warp_size,
                               number + 1 == index_t{gridDim.x} * Tuning::warps);
  const auto stretch = part.of(row);
  auto* const packed = detail::opaque_shared(staged.data() + place * Tuning::room);
  const int count = detail::compact_line<Tuning::batch>(stretch, part.within_stretch(), packed);
  if (warp.rank() == 0) of_warp[place] = count;
  __syncthreads();

  const auto [before_warp, in_tile] = detail::sum_warps<Tuning::warps>(of_warp);
  chain.publish_count(ticket, in_tile);
  const index_t before_tile = chain.count_before(ticket);
  detail::store_compacted(warp, kept.out, before_tile + before_warp, packed, count);
  if (ticket + 1 == gridDim.x && thread_x() == 0) kept.store_count(before_tile + in_tile);
}

/// x has one row.
template <int Width, class X, class Kept>
void filter_row(const context& ctx, const X& x, const Kept& kept) {
  using tuning = filter_tuning<X, Width>;
  const auto tiles = ceil_div<index_t>(x.extent(0), tuning::tile);
  const tree_shape shape{tiles};
  cleared_words memory(ctx, counts_tree::size(shape));
  detail::enqueue(ctx,
                  {.name = "copy_if_lookback", .tile = {tuning::tile}, .dependent_launch = true},
                  {tiles, tuning::threads}, copy_if_lookback<tuning, X, Kept>, x, kept,
                  counts_tree(memory, shape));
}

}  // namespace detail

template <>
struct rung<algorithm::copy_if, tag::lookback> {
  template <class X, class Kept>
  static void run(const context& ctx, const X& x, const Kept& kept) {
    using namespace detail;
    constexpr int width = lesser(
        vector_width<X>, items_within(widest_access, sizeof(typename value_t<X>::value_type)));
    if constexpr (X::rank == 1) {
      detail::filter_row<width>(ctx, x, kept);
    } else {
      if constexpr (width > 1) {
        if (detail::vectorizable_flat<width>(x))
          return detail::filter_row<width>(ctx, detail::as_one_row(x), kept);
        record_hint(unvectorized_hint);
      }
      detail::filter_row<1>(ctx, detail::as_one_row(x), kept);
    }
  }
};

}  // namespace cb
