// `best` can't know whether the needles are in order, so each tile of them tries its window first,
// and those that are left go down a tree. With no GPU, host threads search for several needles at
// once.
#pragma once

#include <cb/algorithms/search/tree.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// The windows take two launches. A small search of a row that stays in the cache is over sooner
/// without them, even if its needles are in order. The emulator takes them sooner, so that its
/// small tests reach them.
template <class Search>
bool windows_may_pay(const Search& search) {
  constexpr index_t fewest_needles = on_gpu ? 1 << 23 : 1 << 10, fewest_bytes = 1 << 22;
  return search.needles.size() >= fewest_needles ||
         search.sorted.size() * sizeof(typename Search::element) >= fewest_bytes;
}

}  // namespace detail

template <>
struct rung<algorithm::search, detail::best_on_gpu> {
  template <class Search>
  static void run(const context& ctx, const Search& search) {
    using namespace detail;
    using T = typename Search::element;
    // What is left serves as cache, which every load in flight needs a line of.
    const auto most = greater<int>(
        static_cast<int>(device_info().shared_bytes_per_block * 7 / 10 / sizeof(T)), 1);
    sample_tree<T> tree(search.sorted.size(), search.needles.size(), most);
    const index_t tiles = ceil_div<index_t>(search.needles.size(), Search::tile),
                  hinted = tree.levels > 0 && detail::windows_may_pay(search) ? tiles + 2 : 0;
    const scratch<index_t> bounds(ctx, hinted);
    const scratch<bool> is_left(ctx, hinted);
    const scratch<T> samples(ctx, tree.start(tree.levels));
    tree.samples = samples.data();
    window_hints hints{tiles, detail::longest_window(search), bounds.data(), is_left.data(),
                       nullptr};
    const auto launch = [&](const char* name, const config& shape, auto kernel, auto... arguments) {
      detail::enqueue(ctx, {.name = name, .dependent_launch = true}, shape, kernel, arguments...);
    };
    if (hinted > 0) {
      hints.are_any_left = reinterpret_cast<int*>(bounds.data() + tiles + 1);
      detail::each_index(ctx, "find_windows", tiles + 1, hint_finder<Search>{search, hints});
      const bool are_dense = detail::has_dense_needles(search);
      launch("search_windows",
             {tiles, are_dense ? dense_window_threads : sparse_window_threads,
              window_room<Search> * sizeof(T)},
             are_dense ? search_windows<dense_window_threads, Search>
                       : search_windows<sparse_window_threads, Search>,
             search, hints);
    }
    if (tree.levels > 0) {
      launch("take_samples", {blocks_to_fill(tree.lowest_count, 256), 256},
             take_samples<decltype(search.sorted), T>, search.sorted, tree,
             static_cast<const int*>(hints.are_any_left));
    }
    const std::size_t bytes =
        sizeof(T) * (tree.levels > 0 ? tree.count(tree.levels - 1) : search.sorted.size());
    const int threads =
        tree.levels > 0 || bytes > (48 << 10) ? most_tree_threads : tree_team<Search>;
    const index_t blocks = lesser(ceil_div<index_t>(tiles, threads / tree_team<Search>),
                                  detail::resident_blocks(search_tree<Search, T>, threads, bytes));
    launch("search_tree", {blocks, threads, bytes}, search_tree<Search, T>, search, tree, hints);
  }
};

template <>
struct rung<algorithm::search, detail::best_on_cpu> {
  template <class Search>
  static void run(const context& /*ctx*/, const Search& search) {
    using namespace detail;
    constexpr int together = 16;
    detail::parallel_chunks(search.needles.size(), 1 << 12, [&](index_t first, index_t last) {
      for (; first < last; first += together) {
        const auto needles = detail::make_array<typename Search::needle, together>(
            [&](int k) { return search.needles[lesser(first + k, last - 1)]; });
        auto found = detail::make_array<index_t, together>([](int /*k*/) { return 0; });
        detail::search_in_step(found, search.sorted.size(), [&](int k, index_t i) {
          return search.stands_before(search.sorted(i), needles[k]);
        });
        for (int k = 0; k < lesser<index_t>(together, last - first); ++k)
          search.store(first + k, found[k]);
      }
    });
  }
};

}  // namespace cb
