// The reducers behind `cb::sum`, `cb::max`, `cb::argmax` and their kin.
#pragma once

#include <cb/functor/elementwise.cuh>
#include <cb/functor/indexed.cuh>
#include <cb/functor/reducer.cuh>

namespace cb::detail {

/// Combines the elements themselves with `Op`.
template <class Op>
struct operator_reducer {
  static constexpr bool commutes = true, ignores_index = true;
  using operator_type = Op;

  template <class T>
  CB_HOST_DEVICE T lift(const T& x, index_t /*index*/) const {
    return x;
  }
  template <class State>
  CB_HOST_DEVICE State combine(const State& a, const State& b) const {
    return Op{}(a, b);
  }
  template <class State>
  CB_HOST_DEVICE State finish(const State& state) const {
    return state;
  }
};

struct sum_reducer : operator_reducer<plus> {
  template <class T>
  CB_HOST_DEVICE widened_t<T> lift(const T& x, index_t /*index*/) const {
    return detail::convert<widened_t<T>>(x);
  }
  template <class T>
  CB_HOST_DEVICE widened_t<T> empty() const {
    return widened_t<T>{};
  }
};

template <class R>
concept plain_sum = std::derived_from<R, sum_reducer>;

/// The first NaN, or else the first of the extreme values.
template <bool Greatest>
struct position_reducer {
  static constexpr bool commutes = true;  // ties go by index, not by side
  using extreme_type = extreme<Greatest>;

  template <class T>
  CB_HOST_DEVICE indexed<T> lift(const T& x, index_t index) const {
    return {x, index};
  }
  template <class T>
  CB_HOST_DEVICE indexed<T> combine(const indexed<T>& a, const indexed<T>& b) const {
    const bool b_wins = beats(b.value, a.value) || (b.index < a.index && !beats(a.value, b.value));
    return {b_wins ? b.value : a.value, b_wins ? b.index : a.index};
  }
  template <class T>
  CB_HOST_DEVICE indexed<T> finish(const indexed<T>& state) const {
    return state;
  }

  template <class T>
  CB_HOST_DEVICE static bool beats(const T& a, const T& b) {
    return !detail::is_nan(b) && (detail::is_nan(a) || (Greatest ? b < a : a < b));
  }
};

}  // namespace cb::detail
