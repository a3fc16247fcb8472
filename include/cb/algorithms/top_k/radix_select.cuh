// For any k. The whole device searches for each row's k-th entry (see `row_search.cuh`), which
// reads the row once for each digit. The entries that reach it are then collected, and sorted.
#pragma once

#include <cb/algorithms/common/sorting/bitonic_step.cuh>
#include <cb/algorithms/common/sorting/row_search.cuh>
#include <cb/algorithms/top_k/algorithm.cuh>

namespace CB_LOCAL cb {
namespace detail {

template <class Entry, class Rows>
struct row_entries {
  Rows rows;
  ranking order;

  __device__ auto operator()(index_t r) const {
    return [this, row = rows[r]](index_t i) { return order.entry_at<Entry>(row, i); };
  }
};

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
  for (const index_t pair : share.of(pairs))
    step.order_pair(winners + share.row() * k, k, pair, compares<relation::greater>{});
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
    const row_share share = row_share::of_rows(count, items);
    detail::enqueue(ctx, {name}, {count * share.blocks.value(), radix_threads}, kernel,
                    arguments..., share);
  };

  detail::search_rows(ctx, row_entries<Entry, Rows>{rows, order}, count, rows.length(), k,
                      8 * sizeof(Entry), searches.data());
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
