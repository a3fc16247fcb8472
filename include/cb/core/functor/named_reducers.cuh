// The reducers behind `cb::sum`, `cb::max`, `cb::argmax` and their kin.
#pragma once

#include <cb/core/functor/elementwise.cuh>
#include <cb/core/functor/indexed.cuh>
#include <cb/core/functor/reducer.cuh>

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

/// Whether any element is true, or else whether all are.
template <bool Any>
struct truth_reducer {
  static constexpr bool commutes = true, ignores_index = true;

  template <class T>
  CB_HOST_DEVICE bool lift(const T& x, index_t /*index*/) const {
    return detail::convert<bool>(x);
  }
  CB_HOST_DEVICE static bool combine(bool a, bool b) { return Any ? a || b : a && b; }
  CB_HOST_DEVICE static bool finish(bool state) { return state; }
  template <class T>
  CB_HOST_DEVICE bool empty() const {
    return !Any;
  }
};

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
    // Each test is made first, since a branch would cost more than the test that it skips.
    const bool b_beats = beats(b.value, a.value), a_beats = beats(a.value, b.value),
               b_is_first = b.index < a.index;
    const bool b_wins = b_beats || (b_is_first && !a_beats);
    return {b_wins ? b.value : a.value, b_wins ? b.index : a.index};
  }
  template <class T>
  CB_HOST_DEVICE indexed<T> finish(const indexed<T>& state) const {
    return state;
  }

  template <class T>
  CB_HOST_DEVICE static bool beats(const T& a, const T& b) {
    const auto &x = detail::promoted(a), &y = detail::promoted(b);
    const bool x_is_nan = detail::is_nan(x), y_is_nan = detail::is_nan(y),
               is_beyond = Greatest ? y < x : x < y;
    return !y_is_nan && (x_is_nan || is_beyond);
  }
};

}  // namespace cb::detail
