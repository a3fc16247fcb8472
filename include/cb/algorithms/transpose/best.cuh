// `best` copies a transposed view, and leaves it to the copy engine to see that this calls for
// tiles.
#pragma once

#include <cb/algorithms/common/copy.cuh>
#include <cb/algorithms/transpose/algorithm.cuh>

namespace CB_LOCAL cb {

template <>
struct rung<algorithm::transpose, detail::best_on_gpu> {
  template <class In, class Out>
  static void run(const context& ctx, const In& in, const Out& out) {
    detail::copy_on_gpu(ctx, cb::transposed(in), out);
  }
};

template <>
struct rung<algorithm::transpose, detail::best_on_cpu> {
  template <class In, class Out>
  static void run(const context& /*ctx*/, const In& in, const Out& out) {
    detail::copy_on_host(cb::transposed(in), out);
  }
};

}  // namespace cb
