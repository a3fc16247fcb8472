// Needles in any order. A plain binary search uses one element of each sector that it loads. So
// evenly spaced samples of `sorted` are first put side by side, and samples of those, as in a
// B-tree. A sector then serves several steps, and the top level lies in shared memory.
#pragma once

#include <cb/algorithms/search/windows.cuh>
#include <cb/core/runtime/scratch.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// Each sample is the last of so many of the level below: `spacing` in the lowest, and else a
/// sector's.
template <class T>
struct sample_tree {
  static constexpr int fan_out = greater(items_within(sector_bytes, sizeof(T)), 2);
  T* samples = nullptr;
  int levels = 0;
  index_t spacing = 1, lowest_count = 0;

  /// For a row of that length, with a top level of up to `most` samples. The lowest has no more
  /// than there are needles, or it would cost more to make than it saves.
  sample_tree(index_t length, index_t needles, int most) {
    if (length <= most) return;
    spacing = greater<index_t>(power_of_two_above(length / needles), fan_out);
    lowest_count = length / spacing;
    for (levels = 1; count(levels - 1) > most;) ++levels;
  }

  CB_HOST_DEVICE index_t count(int level) const { return lowest_count >> level * log2_of(fan_out); }
  CB_HOST_DEVICE index_t room(int level) const { return round_up<index_t>(count(level), fan_out); }
  CB_HOST_DEVICE index_t start(int level) const {
    index_t first = 0;
    for (int lower = 0; lower < level; ++lower) first += room(lower);
    return first;
  }
};

template <class Sorted, class T>
static __global__ void take_samples(Sorted sorted, sample_tree<T> tree, const int* are_needed) {
  wait_for_previous_kernel();
  let_next_kernel_start();
  if (are_needed != nullptr && *are_needed == 0) return;
  for (const index_t lowest : grid_stride(tree.lowest_count)) {
    const T sample = sorted((lowest + 1) * tree.spacing - 1);
    T* level_start = tree.samples;
    for (index_t level = 0, number = lowest + 1; level < tree.levels; number /= tree.fan_out) {
      detail::construct(level_start + number - 1, sample);
      if (number % tree.fan_out != 0) break;
      level_start += tree.room(static_cast<int>(level++));
    }
  }
}

/// From needles' bounds in one level, those in the next `below`, of which it has every
/// `spacing`-th. A node of one aligned sector is loaded whole. Were it searched, the cache would
/// have lost it by the second step.
template <class Search, class Level, class Needles, int N>
__device__ __forceinline__ void descend(const Search& search, const Level& below, index_t spacing,
                                        const Needles& needles, register_array<index_t, N>& found) {
  using T = typename Search::element;
  constexpr int fan_out = sample_tree<T>::fan_out;
  const index_t count = below.size();
  bool are_inside = true;
  CB_UNROLL
  for (int k = 0; k < N; ++k) are_inside &= (found[k] *= spacing) + fan_out <= count;
  if constexpr (is_view<Level> && makes_words<T, fan_out> && sizeof(T) >= 4) {
    if (are_inside && spacing == fan_out && below.stride(0) == 1 &&
        reinterpret_cast<std::uintptr_t>(below.data()) % widest_access == 0) {
      CB_UNROLL
      for (int k = 0; k < N; ++k) {
        const auto node = detail::load_array<fan_out>(below.data() + found[k]);
        int passed = 0;
        CB_UNROLL
        for (int e = 0; e + 1 < fan_out; ++e)
          passed += search.stands_before(node[e], needles[k]) ? 1 : 0;
        found[k] += passed;
      }
      return;
    }
  }
  detail::search_in_step(found, spacing - 1, [&](int k, index_t i) {
    return search.stands_before(below(lesser(i, count - 1)), needles[k]);
  });
  CB_UNROLL
  for (int k = 0; k < N; ++k) found[k] = lesser(found[k], count);
}

inline constexpr int most_tree_threads = 1024;

/// So many threads take a tile. A block may have several such teams, which share its top level.
template <class Search>
inline constexpr int tree_team = lesser(Search::tile, 512);

/// The `hints` are null if no windows were tried. The tree has no levels if all of `sorted` fits in
/// shared memory.
template <class Search, class T>
static __global__ void __launch_bounds__(most_tree_threads)
    search_tree(Search search, sample_tree<T> tree, window_hints hints) {
  constexpr int team = tree_team<Search>, each = Search::tile / team;
  auto* const top = dynamic_shared<T>();
  const bool has_hints = hints.are_any_left != nullptr;
  const index_t length = search.sorted.size(), top_start = tree.start(tree.levels - 1);
  const auto top_count = static_cast<int>(tree.levels == 0 ? length : tree.count(tree.levels - 1));
  wait_for_previous_kernel();
  let_next_kernel_start();
  if (tree.levels == 0) {
    detail::start_loading_striped(top, search.sorted, top_count);
  } else if (!has_hints || *hints.are_any_left != 0) {
    detail::start_loading_striped(top, tensor_view<const T, 1>(tree.samples + top_start, {}, {1}),
                                  top_count);
  } else {
    return;
  }
  wait_for_words();
  __syncthreads();

  for (index_t tile = thread_in_grid() / team; tile < hints.tiles;
       tile += threads_in_grid() / team) {
    if (has_hints && !hints.is_left[tile]) continue;
    const auto own = search.tile_of(tile, thread_x() % team, team);
    const auto needles = own.template load<each>();
    const auto in_top = detail::bounds_in_shared(search, top, top_count, needles);

    auto found = detail::make_array<index_t, each>([&](int k) { return in_top[k]; });
    const T* samples = tree.samples + top_start;
    for (int level = tree.levels - 2; level >= 0; --level) {
      samples -= tree.room(level);
      detail::descend(search, tensor_view<const T, 1>(samples, {tree.count(level)}, {1}),
                      tree.fan_out, needles, found);
    }
    if (tree.levels > 0) detail::descend(search, search.sorted, tree.spacing, needles, found);
    own.template store<each>([&](int k) { return found[k]; });
  }
}

}  // namespace detail
}  // namespace cb
