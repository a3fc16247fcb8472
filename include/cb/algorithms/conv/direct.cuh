// A convolution by its definition, one result at a time.
#pragma once

#include <cb/algorithms/conv/algorithm.cuh>

namespace CB_LOCAL cb {
namespace detail {

template <class Job>
class direct_conv {
  static constexpr int rank = Job::rank, axes = Job::axes;
  using x_element = typename Job::x_element;

 public:
  explicit direct_conv(const Job& job)
      : shape_(job.shape),
        x_(job.x),
        w_(job.w),
        math_{job.semiring},
        to_(job.with_indices()),
        finish_(job.finish()),
        result_at_(job.to.shape()),
        tap_at_(job.shape.kernel) {}

  /// Works out and stores the result that has this row-major number.
  CB_HOST_DEVICE void operator()(index_t number) const {
    const coords<rank> at = result_at_(number);
    const index_t first_channel = at[rank - 1] / shape_.outputs * shape_.channels;
    // A float that has grown large loses the small terms added to it, so a long sum goes in runs.
    auto total = math_.zero(), run = total;
    index_t terms = 0;
    for (index_t t = 0; t < shape_.taps(); ++t) {
      const coords<axes> tap = tap_at_(t);
      coords<rank> in_x = at, in_w = at;
      bool is_inside = true;
      CB_UNROLL
      for (int axis = 0; axis < axes; ++axis) {
        const index_t place = at[1 + axis] * shape_.stride[axis] +
                              tap[axis] * shape_.dilation[axis] - shape_.padding[axis];
        is_inside = is_inside && 0 <= place && place < shape_.input[axis];
        in_x[1 + axis] = place;
        in_w[axis] = tap[axis];
      }
      for (index_t c = 0; c < shape_.channels; ++c) {
        const x_element value = is_inside ? x_element(x_[in_x.with(rank - 1, first_channel + c)])
                                          : detail::padding_for<x_element>(math_.semiring);
        run = math_.step(run, math_.prepare(value), math_.prepare(w_[in_w.with(axes, c)]));
        if (++terms % longest_serial_sum != 0) continue;
        total = math_.semiring.add(total, run);
        run = math_.zero();
      }
    }
    to_.out().store(at, to_.apply(finish_, math_.settle(math_.semiring.add(total, run)), at));
  }

 private:
  conv_shape<axes> shape_;
  decltype(Job::x) x_;
  decltype(Job::w) w_;
  typename Job::math_type math_;
  decltype(std::declval<Job>().with_indices()) to_;
  decltype(std::declval<Job>().finish()) finish_;
  unravel<rank> result_at_;
  unravel<axes> tap_at_;
};

}  // namespace detail
}  // namespace cb
