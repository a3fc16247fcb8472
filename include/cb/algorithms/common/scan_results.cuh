// What every kind of scan stores, inclusive or exclusive.
#pragma once

#include <cb/core/operand/state.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// A sum of integers is stored modulo the output's size. For 32 bits or fewer, 32-bit sums then
/// give the same results as 64-bit ones, in half the registers.
struct short_sum : operator_reducer<plus> {
  template <class T>
  CB_HOST_DEVICE static std::uint32_t lift(const T& x, index_t /*index*/) {
    return static_cast<std::uint32_t>(x);
  }
  template <class T>
  static std::uint32_t empty() {
    return 0;
  }
};

template <class T, class Stored, class Reducer>
auto cheapest_equivalent(const Reducer& reducer) {
  if constexpr (plain_sum<Reducer> && std::integral<T> && std::integral<Stored> &&
                sizeof(Stored) <= 4 && !std::same_as<Stored, bool>) {
    return short_sum{};
  } else {
    return reducer;
  }
}

/// The results take the elements' places in shared memory, if they can.
template <class T, class Stored>
inline constexpr bool scans_in_place = sizeof(T) == sizeof(Stored);

template <class Reducer, class Out, bool Exclusive>
struct scan_results {
  using stored = value_t<Out>;
  static constexpr bool exclusive = Exclusive;

  Reducer reducer;
  flat<Out> out;
  register_array<stored, 1> of_nothing{};  // which only an exclusive scan has

  template <class State>
  CB_HOST_DEVICE stored operator()(const running<State>& total) const {
    if (Exclusive && !total.any()) return of_nothing[0];
    return detail::convert<stored>(reducer.finish(total.total()));
  }

  /// Adds the next element to a total, and returns that element's result.
  template <class State, class T>
  CB_HOST_DEVICE stored advance(running<State>& total, const T& x, index_t index) const {
    const running<State> without = total;
    total.add_element(reducer, x, index);
    return (*this)(Exclusive ? without : total);
  }

  template <class State>
  CB_HOST_DEVICE void store(index_t i, const running<State>& total) const {
    out.store(i, (*this)(total));
  }

  [[nodiscard]] scan_results stored_in(const Out& other) const {
    return {reducer, flat<Out>(other), of_nothing};
  }
};

/// Calls `f(reducer, results)`, for a scan of T's with a reducer or its `exclusive`.
template <class T, class Given, class Out, class F>
void with_scan_results(const Given& given, const Out& out, F f) {
  const auto reducer = detail::cheapest_equivalent<T, value_t<Out>>(given);
  f(reducer, scan_results<std::decay_t<decltype(reducer)>, Out, false>{reducer, flat(out)});
}

template <class T, class Given, class Out, class F>
void with_scan_results(const exclusive_of<Given>& given, const Out& out, F f) {
  static_assert(
      reduces_nothing<Given, T>,
      "cb::exclusive: this reducer has no result for no elements: try cb::fold(init, op)");
  const auto reducer = detail::cheapest_equivalent<T, value_t<Out>>(given.reducer);
  scan_results<std::decay_t<decltype(reducer)>, Out, true> results{reducer, flat(out)};
  results.of_nothing.set(0, detail::convert<value_t<Out>>(reducer.template empty<T>()));
  f(reducer, results);
}

template <class R, class T>
concept scanner_of = reducer_like<R, T> || requires(const R& r) {
  requires std::same_as<R, exclusive_of<decltype(r.reducer)>> &&
               reducer_like<decltype(r.reducer), T>;
};

}  // namespace detail
}  // namespace cb
