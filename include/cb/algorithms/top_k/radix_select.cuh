// For any k. The whole device searches for each row's k-th entry (see `radix_search.cuh`), which
// reads the row once for each digit. The entries that reach it are then collected, and sorted.
#pragma once

#include <cb/algorithms/top_k/bitonic.cuh>
#include <cb/algorithms/top_k/radix_search.cuh>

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

  __device__ index_t row() const { return blocks.divide(block_x()); }
  __device__ stepping of(index_t count) const {
    return {blocks.split(block_x()).remainder * radix_threads + thread_x(), count,
            blocks.value() * radix_threads};
  }
};

template <class Entry>
static __global__ void start_searches(row_search<Entry>* rows) {
  if (thread_x() == 0) rows[block_x()].search = {};
  if (thread_x() == 0) rows[block_x()].collected = 0;
  rows[block_x()].bins[thread_x()] = 0;
}

template <class Entry, class Rows>
static __global__ void count_digits(Rows rows, ranking order, row_search<Entry>* searches,
                                    row_share share) {
  __shared__ unsigned own[digit_bins];
  row_search<Entry>& mine = searches[share.row()];
  const auto search = mine.search;
  if (static_cast<index_t>(search.reach_floor) == rows.k()) return;
  own[thread_x()] = 0;
  __syncthreads();
  const auto row = rows[share.row()];
  for (const index_t i : share.of(row.size())) search.count(order.entry_at<Entry>(row, i), own);
  __syncthreads();
  if (own[thread_x()] > 0)
    atomicAdd(mine.bins + thread_x(), typename row_search<Entry>::count{own[thread_x()]});
}

/// A warp for each row.
template <class Entry>
static __global__ void take_digits(row_search<Entry>* searches, index_t k) {
  row_search<Entry>& mine = searches[block_x()];
  auto search = mine.search;
  if (static_cast<index_t>(search.reach_floor) == k) return;
  search.take_digit(mine.bins, k);
  if (lane() == 0) mine.search = search;
  for (int bin = lane(); bin < digit_bins; bin += warp_size) mine.bins[bin] = 0;
}

template <class Entry, class Rows>
static __global__ void collect_winners(Rows rows, ranking order, row_search<Entry>* searches,
                                       Entry* winners, row_share share) {
  row_search<Entry>& mine = searches[share.row()];
  const Entry floor = mine.search.floor;
  const auto row = rows[share.row()];
  for (const index_t i : share.of(row.size())) {
    const auto entry = order.entry_at<Entry>(row, i);
    if (entry >= floor) winners[share.row() * rows.k() + atomicAdd(&mine.collected, 1ULL)] = entry;
  }
}

template <class Entry>
static __global__ void sort_winners(Entry* winners, index_t k, index_t pairs, bitonic_step step,
                                    row_share share) {
  for (const index_t pair : share.of(pairs)) step.order_pair(winners + share.row() * k, k, pair);
}

template <class Entry, class Rows>
static __global__ void store_winners(Rows rows, const Entry* winners, row_share share) {
  const auto row = rows[share.row()];
  for (const index_t place : share.of(rows.k()))
    rows.store(row, place, ranking::index_in(winners[share.row() * rows.k() + place]));
}

template <class Entry, class Rows>
void select_by_radix(const context& ctx, const Rows& rows, ranking order) {
  const index_t k = rows.k(), count = rows.count(), pairs = power_of_two_above(k) / 2;
  const scratch<row_search<Entry>> searches(ctx, count);
  const scratch<Entry> winners(ctx, count * k);
  const auto on_rows = [&](const char* name, index_t items, auto kernel, auto... arguments) {
    const auto blocks = ceil_div<index_t>(items, 16 * radix_threads);
    detail::enqueue(ctx, {name}, {count * blocks, radix_threads}, kernel, arguments...,
                    row_share{divisor<index_t>(blocks)});
  };

  detail::enqueue(ctx, {"start_searches"}, {count, digit_bins}, start_searches, searches.data());
  for (std::size_t digit = 0; digit < 8 * sizeof(Entry) / digit_bits; ++digit) {
    on_rows("count_digits", rows.length(), count_digits<Entry, Rows>, rows, order, searches.data());
    detail::enqueue(ctx, {"take_digits"}, {count, warp_size}, take_digits, searches.data(), k);
  }
  on_rows("collect_winners", rows.length(), collect_winners<Entry, Rows>, rows, order,
          searches.data(), winners.data());
  for (bitonic_step step; step.is_needed_for(k); step.advance())
    on_rows("sort_winners", pairs, sort_winners<Entry>, winners.data(), k, pairs, step);
  on_rows("store_winners", k, store_winners<Entry, Rows>, rows,
          static_cast<const Entry*>(winners.data()));
}

}  // namespace detail

template <>
struct rung<algorithm::top_k, tag::radix_select> {
  template <class X, class Out>
  static void run(const context& ctx, const detail::top_k_rows<X, Out>& rows,
                  detail::ranking order) {
    using namespace detail;
    if (rows.length() > UINT32_MAX) return detail::select_by_radix<wide_entry>(ctx, rows, order);
    detail::select_by_radix<entry_t<value_t<X>>>(ctx, rows, order);
  }
};

}  // namespace cb
