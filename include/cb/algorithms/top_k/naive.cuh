// One thread for each row. It reads the row k times, each time for the best that is worse than the
// last.
#pragma once

#include <cb/algorithms/top_k/algorithm.cuh>
#include <cb/tile/thread.cuh>

namespace CB_LOCAL cb {
namespace detail {

template <class Rows>
static __global__ void __launch_bounds__(max_block_threads) top_k_naive(Rows rows, ranking order) {
  for (const index_t r : grid_stride(rows.count())) {
    const auto row = rows[r];
    wide_entry last = 0;
    for (index_t place = 0; place < rows.k(); ++place) {
      wide_entry best = 0;
      for (index_t i = 0; i < row.size(); ++i) {
        const auto entry = order.entry_at<wide_entry>(row, i);
        if (entry > best && (place == 0 || entry < last)) best = entry;
      }
      rows.store(row, place, ranking::index_in(best));
      last = best;
    }
  }
}

}  // namespace detail

template <>
struct rung<algorithm::top_k, tag::naive> {
  template <class Rows>
  static void run(const context& ctx, const Rows& rows, detail::ranking order) {
    using namespace detail;
    const int threads = ctx.threads_or(256);
    detail::enqueue(ctx, {"top_k_naive"}, {blocks_to_fill(rows.count(), threads), threads},
                    top_k_naive, rows, order);
  }
};

}  // namespace cb
