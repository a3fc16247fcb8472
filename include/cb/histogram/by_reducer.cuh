// A scatter with a reducer is an ordinary scatter of its states, into a table in scratch that is
// finished afterwards. Updates to one state take turns, so if there are few keys the table has
// several copies, which are folded together at the end.
#pragma once

#include <cb/engine/each_index.cuh>
#include <cb/engine/reduction/optional_results.cuh>
#include <cb/histogram/algorithm.cuh>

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
  static constexpr bool commutes = true;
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

/// `values` is (n, d), `keys` is (n, 1), and `out` is (k, d) and isn't empty.
template <class Values, class Keys, class Out, class Reducer>
void scatter_by_reducer(const strategy_like auto& via, const context& ctx, const Values& values,
                        const Keys& keys, const Out& out, const Reducer& reducer) {
  using T = value_t<Values>;
  using states = table_states<Reducer, T>;
  const states of{reducer};
  const index_t n = values.extent(0), k = out.extent(0);
  // Enough copies to keep the device busy and the sums short, if each gets a few updates.
  const bool wants_copies =
      !states::is_sum &&
      !std::same_as<typename std::decay_t<decltype(via)>::tag, tag::shared_atomic>;
  const index_t wanted =
      lesser(n / k / 16, greater((index_t{1} << 17) / out.size(), n / longest_safe_run));
  const index_t copies = wants_copies ? power_of_two_above(greater(wanted, 1) + 1) / 2 : 1;

  const scratch<typename states::cell> storage(ctx, copies * out.size());
  const auto table = detail::row_major(storage.data(), out.shape().with(0, copies * k));
  storage.clear(ctx);
  if (n > 0) {
    const auto i = coordinate(values.shape(), 0);
    const auto rows = detail::apply_lazily(row_in_copies{k, copies},
                                           detail::broadcast(ctx.call, keys, values.shape()), i);
    detail::run_rung<algorithm::scatter_reduce>(via, ctx, detail::apply_lazily(of, values, i), rows,
                                                table, of.combiner());
  }
  if constexpr (!states::is_sum) {
    for (index_t half = copies * k / 2; half >= k; half /= 2) {
      const auto front = cb::slice(table, 0, 0, half);
      detail::copy_operand(
          ctx, detail::apply_lazily(of, front, cb::slice(table, 0, half, 2 * half)), front);
    }
  }

  const finish_cell<states, optional_results<T, Reducer, Out>> finish{
      of, storage.data(), {reducer, out}};
  detail::each_index(ctx, "finish_table", out.size(), finish);
}

}  // namespace detail
}  // namespace cb
