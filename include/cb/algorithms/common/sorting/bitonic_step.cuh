// Batcher's bitonic sort. Which entries meet doesn't depend on their values, so all the pairs of a
// step can be taken at once.
#pragma once

#include <cb/core/operand/register_array.cuh>

namespace cb::detail {

/// For entries in memory. In this form every pair is put in the same order, so the count needn't be
/// a power of two.
struct bitonic_step {
  index_t run = 2;     // the length of the sorted runs being made
  index_t stride = 1;  // halves from step to step

  CB_HOST_DEVICE bool is_needed_for(index_t count) const { return run / 2 < count; }

  CB_HOST_DEVICE void advance() {
    stride = stride > 1 ? stride / 2 : run;
    if (stride == run) run *= 2;
  }

  /// A run's first step meets its two sorted halves back to front.
  template <class Entry, class Order>
  CB_HOST_DEVICE void order_pair(Entry* entries, index_t count, index_t pair,
                                 const Order& order) const {
    const index_t first = 2 * pair - (pair & (stride - 1));
    const index_t second = first ^ (2 * stride == run ? run - 1 : stride);
    if (second >= count) return;
    const Entry a = entries[first], b = entries[second];
    if (order(b, a)) {
      detail::construct(entries + first, b);
      detail::construct(entries + second, a);
    }
  }
};

}  // namespace cb::detail
