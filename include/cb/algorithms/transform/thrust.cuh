// `thrust::transform`, or `thrust::for_each_n` for operands that it can't take.
#pragma once

#include <cb/algorithms/common/copy/vendor.cuh>
#include <cb/algorithms/transform/algorithm.cuh>

namespace CB_LOCAL cb {

template <>
struct rung<algorithm::transform, tag::thrust> {
  template <class In, class Out>
  static void run(const context& ctx, const In& in, const Out& out) {
    detail::copy_with_thrust(ctx, in, out);
  }
};

}  // namespace cb
