// `best` is `lookback`, or else host threads.
#pragma once

#include <cb/algorithms/scan/lookback.cuh>
#include <cb/cpu/scan.cuh>

namespace CB_LOCAL cb {

template <>
struct rung<algorithm::scan, detail::best_on_gpu> {
  template <class X, class Reducer, class Results>
  static void run(const context& ctx, const X& x, const Reducer& reducer, const Results& results) {
    detail::run_as<algorithm::scan, tag::lookback>(ctx, x, reducer, results);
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
