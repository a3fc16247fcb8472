// A block's bitonic sort of a short list, greatest first.
#pragma once

#include <cb/tile/warp.cuh>

namespace cb::detail {

/// For entries in shared memory, with `N` for each thread of room there. `room` is a power of two,
/// from `count` up to that. A thread holds N neighbours in registers, so most pairs meet within a
/// thread or a warp. In this form, every other run is sorted backwards.
template <int N, class Entry>
__device__ void sort_in_block(Entry* entries, int count, int room) {
  const int me = thread_x(), threads = threads_in_block();
  const int sharers = greater(room / N, 1);  // the other threads sort zeros
  auto mine = detail::make_array<Entry, N>([&](int e) {
    return me < sharers && me + e * sharers < count ? entries[me + e * sharers] : 0;
  });

  // The steps from `stride` down, within this thread.
  const auto merge_own = [&](int stride, const auto& is_backwards) {
    CB_UNROLL
    for (; stride > 0; stride /= 2) {
      CB_UNROLL
      for (int e = 0; e < N; ++e) {
        if ((e & stride) != 0) continue;
        const Entry a = mine[e], b = mine[e + stride];
        const bool swaps = (a < b) != is_backwards(e);
        mine[e] = swaps ? b : a;
        mine[e + stride] = swaps ? a : b;
      }
    }
  };
  CB_UNROLL
  for (int run = 2; run <= N; run *= 2)
    merge_own(run / 2, [&](int e) { return ((me * N + e) & run) != 0; });

  // From here on, runs and strides count threads.
  for (int run = 2; run <= sharers; run *= 2) {
    const bool is_backwards = (me & run) != 0;
    for (int stride = run / 2; stride > 0; stride /= 2) {
      const bool keeps_lesser = ((me & stride) != 0) != is_backwards;
      const auto meet = [&](const auto& partner) {
        CB_UNROLL
        for (int e = 0; e < N; ++e) {
          const Entry other = partner(e);
          mine[e] = (mine[e] < other) != keeps_lesser ? other : mine[e];
        }
      };
      if (stride < warp_size) {
        meet([&](int e) { return detail::shuffle_from(mine[e], me ^ stride); });
        continue;
      }
      __syncthreads();
      CB_UNROLL
      for (int e = 0; e < N; ++e) entries[me + e * threads] = mine[e];
      __syncthreads();
      meet([&](int e) { return entries[(me ^ stride) + e * threads]; });
    }
    merge_own(N / 2, [&](int /*e*/) { return is_backwards; });
  }
  __syncthreads();
  detail::store_array(entries + me * N, mine);
  __syncthreads();
}

}  // namespace cb::detail
