// An ordinary scatter of a reducer's states, into a table in scratch that is finished afterwards.
// Under `via::atomic`, updates to one state take turns, so if there are few keys the table has
// several copies, which are folded together at the end.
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

/// The `running` total of each element of the output, from the table.
template <class States>
struct cell_totals {
  const typename States::cell* table;

  CB_HOST_DEVICE running<typename States::state> operator()(index_t i) const {
    if constexpr (States::is_sum) {
      return running<typename States::state>(table[i]);
    } else {
      return table[i].total;
    }
  }
};

/// `values` and `keys` are (n, d), and `shape` is (k, d). Calls `use(cell_totals)`.
template <strategy_like S, class Values, class Keys, class Reducer, class Use>
void scatter_states(const S& via, const context& ctx, const Values& values, const Keys& keys,
                    const coords<2>& shape, const Reducer& reducer, const Use& use) {
  using states = table_states<Reducer, value_t<Values>>;
  constexpr bool takes_turns = std::same_as<typename S::tag, tag::atomic> && !states::is_sum;
  const states of{reducer};
  const index_t n = values.extent(0), k = shape[0];
  // Enough copies to keep the device busy and the sums short, if each gets a few updates.
  const index_t wanted =
      lesser(n / k / 16, greater((index_t{1} << 17) / shape.product(), n / longest_serial_sum));
  const index_t copies = takes_turns ? power_of_two_above(greater(wanted, 1) + 1) / 2 : 1;

  const scratch<typename states::cell> storage(ctx, copies * shape.product());
  const auto table = detail::row_major(storage.data(), shape.with(0, copies * k));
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
  use(cell_totals<states>{storage.data()});
}

}  // namespace detail
}  // namespace cb
