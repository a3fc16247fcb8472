// Reducing one part of a longer sequence, such as a pipeline's chunk or a rank's share. The result
// is a state, which can then be combined with those of the other parts.
#pragma once

#include <cb/core/functor/named_reducers.cuh>
#include <cb/core/operand/flat.cuh>
#include <cb/core/operand/state.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// The same reducer, for a part whose first element has index `first`.
template <class Reducer>
struct counting_from {
  Reducer reducer;
  index_t first;

  template <class T>
  CB_HOST_DEVICE reducer_state_t<Reducer, T> lift(const T& x, index_t index) const {
    return reducer.lift(x, first + index);
  }
  template <class State, class T>
    requires accumulates<Reducer, T>
  CB_HOST_DEVICE void accumulate(State& state, const T& x, index_t index) const {
    reducer.accumulate(state, x, first + index);
  }
  template <class State>
  CB_HOST_DEVICE State combine(const State& a, const State& b) const {
    return reducer.combine(a, b);
  }
  template <class State>
  CB_HOST_DEVICE auto finish(const State& state) const {
    return reducer.finish(state);
  }
  template <class T>
    requires reduces_nothing<Reducer, T>
  auto empty() const {  // only the host asks
    return reducer.template empty<T>();
  }
};

template <class Reducer, class State>
inline constexpr bool commutes<counting_from<Reducer>, State> = commutes<Reducer, State>;

template <class Reducer>
auto indexed_from(const Reducer& reducer, index_t first) {
  if constexpr (ignores_index<Reducer>) {
    return reducer;
  } else {
    return counting_from<Reducer>{reducer, first};
  }
}

template <class Reducer>
auto indexed_from(const exclusive_of<Reducer>& scanner, index_t first) {
  return cb::exclusive(detail::indexed_from(scanner.reducer, first));
}

/// A reducer whose result is its state. It derives from the reducer, so that kernels still
/// recognise one that they have a shortcut for.
template <class Reducer>
struct unfinished : Reducer {
  template <class State>
  CB_HOST_DEVICE static State finish(const State& state) {
    return state;
  }
  template <class T>
  void empty() const = delete;  // no elements have no state
  static constexpr bool averages = false;
};

template <class Reducer, class State>
inline constexpr bool commutes<unfinished<Reducer>, State> = commutes<Reducer, State>;

/// `argmin` and `argmax` can count from 0, and add `first` at the end, which keeps their shortcuts.
template <class Reducer>
struct position_from : Reducer {
  index_t first;

  template <class T>
  CB_HOST_DEVICE indexed<T> finish(const indexed<T>& found) const {
    return {found.value, first + found.index};
  }
};

/// Reduces a part whose first element has index `first` to its state.
template <class Reducer>
auto reducer_of_part(const Reducer& reducer, index_t first) {
  if constexpr (requires { typename Reducer::extreme_type; }) {
    return position_from<Reducer>{reducer, first};
  } else {
    const auto counting = detail::indexed_from(reducer, first);
    return unfinished<std::decay_t<decltype(counting)>>{counting};
  }
}

/// A source whose element i, when assigned a state, keeps it for a second pass. If there is to be
/// none, it stores the result instead.
template <class State, class Reducer, class Out>
struct state_sink {
  using value_type = State;
  State* states;  // null for no second pass
  Reducer reducer;
  flat<Out> out;
  index_t place = 0;

  state_sink keeping_in(State* first) const { return {first, reducer, out}; }

  CB_HOST_DEVICE state_sink operator+(index_t more) const {
    return {states, reducer, out, place + more};
  }
  CB_HOST_DEVICE state_sink operator[](index_t more) const { return *this + more; }
  // NOLINTNEXTLINE(misc-unconventional-assign-operator): a proxy is assigned through, not to
  CB_HOST_DEVICE void operator=(const State& state) const {
    if (states == nullptr) return detail::store_result(out, place, reducer, state);
    ::new (static_cast<void*>(states + place)) State(state);
  }
};

}  // namespace detail
}  // namespace cb
