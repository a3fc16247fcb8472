// Floating-point sums depend on how they are grouped, so this rung fixes the grouping: elements
// pair with their neighbours, pairs with neighbouring pairs, and so on; one with no right neighbour
// goes up as it is. Any aligned stretch of 2^k elements is a whole subtree. So threads, warps and
// blocks may take stretches of any such size, and the bits come out the same on every device. It
// keeps order, too.
#pragma once

#include <cb/algorithms/reduce/algorithm.cuh>
#include <cb/algorithms/reduce/tuning.cuh>
#include <cb/tile/block.cuh>
#include <cb/tile/last_block.cuh>
#include <cb/tile/load.cuh>
#include <cb/tile/thread_reduce.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// How many pieces of `size` from `first` hold something, up to `most`.
__device__ inline int pieces_from(index_t first, index_t n, index_t size, int most) {
  return first + (most - 1) * size < n ? most
                                       : static_cast<int>(greater(ceil_div(n - first, size), 0));
}

/// As `thread_subtree`, but in vectors if the row `has_vectors`.
template <int Width, int Loads, class X, class Reducer>
__device__ state_t<Reducer, X> subtree_of_vectors(const flattened<X>& x, const Reducer& reducer,
                                                  index_t first, bool has_vectors) {
  if (!has_vectors || first + Width * Loads > x.extent(0))
    return detail::thread_subtree<Width * Loads>(x.elements, reducer, first);
  const auto values = detail::load_lazily(warp_striped<Width, Loads>(0, 1, first),
                                          tile::line<flattened<X>>{x, {first}, Width * Loads});
  return detail::reduce_arrays(reducer,
                               detail::make_array<register_array<value_t<X>, Width>, Loads>(
                                   [&](int k) { return detail::unpacked(values.vector(k)); }),
                               first, Width);
}

/// Leaves in thread 0 the subtree of `Threads * Width * Loads * rounds` elements from `first`. Each
/// warp takes `rounds` stretches in turn, a power of two up to 32, and lane r keeps the result of
/// round r.
template <int Width, int Threads, int Loads, class X, class Reducer>
__device__ state_t<Reducer, X> block_subtree(const flattened<X>& x, const Reducer& reducer,
                                             index_t first, int rounds, bool has_vectors) {
  using state = state_t<Reducer, X>;
  constexpr index_t items = index_t{Width} * Loads, stretch = items * warp_size;
  constexpr int warps = Threads / warp_size;

  const auto combine = detail::combiner_of(reducer);
  const int warp = thread_x() / warp_size;
  const index_t warp_first = first + warp * stretch * rounds;
  const int my_rounds = pieces_from(warp_first, x.extent(0), stretch, rounds);

  running<state> kept;
  for (int round = 0; round < my_rounds; ++round) {
    const index_t start = warp_first + round * stretch;
    const int lanes = pieces_from(start, x.extent(0), items, warp_size);
    const state mine = detail::subtree_of_vectors<Width, Loads>(
        x, reducer, start + lesser(lane(), lanes - 1) * items, has_vectors);
    const state whole = detail::shuffle_from(detail::reduce_lanes(mine, combine, lanes), 0);
    if (lane() == round) kept.add(reducer, whole);
  }
  const state of_rounds = detail::reduce_lanes(kept.total(), combine, my_rounds, rounds);
  return detail::reduce_warps<Threads>(of_rounds, combine,
                                       pieces_from(first, x.extent(0), stretch * rounds, warps));
}

template <int Width, int Threads, int Loads, class X, class Reducer, class Out>
static __global__ void __launch_bounds__(Threads)
    reduce_reproducible(flattened<X> x, Reducer reducer, Out out,
                        last_block_reduction<state_t<Reducer, X>> last_block, int rounds,
                        bool has_vectors) {
  using state = state_t<Reducer, X>;

  constexpr index_t tile = index_t{Threads} * Width * Loads;
  state total = detail::block_subtree<Width, Threads, Loads>(x, reducer, blockIdx.x * tile * rounds,
                                                             rounds, has_vectors);
  if (gridDim.x > 1 && !last_block.is_last_with(total)) return;

  // The last block climbs the rest of the tree, writing each level over the one before.
  using totals = tensor_view<const state, 1>;
  constexpr int loads = sizeof(state) <= 16 ? 8 : 1, final_rounds = 4;
  constexpr index_t span = index_t{Threads} * loads * final_rounds;
  for (index_t count = gridDim.x; count > 1; count = ceil_div(count, span)) {
    for (index_t first = 0; first < count; first += span) {
      total = detail::block_subtree<1, Threads, loads>(
          flattened<totals>{
              flat<totals>({last_block.partials, {count}, {1}}, unravel<1>({}), count)},
          detail::resume(reducer), first, final_rounds, true);
      if (threadIdx.x == 0) last_block.partials[first / span] = total;
    }
    __syncthreads();
  }
  if (threadIdx.x == 0) detail::store_result(out, coords<1>{0}, reducer, total);
}

template <reduce_tuning Tuning, class X, class Reducer, class Out>
void reduce_as_one_tree(const context& ctx, const X& x, const Reducer& reducer, const Out& out) {
  using state = state_t<Reducer, X>;
  constexpr int width = vector_width<X>;
  constexpr int loads =
      lesser(loads_for(Tuning, width, X::widest_element, sizeof(state)), 32 / width);
  const index_t tiles = ceil_div(x.size(), Tuning.threads * loads * width);
  const index_t rounds =
      lesser(power_of_two_above(ceil_div(
                 tiles, most_blocks<state>(resident_threads() / Tuning.threads, Tuning.waves))),
             warp_size);
  const index_t blocks = ceil_div(tiles, rounds);
  detail::with_last_block_reduction<state>(
      ctx, blocks, [&](const last_block_reduction<state>& last_block) {
        detail::enqueue(ctx, {"reduce_reproducible", {Tuning.threads * loads * width * rounds}},
                        {blocks, Tuning.threads},
                        reduce_reproducible<width, Tuning.threads, loads, X, Reducer, Out>,
                        detail::as_one_row(x), reducer, out, last_block, static_cast<int>(rounds),
                        detail::vectorizable_flat<width>(x));
      });
}

}  // namespace detail

template <>
struct rung<algorithm::reduce, tag::reproducible> {
  template <class X, class Reducer, class Out>
  static void run(const context& ctx, const X& x, const Reducer& reducer, const Out& out) {
    using namespace detail;
    detail::reduce_as_one_tree<reduce_in_order>(ctx, x.through(detail::plan_row_major(x)), reducer,
                                                out);
  }
};

}  // namespace cb
