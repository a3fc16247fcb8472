// If each channel has a kernel of its own, there is no product to be had. Each result is then a
// reduction of one window, with weights.
#pragma once

#include <cb/algorithms/common/halo/window_job.cuh>
#include <cb/algorithms/conv/algorithm.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// A semiring's `multiply`, for a weight that is prepared already.
template <class Math>
struct semiring_term {
  static constexpr bool is_product = false;  // of the elements as they are
  Math math;

  template <class T>
  CB_HOST_DEVICE typename Math::accumulator operator()(const T& x,
                                                       const typename Math::right& weight) const {
    return math.term(math.prepare(x), weight);
  }
};

template <class Math>
struct prepared_weight {
  template <class T>
  CB_HOST_DEVICE typename Math::right operator()(const T& weight) const {
    return Math::prepare(weight);
  }
};

/// Its `add`, as a reducer.
template <class Math>
struct semiring_sum {
  using sum = typename Math::accumulator;
  static constexpr bool ignores_index = true,
                        commutes = adds_in_any_order<decltype(Math::semiring), sum>;
  Math math;

  CB_HOST_DEVICE static sum lift(const sum& term, index_t /*index*/) { return term; }
  CB_HOST_DEVICE sum combine(const sum& a, const sum& b) const { return math.semiring.add(a, b); }
  CB_HOST_DEVICE sum finish(const sum& total) const { return math.settle(total); }
};

template <class Job>
auto depthwise_job(const Job& job) {
  using math = typename Job::math_type;
  constexpr int rank = Job::rank, axes = Job::axes;
  coords<rank> before{}, steps = unit_box<rank>();
  window_taps taps;
  reindexing<most_window_axes + 1> by_tap{.shape = unit_box<most_window_axes + 1>()};
  std::ranges::fill(by_tap.walks.values, by_tap.nowhere);
  for (int axis = 0; axis < axes; ++axis) {
    before[1 + axis] = job.shape.padding[axis];
    steps[1 + axis] = job.shape.output[axis] > 1 ? job.shape.stride[axis] : 1;
    by_tap.shape[axis] = taps.sizes[axis] = job.shape.kernel[axis];
    by_tap.walks[axis] = axis;
    taps.dilations[axis] = job.shape.dilation[axis];
    taps.along[axis] = 1 + axis;
  }
  by_tap.shape[most_window_axes] = job.shape.groups;
  by_tap.walks[most_window_axes] = rank - 1;
  auto weights = detail::apply_lazily(prepared_weight<math>{}, job.w.through(by_tap));
  return detail::make_window_job(
      detail::with_border(
          job.x, before,
          border::constant(detail::padding_for<typename Job::x_element>(job.semiring))),
      job.with_indices(), steps, taps,
      weighted<semiring_term<math>, decltype(weights), true>{{{job.semiring}}, weights, rank - 1},
      semiring_sum<math>{{job.semiring}}, job.finish());
}

}  // namespace detail
}  // namespace cb
