// A reduction along an axis with no GPU. Host threads share out rows, or runs of columns that
// they read row by row.
#pragma once

#include <cb/algorithms/common/reduction/planner.cuh>
#include <cb/cpu/reduce.cuh>

#include <array>
#include <vector>

namespace CB_LOCAL cb {
namespace detail {

inline constexpr index_t shortest_vector_row = 24;

/// Too short for vectors, these go element by element, and the processor overlaps several rows. The
/// operands are copies, which no store can change.
template <class X, class Reducer, class Out>
[[gnu::flatten]] void reduce_short_rows_on_host(const X x, const Reducer reducer, const Out out,
                                                index_t first, index_t last) {
  const unravel row_at(out.shape());
  for (index_t r = first; r < last; ++r) {
    const auto row = x.line(row_at(r), 1);
    running<state_t<Reducer, X>> total;
    total.add_element(reducer, row(0), 0);
    for (index_t i = 1; i < x.extent(X::rank - 1); ++i) total.add_element(reducer, row(i), i);
    detail::store_result(out, row_at(r), reducer, total.total());
  }
}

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
        if (length < shortest_vector_row)
          return detail::reduce_short_rows_on_host(x, reducer, out, first, last);
        for (index_t r = first; r < last; ++r)
          detail::store_result(out, row_at(r), reducer,
                               detail::reduce_stretch(row_of<X>{x, row_at(r)}, reducer, 0,
                                                      power_of_two_above(length)));
      });
}

/// Columns side by side, which are read row by row. It is a reducer of its own, over their totals.
template <class X, class Reducer>
struct column_stripe {
  using totals = std::vector<register_array<state_t<Reducer, X>, 1>>;
  static constexpr int along = X::rank - 2, across = X::rank - 1, leaf_rows = 512;

  const X& x;
  const Reducer& reducer;
  coords<X::rank> top;
  int columns;

  totals combine(totals a, const totals& b) const {
    for (int c = 0; c < columns; ++c) a[c].set(0, reducer.combine(a[c][0], b[c][0]));
    return a;
  }

  /// The subtree of `size` rows from `first`.
  totals reduce(index_t first, index_t size) const {
    return detail::climb<leaf_rows>(
        *this, [&](index_t row) { return leaf(row); }, first, size, x.extent(along));
  }

 private:
  /// Each column's greatest first, so that its exponentials need no branches, and can be
  /// vectorised.
  totals sums_of_exponentials(index_t first) const {
    using T = value_t<X>;
    const auto size = static_cast<std::size_t>(columns);
    std::vector<T> greatest(size, -INFINITY), shifts(size), sums(size);
    const auto for_each_element = [&](const auto& f) {
      detail::with_vector_unit([&, f](auto /*unit*/) {
        for (index_t i = first; i < lesser(first + leaf_rows, x.extent(along)); ++i)
          detail::for_each_lane_of_short_row(
              columns,
              [f, row = x.template line<true>(top.with(along, i), 1)](int c) { f(c, row(c)); });
      });
    };
    for_each_element([to = greatest.data()](int c, T value) {
      const T old = to[c];
      to[c] = old < value ? value : old;  // a NaN is left to spoil the sum
    });
    for (int c = 0; c < columns; ++c) shifts[c] = scaled_sum<T>{greatest[c], 0}.shift();
    for_each_element([to = sums.data(), shift = shifts.data()](int c, T value) {
      to[c] += detail::quick_exp(value - shift[c]);
    });
    totals states(size);
    for (int c = 0; c < columns; ++c)
      states[c].set(0, {detail::is_nan(sums[c]) ? sums[c] : greatest[c], sums[c]});
    return states;
  }

  [[gnu::flatten]] totals leaf(index_t first) const {
    if constexpr (std::derived_from<Reducer, log_sum_exp_reducer> &&
                  std::floating_point<value_t<X>>) {
      if (x.has_unit_stride()) return sums_of_exponentials(first);
    }
    totals sums(static_cast<std::size_t>(columns));
    auto* const sum = sums.data();
    const auto row = [&](index_t i) { return top.with(along, i); };
    detail::for_each_of_line(x, row(first), 0, columns, [&](const auto& line, int e, int c) {
      sum[c].set(0, reducer.lift(value_t<X>(line(e)), first));
    });

    // Several rows at a time spare loads and stores of the totals. If order allows they lie far
    // apart, so that each is part of a long stream, which the processor fetches ahead.
    constexpr int together = 8;
    const index_t rest = lesser<index_t>(leaf_rows, x.extent(along) - first) - 1;
    const index_t turns = x.has_unit_stride() ? rest / together : 0;
    const index_t apart = reorderable<Reducer, X> ? turns : 1,
                  step = reorderable<Reducer, X> ? 1 : together;
    for (index_t i = first + 1; i <= first + turns * step; i += step) {
      const auto lines = [&]<int... K>(std::integer_sequence<int, K...>) {
        return std::array{x.template line<true>(row(i + K * apart), 1)...};
      }(std::make_integer_sequence<int, together>{});
      detail::for_each_lane(columns, [&](int c) {
        sum[c].set(0, reducer.combine(sum[c][0],
                                      detail::reduce_items<together>(
                                          reducer, [&](int k) -> value_t<X> { return lines[k](c); },
                                          [&](int k) { return i + k * apart; })));
      });
    }
    for (index_t i = first + 1 + turns * together; i <= first + rest; ++i)
      detail::for_each_of_line(x, row(i), 0, columns, [&](const auto& line, int e, int c) {
        sum[c].set(0, detail::with_element(reducer, sum[c][0], value_t<X>(line(e)), i));
      });
    return sums;
  }
};

/// Reduces the last axis but one.
template <class X, class Reducer, class Out>
void reduce_columns_on_host(const X& x, const Reducer& reducer, const Out& out) {
  using stripe = column_stripe<X, Reducer>;
  constexpr int along = stripe::along, across = stripe::across;
  const index_t width =
      even_side(x.extent(across), items_within(16 << 10, sizeof(state_t<Reducer, X>)));
  const auto stripes = out.shape().with(across, ceil_div(x.extent(across), width));
  const unravel place(stripes);
  const auto stripe_at = [&](index_t s) {
    const auto top = place(s).with(across, place(s)[across] * width);
    return stripe{x, reducer, top, static_cast<int>(lesser(x.extent(across) - top[across], width))};
  };
  const auto store = [&](const stripe& own, const typename stripe::totals& sums) {
    for (int c = 0; c < own.columns; ++c)
      detail::store_result(out, own.top.with(across, own.top[across] + c), reducer, sums[c][0]);
  };

  const index_t size = power_of_two_above(x.extent(along)), count = stripes.product();
  const index_t slice = greater<index_t>(
                    size / power_of_two_above(ceil_div(16 * host_threads(), count)),
                    stripe::leaf_rows),
                slices = ceil_div(x.extent(along), slice);
  if (slices == 1 || x.size() < 1 << 16)
    return detail::parallel_chunks(count, ceil_div<index_t>(1 << 14, width * size),
                                   [&](index_t first, index_t last) {
                                     for (index_t s = first; s < last; ++s)
                                       store(stripe_at(s), stripe_at(s).reduce(0, size));
                                   });
  // The stripes are too few to share out evenly, so the threads share out their subtrees.
  std::vector<typename stripe::totals> parts(static_cast<std::size_t>(count * slices));
  detail::parallel_for(count * slices, [&](index_t p) {
    parts[p] = stripe_at(p / slices).reduce(p % slices * slice, slice);
  });
  detail::parallel_for(count, [&](index_t s) {
    const stripe own = stripe_at(s);
    store(own, detail::climb<1>(
                   own, [&](index_t p) { return std::move(parts[s * slices + p]); }, 0,
                   power_of_two_above(slices), slices));
  });
}

template <class X, class Reducer, class Out>
void reduce_axis_on_host(const context& ctx, const X& x, const Reducer& reducer, const Out& out) {
  const axis_plan<X, Out> plan(x, out, order_for<Reducer, X>);
  const bool has_small_stripes =
      x.extent(X::rank - 1) < shortest_vector_row && plan.merged.shape[X::rank - 2] < 32;
  if (plan.along_rows || out.size() < 4 || has_small_stripes) {
    detail::reduce_rows_on_host(ctx, plan.input(x), reducer, plan.output(out));
  } else {
    detail::reduce_columns_on_host(cb::transposed(plan.input(x)), reducer,
                                   cb::transposed(plan.output(out)));
  }
}

}  // namespace detail
}  // namespace cb
