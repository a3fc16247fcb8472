// A stable sort brings each key's values together, in their order, and each group is then reduced
// as a segment. No atomics are left to make the bits differ, and nothing need commute.
#pragma once

#include <cb/algorithms/common/keys.cuh>
#include <cb/algorithms/search/best.cuh>
#include <cb/algorithms/segments/best.cuh>
#include <cb/algorithms/sort/best.cuh>
#include <cb/algorithms/sort/by_key.cuh>

namespace CB_LOCAL cb {
namespace detail {

template <class S>
concept keeps_order = std::same_as<typename S::tag, tag::reproducible>;

/// Values with no group, or with a bad key, come after the last row's.
struct row_or_last {
  sort_index rows;

  template <class Key>
  CB_HOST_DEVICE sort_index operator()(const Key& key) const {
    return detail::is_index_below(key, rows) ? static_cast<sort_index>(detail::as_unsigned(key))
                                             : rows;
  }
};

/// The numbers of the values by key, and where among them each row's start.
struct key_groups {
  const sort_index* order;
  const index_t* starts;
  divisor<index_t> rows;

  CB_HOST_DEVICE index_t grouped() const { return starts[rows.value()]; }

  /// Each column has a segment for each row, and follows the one before.
  CB_HOST_DEVICE index_t operator()(index_t segment) const {
    const auto [column, row] = rows.split(segment);
    return column * grouped() + starts[row];
  }
};

/// The states that those segments hold.
template <class Values, class Reducer>
struct grouped_states {
  Values values;
  Reducer reducer;
  key_groups groups;

  CB_HOST_DEVICE state_t<Reducer, Values> operator()(index_t position) const {
    const index_t grouped = groups.grouped();
    if (position >= grouped * values.extent(1))
      return detail::zero_bits<state_t<Reducer, Values>>();
    const index_t column = position < grouped ? 0 : position / grouped,
                  i = groups.order[position - column * grouped];
    return reducer.lift(value_t<Values>(values(i, column)), i);
  }
};

/// `values` is (n, d). `results.store(s, total)` takes the `running` total of each of so many rows,
/// column by column. There are rows and columns.
template <class Values, class Keys, class Reducer, class Results>
void reduce_in_key_order(const context& ctx, const Values& values, const Keys& keys, index_t rows,
                         const Reducer& reducer, const Results& results) {
  const index_t n = keys.size();
  ctx.supports(greater(n, rows) <= largest_sort_index,
               "via::reproducible takes under 2^32 keys, and as many rows");
  const scratch<sort_index> memory(ctx, 2 * n);
  const scratch<index_t> starts(ctx, rows + 1);
  const auto sorted = detail::row_major(memory.data(), keys.shape()),
             order = detail::row_major(memory.data() + n, keys.shape());
  if (n > 0)
    detail::sort_pairs(
        via::best, ctx,
        detail::apply_lazily(row_or_last{static_cast<sort_index>(rows)},
                             detail::keys_for(keys, keys.shape(), rows)),
        detail::apply_lazily(cast<sort_index>{}, detail::coordinate(keys.shape(), 0)), sorted,
        order, order_from(),
        {0, static_cast<int>(std::bit_width(static_cast<std::uint64_t>(rows)))});

  auto each_row = detail::coordinate(coords<1>{rows + 1}, 0);
  auto found = detail::row_major(starts.data(), each_row.shape());
  detail::run_as<algorithm::search, tag::best>(
      ctx,
      bound_search<false, tensor_view<const sort_index, 1>, decltype(each_row), decltype(found),
                   natural_order<false>>{sorted, flat(each_row), flat(found), {}});

  const key_groups groups{order.data(), starts.data(), divisor<index_t>(rows)};
  auto offsets = cb::generate(groups, rows * values.extent(1) + 1);
  auto checked_values = detail::checked(ctx, values);
  detail::run_as<algorithm::reduce_segments, tag::best>(
      ctx,
      cb::generate(
          grouped_states<decltype(checked_values), Reducer>{checked_values, reducer, groups},
          values.size()),
      bounded_offsets<decltype(offsets)>{offsets, values.size(), reporter(ctx)},
      resumed<Reducer>{reducer}, results);
}

/// An operator as a reducer.
template <class Op>
struct applying {
  Op op;

  template <class T>
  CB_HOST_DEVICE static T lift(const T& x, index_t /*index*/) {
    return x;
  }
  template <class T>
  CB_HOST_DEVICE T combine(const T& a, const T& b) const {
    return detail::combined(op, a, b);
  }
  template <class T>
  CB_HOST_DEVICE static T finish(const T& total) {
    return total;
  }
};

/// Each total meets what the output holds, on its right.
template <class T, class Op>
struct updating_results {
  flat<tensor_view<T, 2>> out;
  Op op;

  CB_HOST_DEVICE void store(index_t i, const running<T>& total) const {
    if (total.any()) out.store(i, detail::combined(op, out[i], total.total()));
  }
};

}  // namespace detail
}  // namespace cb
