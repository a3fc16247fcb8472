// Rows claim their places, and then each thread stores one element at a time.
#pragma once

#include <cb/algorithms/scatter/owners.cuh>

namespace CB_LOCAL cb {

template <>
struct rung<algorithm::scatter, tag::naive> {
  template <class Values, class Indices, class Out>
  static void run(const context& ctx, const Values& values, const Indices& indices,
                  const Out& out) {
    detail::scatter_by_owners<1>(ctx, values, indices, out);
  }
};

}  // namespace cb
