// Thrust has no transpose, so this copies a transposed view with `thrust::for_each_n`.
#pragma once

#include <cb/algorithms/common/copy/vendor.cuh>
#include <cb/algorithms/transpose/algorithm.cuh>

namespace CB_LOCAL cb {

template <>
struct rung<algorithm::transpose, tag::thrust> {
  template <class In, class Out>
  static void run(const context& ctx, const In& in, const Out& out) {
    detail::copy_with_thrust(ctx, cb::transposed(in), out);
  }
};

}  // namespace cb
