// `best` is `vectorized`, or else host threads.
#pragma once

#include <cb/engine/reduction/axis_host.cuh>
#include <cb/reduce_axis/vectorized.cuh>

namespace CB_LOCAL cb {

template <>
struct rung<algorithm::reduce_axis, detail::best_on_gpu> {
  template <class X, class Reducer, class Out>
  static void run(const context& ctx, const X& x, const Reducer& reducer, const Out& out) {
    detail::run_as<algorithm::reduce_axis, tag::vectorized>(ctx, x, reducer, out);
  }
};

template <>
struct rung<algorithm::reduce_axis, detail::best_on_cpu> {
  template <class X, class Reducer, class Out>
  static void run(const context& ctx, const X& x, const Reducer& reducer, const Out& out) {
    detail::reduce_axis_on_host(ctx, x, reducer, out);
  }
};

}  // namespace cb
