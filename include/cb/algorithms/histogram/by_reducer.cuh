// A scatter with a reducer. Atomics are many times quicker than grouping the values by key, but
// take only a word at a time. So if a state is made of parts that they take, `best` scatters each
// part by itself: a mean as a sum and a count, and `together` as its members.
#pragma once

#include <cb/algorithms/histogram/state_table.cuh>
#include <cb/core/functor/statistics.cuh>

namespace CB_LOCAL cb {
namespace detail {

template <class Reducer, class T>
concept mean_of_reals =
    std::derived_from<Reducer, mean_reducer> && std::floating_point<mean_reducer::sum_t<T>>;

/// Whether atomics take each part of the state.
template <class Reducer, class T>
inline constexpr bool has_atomic_parts =
    mean_of_reals<Reducer, T> || table_states<Reducer, T>::is_sum ||
    scales_atomically<table_states<Reducer, T>, typename table_states<Reducer, T>::cell>;
template <class Reducer, class T>
inline constexpr bool has_atomic_parts<last_reducer<Reducer>, T> = has_atomic_parts<Reducer, T>;
template <class First, class Rest, class T>
inline constexpr bool has_atomic_parts<joint_reducer<First, Rest>, T> =
    has_atomic_parts<First, T> && has_atomic_parts<Rest, T>;

struct bin_of_key {
  index_t bins;

  template <class Key>
  CB_HOST_DEVICE index_t operator()(const Key& key) const {
    // NOLINTNEXTLINE(bugprone-signed-char-misuse): an int8_t is a number here
    return detail::is_index_below(key, bins) ? static_cast<index_t>(key) : no_bin;
  }
};

template <class State, class Sums>
struct mean_totals {
  Sums sums;
  const index_t* counts;  // for each row
  divisor<index_t> columns;

  CB_HOST_DEVICE running<State> operator()(index_t i) const {
    const index_t count = counts[columns.divide(i)];
    return count > 0 ? running<State>({sums(i).total(), count}) : running<State>();
  }
};

template <class State, class First, class Rest>
struct joint_totals {
  First first;
  Rest rest;

  CB_HOST_DEVICE running<State> operator()(index_t i) const {
    const auto a = first(i);
    const auto b = rest(i);
    return a.any() && b.any() ? running<State>({a.total(), b.total()}) : running<State>();
  }
};

/// As `scatter_states`, for a reducer that `has_atomic_parts`.
template <strategy_like S, class Values, class Keys, class Reducer, class Use>
void scatter_parts(const S& via, const context& ctx, const Values& values, const Keys& keys,
                   const coords<2>& shape, const Reducer& reducer, const Use& use) {
  using T = value_t<Values>;
  using state = reducer_state_t<Reducer, T>;
  if constexpr (is_instance<Reducer, last_reducer>) {
    detail::scatter_parts(via, ctx, values, keys, shape, reducer.reducer, use);
  } else if constexpr (is_instance<Reducer, joint_reducer>) {
    detail::scatter_parts(
        via, ctx, values, keys, shape, reducer.first, [&]<class First>(const First& first) {
          detail::scatter_parts(via, ctx, values, keys, shape, reducer.rest,
                                [&]<class Rest>(const Rest& rest) {
                                  use(joint_totals<state, First, Rest>{first, rest});
                                });
        });
  } else if constexpr (mean_of_reals<Reducer, T>) {
    const scratch<index_t> counts(ctx, shape[0]);
    if (keys.size() == 0) {
      counts.clear(ctx);
    } else {
      detail::run_rung<algorithm::histogram>(via, ctx, detail::checked(ctx, cb::select(keys, 1, 0)),
                                             detail::row_major(counts.data(), coords<1>{shape[0]}),
                                             bin_of_key{shape[0]});
    }
    detail::scatter_states(
        via, ctx, detail::apply_lazily(cast<mean_reducer::sum_t<T>>{}, values), keys, shape,
        sum_reducer{}, [&]<class Sums>(const Sums& sums) {
          use(mean_totals<state, Sums>{sums, counts.data(), divisor<index_t>(shape[1])});
        });
  } else {
    detail::scatter_states(via, ctx, values, keys, shape, reducer, use);
  }
}

template <class Totals, class Results>
struct finish_cell {
  Totals totals;
  Results results;

  CB_HOST_DEVICE void operator()(index_t i) const { results.store(i, totals(i)); }
};

/// `values` and `keys` are (n, d), and `out` is (k, d) and isn't empty.
template <strategy_like S, class Values, class Keys, class Out, class Reducer>
void scatter_by_reducer(const S& via, const context& ctx, const Values& values, const Keys& keys,
                        const Out& out, const Reducer& reducer) {
  using T = value_t<Values>;
  using results = optional_results<T, Reducer, Out>;
  const auto finish = [&]<class Totals>(const Totals& totals) {
    detail::each_index(ctx, "finish_table", out.size(),
                       finish_cell<Totals, results>{totals, {reducer, out}});
  };
  if constexpr (!updates_atomically<S> && has_atomic_parts<Reducer, T>) {
    detail::scatter_parts(via, ctx, values, keys, out.shape(), reducer, finish);
  } else {
    detail::scatter_states(via, ctx, values, keys, out.shape(), reducer, finish);
  }
}

/// Under `via::atomic`, a key's updates make one long serial sum. A mean or a variance then takes
/// its floats as doubles.
template <class S, class Reducer, class Values>
auto widened_for_serial_sums(const Values& values) {
  if constexpr (std::same_as<typename S::tag, tag::atomic> && averages<Reducer> &&
                std::same_as<single_t<value_t<Values>>, float>) {
    return detail::apply_lazily(cast<double>{}, values);
  } else {
    return values;
  }
}

}  // namespace detail
}  // namespace cb
