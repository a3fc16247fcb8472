// `best` on the GPU: the fastest kernel that keeps as much order as the operator needs.
#pragma once

#include <cb/reduce/reproducible.cuh>
#include <cb/reduce/vectorized.cuh>

namespace CB_LOCAL cb {

template <>
struct rung<algorithm::reduce, detail::best_on_gpu> {
  template <class X, class Reducer, class Out>
  static void run(const context& ctx, const X& x, const Reducer& reducer, const Out& out) {
    using choice =
        std::conditional_t<detail::reorderable<Reducer, X>, tag::vectorized, tag::reproducible>;
    rung<algorithm::reduce, choice>::run(ctx, x, reducer, out);
  }
};

}  // namespace cb
