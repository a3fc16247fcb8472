// `best` is the copy engine, which picks a kernel by the operands' layouts.
#pragma once

#include <cb/algorithms/common/copy.cuh>
#include <cb/algorithms/transform/algorithm.cuh>

namespace CB_LOCAL cb {

template <>
struct rung<algorithm::transform, detail::best_on_gpu> {
  template <class In, class Out>
  static void run(const context& ctx, const In& in, const Out& out) {
    detail::copy_on_gpu(ctx, in, out);
  }
};

template <>
struct rung<algorithm::transform, detail::best_on_cpu> {
  template <class In, class Out>
  static void run(const context& /*ctx*/, const In& in, const Out& out) {
    detail::copy_on_host(in, out);
  }
};

}  // namespace cb
