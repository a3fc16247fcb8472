// A byte has only 256 values. So a block counts the values themselves, and only at the end asks
// which bin each belongs to. Each lane has its own copy of the counts, in its own bank.
#pragma once

#include <cb/algorithms/histogram/private_bins.cuh>

namespace CB_LOCAL cb {
namespace detail {

inline constexpr int byte_values = 256;

template <class Samples, class T, class Count, class BinOf>
static __global__ void __launch_bounds__(max_block_threads)
    histogram_of_bytes(Samples samples, tensor_view<Count, 1> counts, BinOf bin_of) {
  auto* const own = dynamic_shared<unsigned[warp_size]>();
  const int lane = thread_x() % warp_size;
  for (int value = thread_x() / warp_size; value < byte_values;
       value += threads_in_block() / warp_size)
    own[value][lane] = 0;
  __syncthreads();

  wait_for_previous_kernel();
  let_next_kernel_start();
  samples.for_each(
      [&](const T& sample) { atomicAdd(&own[static_cast<std::uint8_t>(sample)][lane], 1U); });
  __syncthreads();

  for (int value = thread_x(); value < byte_values; value += threads_in_block()) {
    unsigned total = 0;
    for (int copy = 0; copy < warp_size; ++copy) total += own[value][copy ^ lane];
    const index_t bin = total != 0 ? bin_of(static_cast<T>(value)) : no_bin;
    if (bin >= 0)
      detail::atomic_combine<cuda::thread_scope_device>(counts(bin), static_cast<Count>(total),
                                                        plus{});
  }
}

template <class X, class Count, class BinOf>
void count_bytes(const context& ctx, const X& x, const tensor_view<Count, 1>& counts,
                 const BinOf& bin_of) {
  detail::count_in_private_bins(
      ctx, "histogram_of_bytes", x, counts, bin_of,
      []<class Samples>(const Samples& /*samples*/) {
        return histogram_of_bytes<Samples, value_t<X>, Count, BinOf>;
      },
      byte_values * warp_size, 512);
}

}  // namespace detail
}  // namespace cb
