// A `radix_search` of each of some long rows, by the whole device. It reads a row once for each
// digit. `entries(r)` is a function from an index in row r to its entry.
#pragma once

#include <cb/algorithms/common/sorting/radix_search.cuh>
#include <cb/core/runtime/launch.cuh>
#include <cb/tile/striped.cuh>

namespace CB_LOCAL cb {
namespace detail {

inline constexpr int radix_threads = digit_bins;

template <class Entry>
struct row_search {
  using count = unsigned long long;  // which `atomicAdd` takes
  radix_search<Entry, count> search;
  alignas(widest_access) count bins[digit_bins] = {};
  count collected = 0;
};

/// Each row has `blocks` of the grid.
struct row_share {
  divisor<index_t> blocks;

  /// For so many rows of so many items: enough to fill the device a few times.
  static row_share of_rows(index_t rows, index_t items) {
    const index_t most = ceil_div(4 * resident_threads() / radix_threads, rows);
    return {divisor<index_t>(greater(lesser(ceil_div<index_t>(items, 16 * radix_threads), most),
                                     ceil_div<index_t>(items, INT32_MAX)))};
  }

  __device__ index_t row() const { return blocks.divide(block_x()); }
  __device__ index_t first() const {
    return blocks.split(block_x()).remainder * radix_threads + thread_x();
  }
  __device__ index_t step() const { return blocks.value() * radix_threads; }
  __device__ stepping of(index_t count) const { return {first(), count, step()}; }
};

/// For a whole warp: a search that starts from samples, which are spread evenly over the row.
template <class Count, class Row>
__device__ auto search_from_samples(const Row& row, index_t length, int bits) {
  return radix_search<decltype(row(0)), Count>::among(row((length - 1) * lane() / (warp_size - 1)),
                                                      bits);
}

template <bool Guesses, class Entry, class Entries>
static __global__ void start_searches(Entries entries, index_t length, row_search<Entry>* rows,
                                      int bits) {
  using count = typename row_search<Entry>::count;
  radix_search<Entry, count> search{.unknown = bits};
  if constexpr (Guesses)
    search = detail::search_from_samples<count>(entries(block_x()), length, bits);
  if (thread_x() == 0) rows[block_x()].search = search;
  if (thread_x() == 0) rows[block_x()].collected = 0;
  rows[block_x()].bins[thread_x()] = 0;
}

template <class Entry, class Entries>
static __global__ void count_digits(Entries entries, index_t length, index_t k,
                                    row_search<Entry>* searches, row_share share) {
  __shared__ unsigned own[digit_bins];
  row_search<Entry>& mine = searches[share.row()];
  const auto search = mine.search;
  if (search.is_done(k)) return;
  own[thread_x()] = 0;
  __syncthreads();
  search.count_all(
      [&](const auto& use) {
        detail::for_each_striped(share.first(), length, share.step(), entries(share.row()), use);
      },
      own);
  __syncthreads();
  if (own[thread_x()] > 0)
    atomicAdd(mine.bins + thread_x(), typename row_search<Entry>::count{own[thread_x()]});
}

/// A warp for each row.
template <class Entry>
static __global__ void take_digits(row_search<Entry>* searches, index_t k) {
  row_search<Entry>& mine = searches[block_x()];
  auto search = mine.search;
  if (search.is_done(k)) return;
  search.take_digit(mine.bins, k);
  if (lane() == 0) mine.search = search;
  for (int bin = lane(); bin < digit_bins; bin += warp_size) mine.bins[bin] = 0;
}

/// For entries of so many `bits`. A search stops early once exactly k reach its floor. One that
/// `Guesses` suits a k that is far from both ends.
template <bool Guesses = false, class Entry, class Entries>
void search_rows(const context& ctx, const Entries& entries, index_t rows, index_t length,
                 index_t k, int bits, row_search<Entry>* searches) {
  const row_share share = row_share::of_rows(rows, length);
  detail::enqueue(ctx, {"start_searches"}, {rows, digit_bins},
                  start_searches<Guesses, Entry, Entries>, entries, length, searches, bits);
  for (int digit = 0; digit < bits / digit_bits + (Guesses ? 1 : 0); ++digit) {
    detail::enqueue(ctx, {"count_digits"}, {rows * share.blocks.value(), radix_threads},
                    count_digits, entries, length, k, searches, share);
    detail::enqueue(ctx, {"take_digits"}, {rows, warp_size}, take_digits, searches, k);
  }
}

}  // namespace detail
}  // namespace cb
