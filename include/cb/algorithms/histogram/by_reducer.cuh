// A scatter with a reducer is an ordinary scatter of its states, into a table in scratch that is
// finished afterwards. Under `via::atomic`, updates to one state take turns, so if there are few
// keys the table has several copies, which are folded together at the end.
#pragma once

#include <cb/algorithms/common/each_index.cuh>
#include <cb/algorithms/common/reduction/optional_results.cuh>
#include <cb/algorithms/histogram/scatter.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// Aligned as a word if it is the size of one, so that it needs no lock.
template <class State>
struct alignas(sizeof(running<State>) == 4 || sizeof(running<State>) == 8 ? sizeof(running<State>)
                                                                          : alignof(running<State>))
    table_cell {
  running<State> total;
};

/// What the table holds. All its bytes start as zeros.
template <class Reducer, class T>
struct table_states {
  static constexpr bool commutes = true, starts_from_zeros = true;
  static constexpr bool picks_one = detail::picks_one<detail::combiner<Reducer>>;
  using state = reducer_state_t<Reducer, T>;
  // A plain sum needs no flag to say that it is empty, and has the hardware's atomics.
  static constexpr bool is_sum = plain_sum<Reducer> && std::is_arithmetic_v<state>;
  using cell = std::conditional_t<is_sum, state, table_cell<state>>;
  Reducer reducer;

  CB_HOST_DEVICE cell operator()(const T& x, index_t index) const {
    if constexpr (is_sum) {
      return reducer.lift(x, index);
    } else {
      cell one;
      one.total.add(reducer, reducer.lift(x, index));
      return one;
    }
  }

  CB_HOST_DEVICE table_cell<state> operator()(table_cell<state> a,
                                              const table_cell<state>& b) const {
    a.total.add_any(reducer, b.total);
    return a;
  }

  auto combiner() const {
    if constexpr (is_sum) {
      return plus{};
    } else {
      return *this;
    }
  }
};

struct row_in_copies {
  index_t keys, copies;  // a power of two

  template <class Key>
  CB_HOST_DEVICE index_t operator()(const Key& key, index_t i) const {
    // NOLINTNEXTLINE(bugprone-signed-char-misuse): an int8_t is a number here
    const auto row = static_cast<index_t>(key);
    return row >= 0 && row < keys ? row + (i & (copies - 1)) * keys : no_bin;
  }
};

template <class States, class Results>
struct finish_cell {
  States states;
  const typename States::cell* table;
  Results results;

  CB_HOST_DEVICE void operator()(index_t i) const {
    if constexpr (States::is_sum) {
      running<typename States::state> total;
      total.add(states.reducer, table[i]);
      results.store(i, total);
    } else {
      results.store(i, table[i].total);
    }
  }
};

/// `values` and `keys` are (n, d), and `out` is (k, d) and isn't empty.
template <strategy_like S, class Values, class Keys, class Out, class Reducer>
void scatter_by_reducer(const S& via, const context& ctx, const Values& values, const Keys& keys,
                        const Out& out, const Reducer& reducer) {
  using T = value_t<Values>;
  using states = table_states<Reducer, T>;
  constexpr bool takes_turns = std::same_as<typename S::tag, tag::atomic> && !states::is_sum;
  const states of{reducer};
  const index_t n = values.extent(0), k = out.extent(0);
  // Enough copies to keep the device busy and the sums short, if each gets a few updates.
  const index_t wanted =
      lesser(n / k / 16, greater((index_t{1} << 17) / out.size(), n / longest_run));
  const index_t copies = takes_turns ? power_of_two_above(greater(wanted, 1) + 1) / 2 : 1;

  const scratch<typename states::cell> storage(ctx, copies * out.size());
  const auto table = detail::row_major(storage.data(), out.shape().with(0, copies * k));
  storage.clear(ctx);
  const auto i = coordinate(values.shape(), 0);
  const auto scatter = [&](const auto& rows) {
    if (n > 0)
      detail::scatter_rows(via, ctx, detail::apply_lazily(of, values, i), rows, table,
                           of.combiner());
  };
  if constexpr (takes_turns) {
    scatter(detail::apply_lazily(row_in_copies{k, copies}, keys, i));
    for (index_t half = copies * k / 2; half >= k; half /= 2) {
      const auto front = cb::slice(table, 0, 0, half);
      detail::copy_operand(
          ctx, detail::apply_lazily(of, front, cb::slice(table, 0, half, 2 * half)), front);
    }
  } else {
    scatter(keys);
  }
  const finish_cell<states, optional_results<T, Reducer, Out>> finish{
      of, storage.data(), {reducer, out}};
  detail::each_index(ctx, "finish_table", out.size(), finish);
}

/// Under `via::atomic`, a key's updates make one long run. A mean or a variance then takes
/// its floats as doubles.
template <class S, class Reducer, class Values>
auto widened_for_long_runs(const Values& values) {
  if constexpr (std::same_as<typename S::tag, tag::atomic> && averages<Reducer> &&
                std::same_as<single_t<value_t<Values>>, float>) {
    return detail::apply_lazily(cast<double>{}, values);
  } else {
    return values;
  }
}

}  // namespace detail
}  // namespace cb
