// Which passes sort lines that are too long for a block.
#pragma once

#include <cb/algorithms/sort/digit_passes.cuh>
#include <cb/algorithms/sort/merge_passes.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// A pass by digits costs as much as two merges, so it pays only if the keys need few.
template <class Lines, class Order>
using long_line_sorter = std::conditional_t<orders_by_key<Order, typename Lines::element> &&
                                                sizeof(typename Lines::element) <= 2,
                                            digit_sorter<Lines>, merge_sorter<Lines>>;

template <class X, class Out, class Order>
void sort_long_rows(const context& ctx, const rows_to_sort<X, Out>& rows, const Order& order) {
  using sorter = long_line_sorter<rows_to_sort<X, Out>, Order>;
  const int threads = sorter::threads_for(rows.longest());
  const auto in_row = ceil_div<index_t>(rows.longest(), threads * items_to_sort<value_t<X>>);
  sorter(ctx, rows, threads, rows.count() * in_row)
      .sort(ctx, row_pieces{rows.longest(), rows.count() * in_row, divisor<index_t>(in_row)},
            order);
}

}  // namespace detail
}  // namespace cb
