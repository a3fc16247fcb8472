// A merge sort, with a pass for each doubling of the sorted runs. Towards the end there are few
// merges, so threads must share each one. The merge path gives each the same number of results.
#pragma once

#include <cb/algorithms/common/sorting/splits.cuh>
#include <cb/algorithms/sort/entries.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// Neighbouring runs of that length pair up, and each thread makes so many results.
template <class Entry>
struct pairs_of_runs {
  const Entry* entries;
  index_t count, run, each;

  template <class F>
  CB_HOST_DEVICE void with_piece(index_t p, const F& f) const {
    const index_t own = p * each, first = own - own % (2 * run),
                  middle = lesser(first + run, count), last = lesser(middle + run, count);
    if (own >= count) return;
    f(merge_piece{middle - first, last - middle, own - first, lesser(own + each, last) - first},
      tensor_view<const Entry, 1>(entries + first, {}, {1}),
      tensor_view<const Entry, 1>(entries + middle, {}, {1}));
  }
};

template <class Entry, class Order>
static __global__ void sort_merge_path(pairs_of_runs<Entry> runs, merge_splits splits, Order order,
                                       Entry* merged) {
  for (const index_t p : grid_stride(ceil_div(runs.count, runs.each)))
    runs.with_piece(p, [&](const merge_piece& piece, const auto& a, const auto& b) {
      Entry* const to = merged + (a.data() - runs.entries);
      detail::merge_serially(
          a, b, splits.sources<true>(p, piece), order,
          [&](index_t i, const Entry& entry) { detail::construct(to + i, entry); });
    });
}

}  // namespace detail

template <>
struct rung<algorithm::sort, tag::merge_path> {
  template <class Lines, class Order>
  static void run(const context& ctx, const Lines& lines, const Order& given) {
    using namespace detail;
    constexpr int threads = 256;
    const entry_order<Order> order{given};
    detail::sort_as_entries(ctx, lines, [&]<class Entry>(Entry* from, Entry* to, index_t count) {
      const split_memory splits(ctx, ceil_div<index_t>(count, 2));
      for (index_t run = 1; run < count; run *= 2, std::swap(from, to)) {
        const pairs_of_runs<Entry> runs{from, count, run, lesser<index_t>(2 * run, 8)};
        detail::enqueue(ctx, {"sort_merge_path"},
                        {blocks_to_fill(ceil_div(count, runs.each), threads), threads},
                        sort_merge_path, runs, splits.find<true>(ctx, runs, order), order, to);
      }
      return from;
    });
  }
};

}  // namespace cb
