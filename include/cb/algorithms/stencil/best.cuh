// `best` marches where it can: through a row-major array, or a column-major one.
#pragma once

#include <cb/algorithms/stencil/boxes.cuh>
#include <cb/algorithms/stencil/naive.cuh>
#include <cb/algorithms/stencil/planes.cuh>

namespace CB_LOCAL cb {

template <>
struct rung<algorithm::stencil, detail::best_on_gpu> {
  template <class X, class Results, class Functor>
  static void run(const context& ctx, const detail::stencil_job<X, Results, Functor>& job) {
    using namespace detail;
    using Job = stencil_job<X, Results, Functor>;
    if constexpr (Functor::radius::rank > 1 && sizeof(value_t<X>) <= widest_access) {
      if (detail::march_through_planes<march_tuning<Job, X::rank - 1>>(ctx, job) ||
          detail::march_through_planes<march_tuning<Job, 0>>(ctx, job))
        return;
    }
    if (!detail::stencil_in_boxes(ctx, job))
      detail::run_as<algorithm::stencil, tag::naive>(ctx, job);
  }
};

}  // namespace cb
