// `best` is `lookback`, or else host threads, which take the three passes of `three_passes.cuh`
// over long chunks.
#pragma once

#include <cb/engine/reduction/host.cuh>
#include <cb/scan/lookback.cuh>

#include <vector>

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
    using namespace detail;
    using total = running<state_t<Reducer, X>>;
    constexpr index_t chunk = longest_run;
    const flat elements(x);
    std::vector<total> before(static_cast<std::size_t>(ceil_div(x.size(), chunk)));
    detail::parallel_for(std::ssize(before) - 1, [&](index_t c) {
      before[c + 1].add(reducer, detail::reduce_stretch(elements, reducer, c * chunk, chunk));
    });
    total so_far;
    for (total& next : before) {
      if (next.any()) so_far.add(reducer, next.total());
      std::construct_at(&next, so_far);
    }

    detail::parallel_chunks(x.size(), chunk, [&](index_t first, index_t last) {
      // The chunk's own total is kept apart, so that a large prefix doesn't swallow its terms.
      total own;
      for (index_t i = first; i < last; ++i) {
        const total without = own;
        own.add(reducer, reducer.lift(elements[i], i));
        const total& within = Results::exclusive ? without : own;
        total all = before[first / chunk];
        if (within.any()) all.add(reducer, within.total());
        results.store(i, all);
      }
    });
  }
};

}  // namespace cb
