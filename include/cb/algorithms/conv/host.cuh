// `best` with no GPU: windows for a depthwise convolution, and otherwise the host's product.
#pragma once

#include <cb/algorithms/common/halo/windows_host.cuh>
#include <cb/algorithms/conv/as_product.cuh>
#include <cb/algorithms/conv/depthwise.cuh>
#include <cb/algorithms/conv/direct.cuh>
#include <cb/algorithms/matmul/host.cuh>

namespace CB_LOCAL cb {

template <>
struct rung<algorithm::conv, detail::best_on_cpu> {
  template <class Job>
  static void run(const context& ctx, const Job& job) {
    using namespace detail;
    if (job.shape.is_depthwise() && job.x.size() > 0 &&
        detail::reduce_windows_on_host(detail::depthwise_job(job)))
      return;
    if (!detail::may_be_product(job))
      return detail::parallel_for(job.to.size(), direct_conv<Job>(job));
    detail::with_product(ctx, job, [](const auto& p) { detail::multiply_along_output(p); });
  }
};

}  // namespace cb
