// A block keeps evenly spaced samples of `sorted` in shared memory, where its needles take their
// first steps. If the needles are in order too, a tile of them lies between its first's bound and
// the next tile's, and the samples need only cover that window. Then they are mostly all of it.
#pragma once

#include <cb/algorithms/common/each_index.cuh>
#include <cb/algorithms/search/algorithm.cuh>
#include <cb/core/runtime/scratch.cuh>
#include <cb/tile/striped.cuh>

namespace CB_LOCAL cb {
namespace detail {

template <class Search>
struct search_tuning {
  static constexpr int threads = 256,
                       each = lesser(items_within(64, sizeof(typename Search::needle)), 8),
                       tile = threads * each,
                       samples = greater<int>(18432 / sizeof(typename Search::element), 1);
};

/// The bound of each tile's first needle, and of the last needle of all.
template <class Search>
struct window_finder {
  Search search;
  index_t* bounds;

  CB_HOST_DEVICE void operator()(index_t tile) const {
    bounds[tile] = search.bound_of(
        search.needles[lesser(tile * search_tuning<Search>::tile, search.needles.size() - 1)]);
  }
};

struct search_window {
  index_t first, last;
};

/// For every thread: the window between two bounds if it has those of all the block's needles, and
/// else everything.
template <class Search, class Needles>
__device__ search_window window_for(const Search& search, const Needles& needles,
                                    const index_t* bounds) {
  const search_window all{0, search.sorted.size()},
      own{lesser(bounds[0], bounds[1]), greater(bounds[0], bounds[1])};
  const typename Search::element before = search.sorted(greater<index_t>(own.first - 1, 0)),
                                 after = search.sorted(lesser(own.last, all.last - 1));
  bool fits = true;
  CB_UNROLL
  for (int k = 0; k < Needles::size; ++k)
    fits &= (own.first == 0 || search.stands_before(before, needles[k])) &&
            (own.last == all.last || !search.stands_before(after, needles[k]));
  return __syncthreads_and(fits ? 1 : 0) != 0 ? own : all;
}

/// There are no `bounds` if all of `sorted` fits in shared memory.
template <class Search>
static __global__ void __launch_bounds__(search_tuning<Search>::threads)
    search_tiles(Search search, const index_t* bounds) {
  using tuning = search_tuning<Search>;
  using element = typename Search::element;
  element* const samples = dynamic_shared<element>();
  const index_t count = search.needles.size();
  search_window sampled{-1, -1};
  wait_for_previous_kernel();
  let_next_kernel_start();
  for (index_t tile = block_x(); tile * tuning::tile < count; tile += gridDim.x) {
    const auto place = [&](int k) {
      return tile * tuning::tile + thread_x() + k * tuning::threads;
    };
    const auto needles = detail::make_array<typename Search::needle, tuning::each>(
        [&](int k) { return search.needles[lesser(place(k), count - 1)]; });
    const search_window window = bounds != nullptr
                                     ? detail::window_for(search, needles, bounds + tile)
                                     : search_window{0, search.sorted.size()};

    // Each sample is the last of so many elements.
    const index_t length = window.last - window.first,
                  spacing =
                      length <= tuning::samples ? 1 : ceil_div<index_t>(length, tuning::samples);
    const auto sample_count = static_cast<int>(spacing == 1 ? length : length / spacing);
    if (window.first != sampled.first || window.last != sampled.last) {
      detail::start_loading_striped(
          samples,
          detail::line_through(search.sorted, coords<1>{window.first + spacing - 1},
                               coords<1>{spacing}),
          sample_count);
      wait_for_words();
      __syncthreads();
      sampled = window;
    }

    auto passed = detail::zero_bits<register_array<int, tuning::each>>();
    detail::search_in_step(passed, sample_count, [&](int k, int sample) {
      return search.stands_before(samples[sample], needles[k]);
    });
    auto found = detail::make_array<index_t, tuning::each>(
        [&](int k) { return window.first + passed[k] * spacing; });
    detail::search_in_step(found, spacing - 1, [&](int k, index_t i) {
      return search.stands_before(search.sorted(lesser(i, window.last - 1)), needles[k]);
    });
    CB_UNROLL
    for (int k = 0; k < tuning::each; ++k)
      if (place(k) < count) search.store(place(k), lesser(found[k], window.last));
  }
}

}  // namespace detail

template <>
struct rung<algorithm::search, detail::best_on_gpu> {
  template <class Search>
  static void run(const context& ctx, const Search& search) {
    using namespace detail;
    using tuning = search_tuning<Search>;
    const auto tiles = ceil_div<index_t>(search.needles.size(), tuning::tile);
    const bool fits = search.sorted.size() <= tuning::samples;
    const scratch<index_t> bounds(ctx, fits ? 0 : tiles + 1);
    if (!fits)
      detail::each_index(ctx, "find_windows", tiles + 1,
                         window_finder<Search>{search, bounds.data()});
    constexpr std::size_t bytes = tuning::samples * sizeof(typename Search::element);
    detail::enqueue(
        ctx, {.name = "search_tiles", .tile = {tuning::tile}, .dependent_launch = true},
        {lesser(tiles, detail::resident_blocks(search_tiles<Search>, tuning::threads, bytes)),
         tuning::threads, bytes},
        search_tiles, search, static_cast<const index_t*>(bounds.data()));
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
