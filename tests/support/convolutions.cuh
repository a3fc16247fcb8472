// A convolution's operands, and its result by plain loops.
#pragma once

#include <cb/conv.cuh>

#include "borders.cuh"

namespace testing {

template <int Axes>
struct conv_case {
  index_t images, groups, channels, outputs;  // the last two of each group
  coords<Axes> input, kernel, stride = ones(), padding{}, dilation = ones();

  static coords<Axes> ones() { return cb::detail::unit_box<Axes>(); }

  /// Its axes are at most so long.
  static conv_case random(dice& die, index_t longest, index_t groups, index_t channels,
                          index_t outputs) {
    conv_case c{die.roll(1, 3), groups, channels, outputs, {}, {}};
    for (int axis = 0; axis < Axes; ++axis) {
      c.kernel[axis] = Axes == 3 ? die.roll(1, 3) : die.pick({1, 2, 3, 3, 5});
      c.stride[axis] = die.pick({1, 1, 2, 3});
      c.padding[axis] = die.roll(0, 3);
      c.dilation[axis] = die.pick({1, 1, 1, 2});
      c.input[axis] = std::max(die.roll(1, longest), c.span(axis) - 2 * c.padding[axis]);
    }
    return c;
  }

  index_t span(int axis) const { return (kernel[axis] - 1) * dilation[axis] + 1; }

  cb::conv_options options() const {
    const auto list = [](const coords<Axes>& each) {
      return std::make_from_tuple<cb::detail::per_axis>(std::to_array(each.values));
    };
    return {list(stride), list(padding), list(dilation), groups};
  }

  coords<Axes + 2> x_shape() const {
    coords<Axes + 2> shape{images};
    std::ranges::copy(input.values, shape.values + 1);
    return shape.with(Axes + 1, groups * channels);
  }
  coords<Axes + 2> w_shape() const {
    coords<Axes + 2> shape{};
    std::ranges::copy(kernel.values, shape.values);
    return shape.with(Axes, channels).with(Axes + 1, groups * outputs);
  }
  coords<Axes + 2> out_shape() const {
    coords<Axes + 2> shape = x_shape().with(Axes + 1, groups * outputs);
    for (int axis = 0; axis < Axes; ++axis)
      shape[1 + axis] = (input[axis] + 2 * padding[axis] - span(axis)) / stride[axis] + 1;
    return shape;
  }

  /// One result, as a `Sum`. Padding adds nothing.
  template <class Sum, class T, class Semiring = cb::plus_times>
  Sum sum_at(const cb::tensor_view<T, Axes + 2>& x, const cb::tensor_view<T, Axes + 2>& w,
             const coords<Axes + 2>& at, const Semiring& semiring = {}) const {
    Sum sum = semiring.template zero<Sum>();
    for_each_point(kernel, [&](const coords<Axes>& tap) {
      coords<Axes + 2> in_x = at.with(Axes + 1, at[Axes + 1] / outputs * channels),
                       in_w = at.with(Axes, 0);
      for (int axis = 0; axis < Axes; ++axis) {
        in_x[1 + axis] = at[1 + axis] * stride[axis] + tap[axis] * dilation[axis] - padding[axis];
        in_w[axis] = tap[axis];
        if (in_x[1 + axis] < 0 || in_x[1 + axis] >= input[axis]) return;
      }
      const T *of_x = x.data() + x.offset(in_x), *of_w = w.data() + w.offset(in_w);
      for (index_t c = 0; c < channels; ++c)
        sum = semiring.add(
            sum, convert<Sum>(semiring.multiply(convert<Sum>(of_x[c * x.stride(Axes + 1)]),
                                                convert<Sum>(of_w[c * w.stride(Axes)]))));
    });
    return sum;
  }

  /// Puts the right results in the host's copy of `out`.
  template <class Sum, class T, class Out, class Semiring = cb::plus_times>
  void expect(const mirrored<T, Axes + 2>& x, const mirrored<T, Axes + 2>& w,
              mirrored<Out, Axes + 2>& out, const Semiring& semiring = {}) const {
    for_each_point(out_shape(), [&](const auto& at) {
      out.host[at] = convert<Out>(sum_at<Sum>(x.host, w.host, at, semiring));
    });
  }
};

}  // namespace testing
