// `best` is `lookback`, or else host threads.
#pragma once

#include <cb/algorithms/common/scan_crossed.cuh>
#include <cb/algorithms/scan/lookback.cuh>
#include <cb/algorithms/scan/warp_shuffle.cuh>
#include <cb/cpu/scan.cuh>

namespace CB_LOCAL cb {

template <>
struct rung<algorithm::scan, detail::best_on_gpu> {
  template <class X, class Reducer, class Results>
  static void run(const context& ctx, const X& x, const Reducer& reducer, const Results& results) {
    // Larger elements would overflow a tile in shared memory.
    if constexpr (sizeof(detail::value_t<X>) + sizeof(typename Results::stored) <= 1024) {
      const auto& out = results.out.node();
      const X elements = out.has_unit_stride() ? detail::uncrossed(ctx, x, out) : x;
      const auto plan = detail::plan_row_major(elements, out);
      detail::run_as<algorithm::scan, tag::lookback>(ctx, elements.through(plan), reducer,
                                                     results.stored_in(out.through(plan)));
    } else {
      detail::run_as<algorithm::scan, tag::warp_shuffle>(ctx, x, reducer, results);
    }
  }
};

template <>
struct rung<algorithm::scan, detail::best_on_cpu> {
  template <class X, class Reducer, class Results>
  static void run(const context& /*ctx*/, const X& x, const Reducer& reducer,
                  const Results& results) {
    detail::scan_on_host<Results::exclusive>(
        detail::flat(x), reducer,
        [results](index_t i, const auto& total) { results.store(i, total); },
        [out = results.out, ahead = detail::prefetcher(results.out.node())](index_t i) {
          ahead.reached(out.node(), out.place(i));
        });
  }
};

}  // namespace cb
