// A reduction along an axis with no GPU. Host threads share out rows, or runs of columns that
// they read row by row.
#pragma once

#include <cb/engine/reduction/host.cuh>
#include <cb/engine/reduction/planner.cuh>

namespace CB_LOCAL cb {
namespace detail {

template <class X, class Reducer, class Out>
void reduce_rows_on_host(const context& ctx, const X& x, const Reducer& reducer, const Out& out) {
  const unravel row_at(out.shape());
  const index_t length = x.extent(X::rank - 1);
  if (out.size() < 16) {  // too few to share out, so the threads share each one
    for (index_t r = 0; r < out.size(); ++r)
      detail::store_result(out, row_at(r), reducer,
                           detail::reduce_on_host(ctx, row_of<X>{x, row_at(r)}, reducer));
    return;
  }
  detail::parallel_chunks(
      out.size(), ceil_div<index_t>(1 << 14, length), [&](index_t first, index_t last) {
        for (index_t r = first; r < last; ++r)
          detail::store_result(out, row_at(r), reducer,
                               detail::reduce_stretch(row_of<X>{x, row_at(r)}, reducer, 0,
                                                      power_of_two_above(length)));
      });
}

template <class X, class Reducer, class Out>
void reduce_columns_on_host(const X& x, const Reducer& reducer, const Out& out) {
  using state = state_t<Reducer, X>;
  constexpr int along = X::rank - 1, across = X::rank - 2;
  constexpr int width = items_within(512, sizeof(state)), leaf_rows = 64;
  const auto stripes = out.shape().with(across, ceil_div(x.extent(across), width));
  const unravel stripe_at(stripes);

  detail::parallel_for(stripes.product(), [&](index_t s) {
    const auto at = stripe_at(s);
    const index_t left = at[across] * width, length = x.extent(along);
    const int columns = static_cast<int>(lesser(x.extent(across) - left, width));
    using totals = pack<state, width>;
    const auto reduce_leaf = [&](index_t top) {
      totals sums;
      const auto element = [&](index_t i, int c) -> value_t<X> {
        return x[at.with(across, left + c).with(along, i)];
      };
      for (int c = 0; c < columns; ++c) sums.set(c, reducer.lift(element(top, c), top));
      for (index_t i = top + 1; i < lesser(top + leaf_rows, length); ++i)
        for (int c = 0; c < columns; ++c)
          sums.set(c, detail::with_element(reducer, sums[c], element(i, c), i));
      return sums;
    };
    const struct {
      const Reducer& reducer;
      int columns;
      totals combine(totals a, const totals& b) const {
        for (int c = 0; c < columns; ++c) a.set(c, reducer.combine(a[c], b[c]));
        return a;
      }
    } by_column{reducer, columns};

    const totals sums =
        detail::climb<leaf_rows>(by_column, reduce_leaf, 0, power_of_two_above(length), length);
    for (int c = 0; c < columns; ++c)
      detail::store_result(out, at.with(across, left + c), reducer, sums[c]);
  });
}

template <class X, class Reducer, class Out>
void reduce_axis_on_host(const context& ctx, const X& x, const Reducer& reducer, const Out& out) {
  const axis_plan<X, Out> plan(x, out);
  if (plan.along_rows || out.size() < 16) {
    detail::reduce_rows_on_host(ctx, plan.input(x), reducer, plan.output(out));
  } else {
    detail::reduce_columns_on_host(plan.input(x), reducer, plan.output(out));
  }
}

}  // namespace detail
}  // namespace cb
