// `best` is the fastest kernel that keeps as much order as the operator needs, or else host
// threads.
#pragma once

#include <cb/algorithms/common/reduction/borders.cuh>
#include <cb/algorithms/common/reduction/serial_sums.cuh>
#include <cb/algorithms/reduce/reproducible.cuh>
#include <cb/algorithms/reduce/vectorized.cuh>
#include <cb/algorithms/reduce/warp_shuffle.cuh>
#include <cb/cpu/reduce.cuh>

namespace CB_LOCAL cb {

template <>
struct rung<algorithm::reduce, detail::best_on_gpu> {
  template <class X, class Reducer, class Out>
  static void run(const context& ctx, const X& x, const Reducer& reducer, const Out& out) {
    using namespace detail;
    if constexpr (reorderable<Reducer, X>) {
      detail::reduce_apart_from_borders<X::rank>(ctx, x, reducer, out, [&](const auto&... part) {
        detail::run_as<algorithm::reduce, tag::vectorized>(ctx, part...);
      });
    } else {
      constexpr int threads = max_block_threads;
      const auto as_tree = [&] {
        detail::run_as<algorithm::reduce, tag::reproducible>(ctx, x, reducer, out);
      };
      if (detail::had_scratch(as_tree, detail::may_sum_serially<Reducer, X>(x.size() / threads)))
        return;
      // One block alone needs none.
      detail::enqueue(ctx, {"reduce_warp_shuffle"}, {1, threads}, reduce_warp_shuffle,
                      detail::last_pass(x, reducer, out, threads));
    }
  }
};

template <>
struct rung<algorithm::reduce, detail::best_on_cpu> {
  template <class X, class Reducer, class Out>
  static void run(const context& ctx, const X& x, const Reducer& reducer, const Out& out) {
    using namespace detail;
    const flat elements(detail::planned_for<Reducer>(x));
    detail::store_result(out, coords<1>{0}, reducer,
                         detail::reduce_on_host(ctx, elements, reducer));
  }
};

}  // namespace cb
