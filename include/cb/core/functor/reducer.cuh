// What a reducer is, and the ways to make one: from an operator, or from other reducers.
#pragma once

#include <cb/core/functor/items.cuh>
#include <cb/core/functor/number.cuh>
#include <cb/core/functor/result.cuh>

#include <cuda/std/tuple>

namespace cb {

/// A reducer of T lifts each element to a state, combines neighbouring states (associatively, the
/// left one first), and finishes the last state into the result. It needs no identity.
///
/// It may add `template <class T> empty() const`, the result of no elements;
/// `static constexpr bool commutes = true`; and `accumulate(state&, x, index)`, a quicker way to
/// combine a state with the next element's.
///
/// ```cpp
/// static_assert(cb::reducer_like<decltype(cb::sum), float>);
/// static_assert(!cb::reducer_like<cb::plus, float>);  // but `cb::fold(0.0F, cb::plus{})` is
/// ```
template <class R, class T>
concept reducer_like = requires(const R& r, const T& x, index_t index) {
  {
    r.combine(r.lift(x, index), r.lift(x, index))
  } -> std::convertible_to<decltype(r.lift(x, index))>;
  r.finish(r.lift(x, index));
};

/// What the reducer R lifts an element of type T to.
///
/// ```cpp
/// static_assert(std::same_as<cb::reducer_state_t<decltype(cb::sum), int>, std::int64_t>);
/// ```
template <class R, class T>
using reducer_state_t = detail::lifted_t<R, T>;

/// What the reducer R makes of elements of type T.
///
/// ```cpp
/// static_assert(std::same_as<cb::reducer_result_t<decltype(cb::mean), int>, double>);
/// ```
template <class R, class T>
using reducer_result_t = std::decay_t<decltype(cuda::std::declval<const R&>().finish(
    cuda::std::declval<reducer_state_t<R, T>>()))>;

namespace detail {

template <class R, class T>
concept reduces_nothing = requires(const R& r) { r.template empty<T>(); };

/// cb's own reducers say so when `lift` has no use for the index: any layout may then be walked
/// in memory's order.
template <class R>
concept ignores_index = requires { requires R::ignores_index; };

/// A reducer's `combine` as a binary operator.
template <class Reducer>
struct combiner {
  Reducer reducer;

  template <class State>
  CB_HOST_DEVICE State operator()(const State& a, const State& b) const {
    return reducer.combine(a, b);
  }
};

template <class Reducer>
CB_HOST_DEVICE combiner<Reducer> combiner_of(const Reducer& reducer) {
  return {reducer};
}

template <class Reducer, class T>
inline constexpr bool commutes<combiner<Reducer>, T> = commutes<Reducer, T>;

/// Carries a reduction on from partial states.
template <class Reducer>
struct resumed {
  Reducer reducer;

  template <class State>
  CB_HOST_DEVICE State lift(const State& state, index_t /*index*/) const {
    return state;
  }
  template <class State>
  CB_HOST_DEVICE State combine(const State& a, const State& b) const {
    return reducer.combine(a, b);
  }
  template <class State>
  CB_HOST_DEVICE auto finish(const State& state) const {
    return reducer.finish(state);
  }
};

template <class Reducer>
CB_HOST_DEVICE resumed<Reducer> resume(const Reducer& reducer) {
  return {reducer};
}

template <class Reducer>
CB_HOST_DEVICE resumed<Reducer> resume(const resumed<Reducer>& reducer) {
  return reducer;
}

template <class Reducer, class State>
inline constexpr bool commutes<resumed<Reducer>, State> = commutes<Reducer, State>;

template <class Init, class Op>
struct fold_reducer {
  static constexpr bool ignores_index = true;
  template <class T>
  using result = result_t<Op, Init, widened_beside_t<Init, T>>;

  /// Integers that need a `wide_integer` to meet `init` stay in 64 bits until they do.
  template <class T>
  using accumulator = std::conditional_t<std::integral<T> && std::same_as<result<T>, wide_integer>,
                                         widened_t<T>, result<T>>;

  template <class State>
  using finished = std::conditional_t<std::same_as<result_t<Op, Init, State>, wide_integer>,
                                      wide_integer, State>;

  Init init;
  known_result_t<Op> op;

  template <class T>
  CB_HOST_DEVICE accumulator<T> lift(const T& x, index_t /*index*/) const {
    return detail::convert<accumulator<T>>(x);
  }
  template <class State>
  CB_HOST_DEVICE State combine(const State& a, const State& b) const {
    return detail::convert<State>(detail::call_functor(op, a, b));
  }
  template <class State>
  CB_HOST_DEVICE finished<State> finish(const State& state) const {
    return detail::convert<finished<State>>(detail::call_functor(op, init, state));
  }
  template <class T>
  CB_HOST_DEVICE result<T> empty() const {
    return detail::convert<result<T>>(init);
  }
};

template <class Init, class Op, class State>
inline constexpr bool commutes<fold_reducer<Init, Op>, State> = commutes<Op, State>;

/// A list that, unlike a tuple, is always trivially copyable.
template <class First, class Rest>
struct both {
  First first;
  Rest rest;
};

/// Ends the list of `together`. Its state is the reducer's own, since an empty rest would take
/// room.
template <class Reducer>
struct last_reducer {
  static constexpr bool ignores_index = detail::ignores_index<Reducer>;
  template <class T>
  static constexpr bool lifts_items = has_shortcut<Reducer, T>;
  Reducer reducer;

  template <class T>
  CB_HOST_DEVICE reducer_state_t<Reducer, T> lift(const T& x, index_t index) const {
    return reducer.lift(x, index);
  }
  template <int N, class Get, class Index>
  CB_HOST_DEVICE auto lift_items(const Get& element, const Index& index) const {
    return detail::reduce_items<N>(reducer, element, index);
  }
  template <class State>
  CB_HOST_DEVICE State combine(const State& a, const State& b) const {
    return reducer.combine(a, b);
  }
  template <class State>
  CB_HOST_DEVICE auto finish(const State& state) const {
    return cuda::std::make_tuple(reducer.finish(state));
  }
  template <class T>
    requires reduces_nothing<Reducer, T>
  auto empty() const {  // only the host asks
    return cuda::std::make_tuple(reducer.template empty<T>());
  }
};

template <class Reducer, class State>
inline constexpr bool commutes<last_reducer<Reducer>, State> = commutes<Reducer, State>;

template <class First, class Rest>
struct joint_reducer {
  static constexpr bool ignores_index = detail::ignores_index<First> && detail::ignores_index<Rest>;
  template <class T>
  static constexpr bool lifts_items = has_shortcut<First, T> || has_shortcut<Rest, T>;
  First first;
  Rest rest;

  template <class T>
  CB_HOST_DEVICE both<reducer_state_t<First, T>, reducer_state_t<Rest, T>> lift(
      const T& x, index_t index) const {
    return {first.lift(x, index), rest.lift(x, index)};
  }
  template <int N, class Get, class Index>
  CB_HOST_DEVICE auto lift_items(const Get& element, const Index& index) const {
    return decltype(lift(element(0), 0)){detail::reduce_items<N>(first, element, index),
                                         detail::reduce_items<N>(rest, element, index)};
  }
  template <class State>
  CB_HOST_DEVICE State combine(const State& a, const State& b) const {
    return {first.combine(a.first, b.first), rest.combine(a.rest, b.rest)};
  }
  template <class State>
  CB_HOST_DEVICE auto finish(const State& state) const {
    return prepend(first.finish(state.first), rest.finish(state.rest));
  }
  template <class T>
    requires reduces_nothing<First, T> && reduces_nothing<Rest, T>
  auto empty() const {  // only the host asks
    return prepend(first.template empty<T>(), rest.template empty<T>());
  }

 private:
  template <class Head, class... Tail>
  CB_HOST_DEVICE static cuda::std::tuple<Head, Tail...> prepend(
      const Head& head, const cuda::std::tuple<Tail...>& tail) {
    return cuda::std::apply(
        [&](const Tail&... t) { return cuda::std::tuple<Head, Tail...>(head, t...); }, tail);
  }
};

template <class First, class Rest, class A, class B>
inline constexpr bool commutes<joint_reducer<First, Rest>, both<A, B>> =
    commutes<First, A> && commutes<Rest, B>;

template <class Reducer>
struct exclusive_of {
  Reducer reducer;
};

}  // namespace detail

/// Makes a scan leave each element out of its own result. The first result is the reducer's
/// `empty`. It must have one.
///
/// ```cpp
/// cb::scan(y, z, cb::exclusive(cb::sum));
/// assert(z[0] == 0 && z[2] == 6);
/// ```
template <class Reducer>
constexpr detail::exclusive_of<Reducer> exclusive(Reducer reducer) {
  return {reducer};
}

/// The reducer `op(init, op(x0, op(x1, ...)))`, grouped in any way: `op` must be associative.
/// `init` is used once, and is the result of no elements.
///
/// ```cpp
/// assert(cb::reduce(y, cb::fold(1.0F, cb::plus{})) == 1 + 3 * n);
/// ```
template <class Init, class Op>
constexpr detail::fold_reducer<Init, Op> fold(Init init, Op op) {
  return {init, op};
}

/// Several reducers in one pass over the data. The result is a `cuda::std::tuple` of theirs.
///
/// ```cpp
/// const auto both = cb::reduce(y, cb::together(cb::sum, cb::max));
/// assert(cuda::std::get<0>(both) == 3 * n && cuda::std::get<1>(both) == 3);
/// ```
template <class First, class... Rest>
constexpr auto together(First first, Rest... rest) {
  if constexpr (sizeof...(Rest) == 0) {
    return detail::last_reducer<First>{first};
  } else {
    return detail::joint_reducer<First, decltype(cb::together(rest...))>{first,
                                                                         cb::together(rest...)};
  }
}

}  // namespace cb
