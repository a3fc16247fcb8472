// A convolution's options, and the sizes that follow from them.
#pragma once

#include <cb/core/operand/coords.cuh>

namespace cb {
namespace detail {

/// One number for all spatial axes, or a list with one for each.
class per_axis {
 public:
  template <std::integral... Numbers>
    requires(sizeof...(Numbers) >= 1 && sizeof...(Numbers) <= 3)
  constexpr per_axis(Numbers... numbers)
      : values_{static_cast<index_t>(numbers)...}, count_(sizeof...(Numbers)) {}

  template <int Axes>
  coords<Axes> checked(const char* name, index_t least) const {
    require(count_ == 1 || count_ == Axes, "conv", "the ", name, " has ", count_,
            " numbers, but x has ", Axes, " spatial axes");
    coords<Axes> each{};
    for (int axis = 0; axis < Axes; ++axis) {
      each[axis] = values_[count_ == 1 ? 0 : axis];
      require(least <= each[axis] && each[axis] <= INT32_MAX, "conv", "the ", name,
              " must be from ", least, " to below 2^31, but it is ", each[axis]);
    }
    return each;
  }

 private:
  index_t values_[3];
  int count_;
};

}  // namespace detail

/// How `conv` slides its kernel. Each option but `groups` is one number, or a list with one for
/// each spatial axis, as in `{.stride = {2, 1}, .padding = 1}`.
struct conv_options {
  detail::per_axis stride = 1;    ///< from one window to the next
  detail::per_axis padding = 0;   ///< before the first element, and as much after the last
  detail::per_axis dilation = 1;  ///< from one tap of the kernel to the next
  index_t groups = 1;  ///< into which channels and outputs divide; each reads only its own
};

namespace detail {

/// With so many spatial `Axes`. A pixel is a place in an image of the output, and a tap one in the
/// kernel.
template <int Axes>
struct conv_shape {
  index_t images, groups;
  index_t channels, outputs;  // of each group
  coords<Axes> input, kernel, output, stride, padding, dilation;

  conv_shape(const coords<Axes + 2>& x, const coords<Axes + 2>& w, const conv_options& options)
      : images(x[0]),
        groups(options.groups),
        channels(w[Axes]),
        outputs(w[Axes + 1] / greater<index_t>(groups, 1)),
        stride(options.stride.checked<Axes>("stride", 1)),
        padding(options.padding.checked<Axes>("padding", 0)),
        dilation(options.dilation.checked<Axes>("dilation", 1)) {
    const char* const call = "conv";
    require(groups >= 1 && x[Axes + 1] % groups == 0 && w[Axes + 1] % groups == 0, call,
            x[Axes + 1], " channels and ", w[Axes + 1], " outputs don't divide into ", groups,
            " groups");
    require(x[Axes + 1] / groups == channels, call, "x is ", x, ", so each group has ",
            x[Axes + 1] / groups, " channels, but w is ", w, ", which has ", channels);
    for (int axis = 0; axis < Axes; ++axis) {
      input[axis] = x[1 + axis];
      kernel[axis] = w[axis];
      const index_t padded = input[axis] + 2 * padding[axis];
      require(kernel[axis] >= 1, call, "w is ", w, ", so its kernel has no taps");
      require(padded >= 1 && kernel[axis] - 1 <= (padded - 1) / dilation[axis], call,
              "a kernel of ", kernel[axis], " taps, ", dilation[axis],
              " apart, doesn't fit in axis ", 1 + axis, " of ", x, ", padded by ", padding[axis]);
      output[axis] = (padded - 1 - (kernel[axis] - 1) * dilation[axis]) / stride[axis] + 1;
    }
  }

  /// That of an operand with those spatial axes.
  coords<Axes + 2> of_images(const coords<Axes>& spatial, index_t each_group) const {
    coords<Axes + 2> shape{images};
    std::ranges::copy(spatial.values, shape.values + 1);
    return shape.with(Axes + 1, groups * each_group);
  }

  coords<Axes + 1> pixels() const {
    coords<Axes + 1> shape{images};
    std::ranges::copy(output.values, shape.values + 1);
    return shape;
  }

  CB_HOST_DEVICE index_t taps() const { return kernel.product(); }
  bool is_depthwise() const { return channels == 1 && outputs == 1; }

  /// Whether every count of pixels or terms, and every place along an axis, fits an `int` with room
  /// to spare.
  bool has_small_indices() const {
    constexpr index_t limit = index_t{1} << 29;
    bool fit = pixels().product() * groups <= limit && taps() * channels <= limit &&
               groups * greater(channels, outputs) <= limit;
    for (int axis = 0; axis < Axes; ++axis) fit = fit && input[axis] + 2 * padding[axis] <= limit;
    return fit;
  }
};

}  // namespace detail
}  // namespace cb
