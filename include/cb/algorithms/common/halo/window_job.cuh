// A reduction of each window of an operand, whose size is known only at run time. That is pooling,
// or with weights a filter or a depthwise convolution. The places in a window are its taps.
#pragma once

#include <cb/algorithms/common/halo/plan.cuh>
#include <cb/core/functor/statistics.cuh>
#include <cb/core/operand/state.cuh>

namespace cb::detail {

inline constexpr int most_window_axes = 3;

/// Taps are numbered row-major. A window with fewer axes has a size of 1 for the others.
struct window_taps {
  static constexpr int rank = most_window_axes;
  coords<rank> sizes = unit_box<rank>(), dilations = unit_box<rank>();
  coords<rank, int> along{};  // which of the operand's axes

  /// From one tap to the next, in a tile whose strides along the operand's axes are those.
  template <int Rank, class I>
  coords<rank, I> strides_in(const coords<Rank, I>& of_tile) const {
    coords<rank, I> strides{};
    for (int axis = 0; axis < rank; ++axis)
      if (sizes[axis] > 1) strides[axis] = static_cast<I>(of_tile[along[axis]] * dilations[axis]);
    return strides;
  }
};

/// Each element of a window is reduced as it is.
struct unweighted {
  using weight = ignored;
  template <class T>
  using term_type = T;
  static constexpr bool has_channels = false;
  static constexpr int channel_axis = no_axis;

  static unweighted reordered(const coords<most_window_axes, int>& /*order*/) { return {}; }
};

/// Or else `term(element, weight)` is. The `weights` have the taps' axes, and then one of channels,
/// which is `channel_axis` of the operand if it `HasChannels`.
template <class Term, class Weights, bool HasChannels>
struct weighted {
  static constexpr bool has_channels = HasChannels;
  using weight = value_t<Weights>;
  template <class T>
  using term_type = result_t<Term, T, weight>;

  Term term;
  Weights weights;
  int channel_axis = no_axis;

  weighted reordered(const coords<most_window_axes, int>& order) const {
    return {term, detail::reorder(weights, {order[0], order[1], order[2], most_window_axes}),
            channel_axis};
  }
};

/// `finish` takes the reducer's result, and the values of the other operands of `plan.to`.
template <class X, class Results, class Weighting, class Reducer, class Finish>
struct window_job {
  using element = value_t<X>;
  using term = typename Weighting::template term_type<element>;
  static constexpr bool is_weighted = !std::same_as<Weighting, unweighted>;

  halo_plan<X, Results> plan;
  window_taps taps;
  Weighting weighting;
  Reducer reducer;
  Finish finish;
};

/// Windows start `steps` apart.
template <class X, class Results, class Weighting, class Reducer, class Finish>
window_job<X, Results, Weighting, Reducer, Finish> make_window_job(
    const bordered<X>& from, const Results& to, const coords<X::rank>& steps,
    const window_taps& taps, const Weighting& weighting, const Reducer& reducer,
    const Finish& finish) {
  coords<X::rank> spans = unit_box<X::rank>();
  for (int axis = 0; axis < most_window_axes; ++axis)
    spans[taps.along[axis]] += (taps.sizes[axis] - 1) * taps.dilations[axis];
  return {halo_plan<X, Results>{from, to, {steps, spans}}.planned(weighting.channel_axis), taps,
          weighting, reducer, finish};
}

}  // namespace cb::detail
