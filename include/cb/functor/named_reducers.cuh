// The reducers behind `cb::sum`, `cb::argmax`, `cb::variance` and their kin.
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
    return convert<widened_t<T>>(x);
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
    return (Greatest ? b < a : a < b) || (is_nan(a) && !is_nan(b));
  }
};

/// What statistics of T are worked out in.
template <class T>
using real_t = std::conditional_t<std::is_integral_v<T>, double, single_t<T>>;

struct mean_reducer {
  static constexpr bool commutes = true, ignores_index = true;

  template <class Real>
  struct state {
    Real sum;
    index_t count;
  };

  template <class T>
  CB_HOST_DEVICE state<real_t<T>> lift(const T& x, index_t /*index*/) const {
    return {convert<real_t<T>>(x), 1};
  }
  template <class Real>
  CB_HOST_DEVICE state<Real> combine(const state<Real>& a, const state<Real>& b) const {
    return {a.sum + b.sum, a.count + b.count};
  }
  template <class Real>
  CB_HOST_DEVICE Real finish(const state<Real>& s) const {
    return s.sum / static_cast<Real>(s.count);
  }
};

/// Chan's pairwise update. The mean is kept as an offset from one of the samples, so data far from
/// zero loses no digits to it.
template <int LostDegrees>
struct variance_reducer {
  static constexpr bool commutes = true, ignores_index = true;

  template <class Real>
  struct state {
    Real pivot, offset;
    Real squares;  // of the distances from the mean
    Real count;    // only ratios of it matter, so it may round
  };

  template <class T>
  CB_HOST_DEVICE state<real_t<T>> lift(const T& x, index_t /*index*/) const {
    return {convert<real_t<T>>(x), 0, 0, 1};
  }
  template <class Real>
  CB_HOST_DEVICE state<Real> combine(const state<Real>& a, const state<Real>& b) const {
    const Real count = a.count + b.count;
    const Real gap = (b.pivot - a.pivot) + (b.offset - a.offset);
    const Real shift = gap * (b.count / count);
    return {a.pivot, a.offset + shift, a.squares + b.squares + gap * shift * a.count, count};
  }
  template <class Real>
  CB_HOST_DEVICE Real finish(const state<Real>& s) const {
    return s.squares / (s.count - LostDegrees);
  }
};

}  // namespace cb::detail
