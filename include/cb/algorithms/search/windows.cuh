// Needles that are in order themselves. A tile of them then lies between the bound of its first and
// that of the next tile's, so a block need only read that window of `sorted`, once, through shared
// memory. Tiles for which that proves wrong are left to `tree.cuh`.
#pragma once

#include <cb/algorithms/common/each_index.cuh>
#include <cb/algorithms/search/algorithm.cuh>
#include <cb/tile/striped.cuh>
#include <cb/tile/warp.cuh>

namespace CB_LOCAL cb {
namespace detail {

struct window_hints {
  index_t tiles;
  index_t longest;  // of the windows that are worth reading
  index_t* bounds;  // of each tile's first needle, and of the last needle of all
  bool* is_left;    // for each tile
  int* are_any_left;

  /// For every lane of a warp: whether the bounds round that tile's only rise, or only fall. Random
  /// ones seldom do. Lanes look at a pair each.
  __device__ bool look_sorted(index_t tile) const {
    const index_t* const pair =
        bounds + clamped<index_t>(tile + (lesser(lane(), 4) - 2), 0, tiles - 1);
    const index_t rise = pair[1] - pair[0];
    return __all_sync(all_lanes, rise >= 0 ? 1 : 0) != 0 ||
           __all_sync(all_lanes, rise <= 0 ? 1 : 0) != 0;
  }
};

template <class Search>
struct hint_finder {
  Search search;
  window_hints hints;

  CB_HOST_DEVICE void operator()(index_t tile) const {
    if (tile == 0) *hints.are_any_left = 0;
    hints.bounds[tile] =
        search.bound_of(search.needles[lesser(tile * Search::tile, search.needles.size() - 1)]);
  }
};

/// The needles' bounds among so many elements in shared memory.
template <class Search, class Needles>
__device__ __forceinline__ auto bounds_in_shared(const Search& search,
                                                 const typename Search::element* elements,
                                                 int count, const Needles& needles) {
  auto bounds = detail::zero_bits<register_array<int, Needles::size>>();
  detail::search_in_step<sizeof(*elements)>(bounds, count, [&](int k, int bytes) {
    return search.stands_before(*detail::bytes_after(elements, bytes), needles[k]);
  });
  return bounds;
}

template <class Search>
inline constexpr int window_room = greater<int>(18432 / sizeof(typename Search::element), 1);

/// With much of `sorted` for each needle, to read it all costs more than to search it. Nor should
/// one block read far more than the usual share.
template <class Search>
index_t longest_window(const Search& search) {
  constexpr index_t most_bytes_between_needles = 512;
  const index_t between = search.sorted.size() / search.needles.size(),
                usual = between * sizeof(typename Search::element) > most_bytes_between_needles
                            ? 0
                            : between * Search::tile;
  return 4 * (usual + window_room<Search>);
}

/// Where needles are dense, a thread's fixed work outweighs its loads, so fewer threads take more
/// needles each. Elsewhere it takes all of them to read the window.
inline constexpr int dense_window_threads = 128, sparse_window_threads = 256;
template <class Search>
bool has_dense_needles(const Search& search) {
  return search.sorted.size() <= 4 * search.needles.size();
}

/// As many as leave registers for a thread's needles.
template <int Threads, class Needle>
inline constexpr int window_blocks =
    Threads == dense_window_threads ? (sizeof(Needle) <= 4 ? 8 : 5) : (sizeof(Needle) <= 4 ? 6 : 4);

template <int Threads, class Search>
static __global__ void __launch_bounds__(Threads, window_blocks<Threads, typename Search::needle>)
    search_windows(Search search, window_hints hints) {
  using element = typename Search::element;
  constexpr int each = Search::tile / Threads, room = window_room<Search>;
  auto* const part = dynamic_shared<element>();
  wait_for_previous_kernel();
  let_next_kernel_start();
  const index_t tile = block_x(), first = lesser(hints.bounds[tile], hints.bounds[tile + 1]),
                last = greater(hints.bounds[tile], hints.bounds[tile + 1]);
  const auto set_left = [&](bool is_left) {
    if (thread_x() == 0) hints.is_left[tile] = is_left;
    if (thread_x() == 0 && is_left) atomicOr(hints.are_any_left, 1);
  };
  if (!hints.look_sorted(tile) || last - first > hints.longest) return set_left(true);

  const auto length = static_cast<int>(last - first);
  const auto start_loading = [&](int skipped) {
    detail::start_loading_striped(part, detail::starting_at(search.sorted, {first + skipped}),
                                  lesser(length - skipped, room));
  };
  // A warp has neighbouring needles, so that most parts of a long window have none of its bounds.
  const auto own =
      search.tile_of(tile, thread_x() / warp_size * each * warp_size + lane(), warp_size);
  const auto needles = own.template load<each>();
  const element before = search.sorted(greater<index_t>(first - 1, 0)),
                after = search.sorted(lesser(last, search.sorted.size() - 1));
  start_loading(0);
  bool fit = true;
  CB_UNROLL
  for (int k = 0; k < each; ++k)
    fit &= (first == 0 || search.stands_before(before, needles[k])) &&
           (last == search.sorted.size() || !search.stands_before(after, needles[k]));
  wait_for_words();
  const bool all_fit = __syncthreads_and(fit ? 1 : 0) != 0;
  set_left(!all_fit);
  if (!all_fit) return;

  auto found = detail::zero_bits<register_array<int, each>>();
  for (int skipped = 0; skipped < length; skipped += room) {
    if (skipped > 0) {
      __syncthreads();
      start_loading(skipped);
      wait_for_words();
      __syncthreads();
    }
    const int count = lesser(length - skipped, room);
    const auto passes = [&](int k, int i) { return search.stands_before(part[i], needles[k]); };
    auto in_part = detail::zero_bits<register_array<int, each>>();
    bool has_bound = count == length;
    if (!has_bound) {
      CB_UNROLL
      for (int k = 0; k < each; ++k) has_bound |= passes(k, 0) != passes(k, count - 1);
    }
    if (has_bound) {
      in_part = detail::bounds_in_shared(search, part, count, needles);
    } else {
      in_part = detail::make_array<int, each>([&](int k) { return passes(k, 0) ? count : 0; });
    }
    CB_UNROLL
    for (int k = 0; k < each; ++k) found[k] += in_part[k];
  }
  own.template store<each>([&](int k) { return first + found[k]; });
}

}  // namespace detail
}  // namespace cb
