// A thread for each row. For each element it counts those below it, which takes n^2 steps. For the
// few elements of a median filter, nothing is quicker.
#pragma once

#include <cb/algorithms/quantile/algorithm.cuh>
#include <cb/tile/thread.cuh>

namespace CB_LOCAL cb {
namespace detail {

template <class Rows>
static __global__ void __launch_bounds__(max_block_threads) quantile_naive(Rows rows) {
  using key = typename Rows::key;
  const auto length = static_cast<int>(rows.length()), rank = static_cast<int>(rows.rank);
  for (const index_t r : grid_stride(rows.count())) {
    const auto row = rows(r);
    key low = 0, high = 0, greatest = 0;
    for (int i = 0; i < length; ++i) {
      const key own = row(i);
      int below = 0;
      for (int j = 0; j < length; ++j) below += row(j) < own ? 1 : 0;
      if (below <= rank) low = greater(low, own);
      if (below <= rank + 1) high = greater(high, own);
      greatest = greater(greatest, own);
    }
    rows.store(r, low, high, greatest);
  }
}

}  // namespace detail

template <>
struct rung<algorithm::quantile, tag::naive> {
  template <class Rows>
  static void run(const context& ctx, const Rows& rows) {
    using namespace detail;
    constexpr index_t longest = 4096;
    ctx.supports(rows.length() <= longest, "via::naive takes lines of up to ", longest,
                 " elements, not ", rows.length());
    const int threads = ctx.threads_or(256);
    detail::enqueue(ctx, {"quantile_naive"}, {blocks_to_fill(rows.count(), threads), threads},
                    quantile_naive, rows);
  }
};

}  // namespace cb
