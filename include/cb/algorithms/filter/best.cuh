// `best` is `lookback`, or else host threads.
#pragma once

#include <cb/algorithms/filter/host.cuh>
#include <cb/algorithms/filter/lookback.cuh>
#include <cb/algorithms/filter/naive.cuh>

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
    detail::filter_on_host(detail::flat(x), kept);
  }
};

}  // namespace cb
