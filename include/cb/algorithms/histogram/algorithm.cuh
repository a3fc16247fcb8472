#pragma once

#include <cb/algorithms/common/copy.cuh>
#include <cb/algorithms/histogram/binning.cuh>
#include <cb/core/operand/checked.cuh>
#include <cb/core/operand/plan.cuh>
#include <cb/core/runtime/scratch.cuh>
#include <cb/strategy.cuh>
#include <cb/tile/atomic.cuh>
#include <cb/tile/thread.cuh>

namespace CB_LOCAL cb {
namespace algorithm {

/// `run(context, x, counts, bin_of)` overwrites `counts`, a view of rank 1. `bin_of(sample)` is its
/// bin, or a negative number. Neither operand is empty.
struct histogram {};

/// `run(context, values, keys, out, op)`: `values` and `keys` are (n, d), and `out` is a (k, d)
/// view of the values' type. None is empty. A rung skips the keys that are out of range.
struct scatter_reduce {};

}  // namespace algorithm

namespace detail {

template <class Count>
void clear_counts(const context& ctx, const tensor_view<Count, 1>& counts) {
  detail::copy_operand(ctx, detail::repeated(Count{0}, counts.shape()), counts);
}

/// A scatter as a list of updates to the elements of `out`, by row-major position.
template <class Values, class Keys>
struct updates {
  Values values;
  Keys keys;
  unravel<2> place;
  index_t rows;

  CB_HOST_DEVICE index_t size() const { return values.size(); }

  /// Calls `f(row, column, value)`, unless update i has a key out of range.
  template <class F>
  CB_HOST_DEVICE void apply(index_t i, F f) const {
    const coords<2> at = place(i);
    const auto row = static_cast<index_t>(keys[at]);
    const value_t<Values> value = values[at];
    if (row >= 0 && row < rows) f(row, at[1], value);
  }
};

/// Calls `f(updates, combine_into)`, with any locks that combining T needs.
template <class Values, class Keys, class T, class Op, class F>
void with_updates(const context& ctx, const Values& values, const Keys& keys,
                  const tensor_view<T, 2>& out, const Op& op, F f) {
  const scratch<unsigned> locks(ctx, device_combiner<T, Op>::lock_count);
  locks.clear(ctx);
  f(updates<Values, Keys>{values, keys, unravel(values.shape()), out.extent(0)},
    device_combiner<T, Op>{op, locks.data()});
}

}  // namespace detail
}  // namespace cb
