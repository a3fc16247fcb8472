// `thrust::reduce` and `cub::DeviceReduce`.
#pragma once

#include <cb/algorithms/common/each_index.cuh>
#include <cb/algorithms/common/reduction/vendor.cuh>
#include <cb/algorithms/reduce/algorithm.cuh>
#include <cb/core/runtime/vendor.cuh>

#include <thrust/reduce.h>

#if CB_CUDA
#include <cub/device/device_reduce.cuh>
#endif

namespace CB_LOCAL cb {
namespace detail {

template <class Output, class Total>
struct store_total {
  Output output;
  Total total;

  CB_HOST_DEVICE void operator()(index_t /*only*/) const { *output = total; }
};

}  // namespace detail

/// Thrust returns its result to the host, so this rung waits even when bound to a stream.
template <>
struct rung<algorithm::reduce, tag::thrust> {
  template <class X, class Reducer, class Out>
  static void run(const context& ctx, const X& x, const Reducer& reducer, const Out& out) {
    using namespace detail;
    require_reorderable<Reducer, X>(ctx, tag::thrust::name);
    require_may_wait(ctx);
    detail::as_vendor_reduction(
        x, reducer, x.size(), [&]<class Total>(auto first, auto op, Total total, auto finish) {
          detail::with_thrust(ctx, [&](const auto& policy) {
            total = thrust::reduce(policy, first, first + x.size(), total, op);
          });
          auto output = detail::output_iterator<Total>(out, finish);
          detail::each_index(ctx, "store_total", 1,
                             store_total<decltype(output), Total>{output, total});
        });
  }
};

template <>
struct rung<algorithm::reduce, tag::cub> {
#if CB_CUDA
  template <class X, class Reducer, class Out>
  static void run(const context& ctx, const X& x, const Reducer& reducer, const Out& out) {
    using namespace detail;
    require_reorderable<Reducer, X>(ctx, tag::cub::name);
    detail::as_vendor_reduction(
        x, reducer, x.size(), [&]<class Total>(auto first, auto op, Total zero, auto finish) {
          detail::with_cub(ctx, [&](void* storage, std::size_t& bytes) {
            return cub::DeviceReduce::Reduce(storage, bytes, first,
                                             detail::output_iterator<Total>(out, finish), x.size(),
                                             op, zero, cudaStream_t{ctx.stream});
          });
        });
  }
#endif
};

}  // namespace cb
