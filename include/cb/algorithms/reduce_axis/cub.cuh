// `cub::DeviceSegmentedReduce`, in its form for segments of one size where this CUB has it.
#pragma once

#include <cb/algorithms/common/reduction/vendor.cuh>
#include <cb/algorithms/reduce_axis/algorithm.cuh>
#include <cb/core/runtime/vendor.cuh>

#if CB_CUDA
#include <cub/device/device_segmented_reduce.cuh>
#endif

namespace CB_LOCAL cb {

template <>
struct rung<algorithm::reduce_axis, tag::cub> {
#if CB_CUDA
  template <class X, class Reducer, class Out>
  static void run(const context& ctx, const X& x, const Reducer& reducer, const Out& out) {
    using namespace detail;
    require_reorderable<Reducer, X>(ctx, tag::cub::name);
    const index_t length = x.extent(X::rank - 1);
    ctx.supports(greater(length, out.size()) <= INT32_MAX,
                 "via::cub takes under 2^31 rows of under 2^31, not ", out.size(), " of ", length);
    detail::as_vendor_reduction(
        x, reducer, length, [&]<class Total>(auto first, auto op, Total zero, auto finish) {
          const auto results = detail::output_iterator<Total>(out, finish);
          detail::with_cub(ctx, [&](void* storage, std::size_t& bytes) {
#if CUB_VERSION >= 300100
            return cub::DeviceSegmentedReduce::Reduce(storage, bytes, first, results, out.size(),
                                                      static_cast<int>(length), op, zero,
                                                      cudaStream_t{ctx.stream});
#else
        const auto starts = leaf<counter, 1>({}, {out.size() + 1}, {length}).begin();
        return cub::DeviceSegmentedReduce::Reduce(storage, bytes, first, results, static_cast<int>(out.size()), starts, starts + 1, op, zero, cudaStream_t{ctx.stream});
#endif
          });
        });
  }
#endif
};

}  // namespace cb
