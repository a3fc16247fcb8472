// `best` is `lookback`, or else host threads, which count first and copy afterwards.
#pragma once

#include <cb/engine/scan/host.cuh>
#include <cb/filter/lookback.cuh>
#include <cb/filter/naive.cuh>

namespace CB_LOCAL cb {

template <>
struct rung<algorithm::copy_if, detail::best_on_gpu> {
  template <class X, class Kept>
  static void run(const context& ctx, const X& x, const Kept& kept) {
    // A warp's row of larger elements wouldn't fit in shared memory.
    if constexpr (sizeof(detail::value_t<X>) <= 1024) {
      if (detail::had_scratch(
              [&] { detail::run_as<algorithm::copy_if, tag::lookback>(ctx, x, kept); }))
        return;
    }
    detail::run_as<algorithm::copy_if, tag::naive>(ctx, x, kept);
  }
};

template <>
struct rung<algorithm::copy_if, detail::best_on_cpu> {
  template <class X, class Kept>
  static void run(const context& /*ctx*/, const X& x, const Kept& kept) {
    const detail::flat candidates(x);
    const detail::chunked_count chosen(x.size(),
                                       [&](index_t i) { return candidates[i].is_chosen; });
    chosen.for_each_chosen(
        [&](index_t place, index_t i) { kept.store(place, candidates[i].value); });
    kept.store_count(chosen.total());
  }
};

}  // namespace cb
