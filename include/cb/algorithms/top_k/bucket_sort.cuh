// A sort whose cost for each entry doesn't grow with their number. A histogram of the entries lets
// each guess its place, as one does in a dictionary. Those that guess alike share a bucket, and
// each counts the greater ones there.
#pragma once

#include <cb/core/functor/elementwise.cuh>
#include <cb/tile/warp_scan.cuh>

namespace cb::detail {

/// Counters in shared memory, `each` for every thread of the block.
class bucket_counts {
 public:
  static constexpr int each = 8;

  __device__ static int size() { return each * threads_in_block(); }

  __device__ explicit bucket_counts(int* memory) : counts_(memory) {
    detail::store_array(own(), detail::make_array<int, each>([](int /*e*/) { return 0; }));
  }

  /// Returns how many came before.
  __device__ int add_to(int bucket) const { return atomicAdd(counts_ + bucket, 1); }

  /// For the whole block. Turns counts into starts, and returns the largest of this thread's.
  __device__ int scan() const {
    __syncthreads();
    auto mine = detail::load_array<each>(own());
    int sum = 0, largest = 0;
    CB_UNROLL
    for (int e = 0; e < each; ++e) {
      sum += mine[e];
      largest = greater(largest, mine[e]);
    }
    int end = cb::block_scan(sum, plus{});
    if (thread_x() == threads_in_block() - 1) counts_[size()] = end;
    CB_UNROLL
    for (int e = each - 1; e >= 0; --e) mine[e] = end -= mine[e];
    detail::store_array(own(), mine);
    __syncthreads();
    return largest;
  }

  __device__ int start(int bucket) const { return counts_[bucket]; }

  /// The next memory that is free, and aligned for vectors.
  __device__ int* end() const { return counts_ + size() + 4; }

 private:
  __device__ int* own() const { return counts_ + thread_x() * each; }

  int* counts_;
};

template <class Entry>
struct entry_range {
  Entry least, greatest;
};

/// Sorts distinct entries in shared memory, greatest first. There are up to `bucket_counts::each`
/// for a thread, and `spare` has room for two `bucket_counts`. If they lie in such tight clusters
/// that a bucket overflows, it changes nothing, and returns false.
template <class Entry>
__device__ bool sort_by_buckets(Entry* entries, int count, int* spare) {
  constexpr int each = bucket_counts::each, fullest = 48;
  const auto for_each_own = [&](const auto& f) {
    CB_UNROLL
    for (int e = 0; e < each; ++e)
      if (thread_x() + e * threads_in_block() < count) f(e);
  };
  const bucket_counts bins(spare), buckets(bins.end());
  const auto mine = detail::make_array<Entry, each>(
      [&](int e) { return entries[lesser(thread_x() + e * threads_in_block(), count - 1)]; });

  const auto join = [](const entry_range<Entry>& a, const entry_range<Entry>& b) {
    return entry_range<Entry>{lesser(a.least, b.least), greater(a.greatest, b.greatest)};
  };
  entry_range<Entry> all{mine[0], mine[0]};
  for_each_own([&](int e) { all = join(all, {mine[e], mine[e]}); });
  all = cb::block_reduce(all, join);

  // Rounding never swaps two entries, so a float will do. Halving keeps 128 bits within its range.
  const auto depth = [&](Entry entry) { return static_cast<float>((all.greatest - entry) >> 1); };
  const float scale = static_cast<float>(bucket_counts::size() - 1) / (depth(all.least) + 1);
  float along_bins[each] = {};
  for_each_own([&](int e) {
    along_bins[e] = depth(mine[e]) * scale;
    bins.add_to(static_cast<int>(along_bins[e]));
  });
  bins.scan();

  int bucket[each] = {}, place[each] = {};
  for_each_own([&](int e) {
    const int bin = static_cast<int>(along_bins[e]), first = bins.start(bin),
              size = bins.start(bin + 1) - first;
    const float guess = (along_bins[e] - static_cast<float>(bin)) * static_cast<float>(size);
    bucket[e] = first + lesser(static_cast<int>(guess), size - 1);
    place[e] = buckets.add_to(bucket[e]);
  });
  if (__syncthreads_or(buckets.scan() > fullest ? 1 : 0) != 0) return false;

  for_each_own([&](int e) { entries[buckets.start(bucket[e]) + place[e]] = mine[e]; });
  __syncthreads();
  for_each_own([&](int e) {
    const int first = buckets.start(bucket[e]), last = buckets.start(bucket[e] + 1);
    place[e] = first;
    CB_UNROLL_BY(1)
    for (int other = first; other < last; ++other) place[e] += entries[other] > mine[e] ? 1 : 0;
  });
  __syncthreads();
  for_each_own([&](int e) { entries[place[e]] = mine[e]; });
  __syncthreads();
  return true;
}

}  // namespace cb::detail
