// What only the device can see is wrong with a histogram: a count that overflows.
#pragma once

#include <cb/algorithms/common/each_index.cuh>
#include <cb/algorithms/histogram/algorithm.cuh>
#include <cb/core/operand/index_limit.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// Adds two counts, and reports a sum that doesn't fit their type.
struct add_counts {
  reporter report;

  template <class Count>
  CB_HOST_DEVICE Count operator()(Count a, Count b) const {
    constexpr index_t limit = largest_count<Count>;
    const index_t sum = static_cast<index_t>(a) + static_cast<index_t>(b);
    report(detail::bad_value_if(sum > limit, defect::count, sum, limit));
    return static_cast<Count>(sum);
  }
};

template <class Count>
struct add_to_counts {
  tensor_view<Count, 1> counts;
  const Count* more;
  add_counts add;
  CB_HOST_DEVICE void operator()(index_t bin) const { counts(bin) = add(counts(bin), more[bin]); }
};

/// Calls `count(x, counts)`. If x has so many samples that a count could overflow, it goes in
/// pieces that can't, and their counts are added up with care.
template <class X, class Count, class F>
void count_without_overflow(const context& ctx, const X& x, const tensor_view<Count, 1>& counts,
                            F count) {
  if (x.size() <= largest_count<Count>) return count(x, counts);
  const scratch<Count> of_piece(ctx, counts.size());
  bool is_first = true;
  detail::for_each_small_piece(
      [&](const X& piece) {
        if (std::exchange(is_first, false)) return count(piece, counts);
        count(piece, detail::row_major(of_piece.data(), counts.shape()));
        detail::each_index(ctx, "add_counts", counts.size(),
                           add_to_counts<Count>{counts, of_piece.data(), {reporter(ctx)}});
      },
      x);
}

}  // namespace detail
}  // namespace cb
