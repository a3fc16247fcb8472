// `cub::DeviceHistogram`. It counts bin numbers that cb works out, since its own rounding would put
// some samples in other bins than the other strategies do.
#pragma once

#include <cb/algorithms/histogram/algorithm.cuh>
#include <cb/core/runtime/vendor.cuh>

#if CB_CUDA
#include <cub/device/device_histogram.cuh>
#endif

namespace CB_LOCAL cb {

template <>
struct rung<algorithm::histogram, tag::cub> {
#if CB_CUDA
  /// CUB takes a copy of the bins for each block, so its scratch grows a thousand times as fast as
  /// they do.
  static constexpr index_t most_bins = 1 << 16;

  template <class X, class Count, class BinOf>
  static void run(const context& ctx, const X& x, const tensor_view<Count, 1>& counts,
                  const BinOf& bin_of) {
    using namespace detail;
    using counter_type = std::conditional_t<sizeof(Count) == 4, unsigned, unsigned long long>;
    ctx.supports(counts.size() <= most_bins && detail::is_row_major(counts),
                 "via::cub takes at most ", most_bins, " contiguous bins, not ", counts.size(),
                 " with stride ", counts.stride(0));
    const int bins = static_cast<int>(counts.size());
    const auto numbers = detail::apply_lazily(storing<int, BinOf>{bin_of}, x).begin();
    detail::with_cub(ctx, [&](void* storage, std::size_t& bytes) {
      return cub::DeviceHistogram::HistogramEven(
          storage, bytes, numbers, reinterpret_cast<counter_type*>(counts.data()), bins + 1, 0,
          bins, x.size(), cudaStream_t{ctx.stream});
    });
  }
#endif
};

}  // namespace cb
