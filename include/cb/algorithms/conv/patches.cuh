// A convolution is a product. The first operand has a row for each pixel of the output, which holds
// its patch: the channels under each tap of the kernel. That is the im2col matrix. It repeats each
// element once for every tap, so it is never stored.
#pragma once

#include <cb/algorithms/common/product/panels.cuh>
#include <cb/algorithms/conv/algorithm.cuh>
#include <cb/core/operand/box.cuh>

#include <vector>

namespace CB_LOCAL cb {
namespace detail {

/// From the rows and columns of that matrix to places in x, for a shape that `has_small_indices`.
template <int Axes>
class patch_geometry {
 public:
  /// A pixel's image, and where its first tap lies. That may be in the padding.
  struct origin {
    int image;
    coords<Axes, int> place;
  };

  patch_geometry(const conv_shape<Axes>& shape, const pixel_matrices& layout)
      : matrices_(static_cast<int>(layout.matrices.value())),
        rows_(static_cast<int>(layout.rows)),
        pixel_at_(shape.pixels()),
        tap_at_(shape.kernel),
        input_(narrowed(shape.input)),
        padding_(narrowed(shape.padding)),
        stride_(narrowed(shape.stride)),
        dilation_(narrowed(shape.dilation)) {}

  CB_HOST_DEVICE int group_of(int batch) const { return matrices_.divide(batch); }

  CB_HOST_DEVICE origin origin_of(int batch, int row) const {
    const auto pixel = pixel_at_(matrices_.split(batch).remainder * rows_ + row);
    origin found{pixel[0], {}};
    CB_UNROLL
    for (int axis = 0; axis < Axes; ++axis)
      found.place[axis] = pixel[1 + axis] * stride_[axis] - padding_[axis];
    return found;
  }

  /// From an origin to that tap.
  CB_HOST_DEVICE coords<Axes, int> offsets_of(int tap) const {
    coords<Axes, int> offsets = tap_at_(tap);
    CB_UNROLL
    for (int axis = 0; axis < Axes; ++axis) offsets[axis] *= dilation_[axis];
    return offsets;
  }

  CB_HOST_DEVICE bool is_inside(const coords<Axes, int>& place,
                                const coords<Axes, int>& offsets) const {
    bool inside = true;
    CB_UNROLL
    for (int axis = 0; axis < Axes; ++axis)
      inside &=
          static_cast<unsigned>(place[axis] + offsets[axis]) < static_cast<unsigned>(input_[axis]);
    return inside;
  }

  CB_HOST_DEVICE static coords<Axes + 2> in_x(const origin& from, const coords<Axes, int>& offsets,
                                              int channel) {
    coords<Axes + 2> at{from.image};
    CB_UNROLL
    for (int axis = 0; axis < Axes; ++axis) at[1 + axis] = from.place[axis] + offsets[axis];
    return at.with(Axes + 1, channel);
  }

 private:
  divisor<int> matrices_;
  int rows_;
  unravel<Axes + 1, int> pixel_at_;
  unravel<Axes, int> tap_at_;
  coords<Axes, int> input_, padding_, stride_, dilation_;
};

/// The element at (batch, row, column) of that matrix.
template <class X>
struct patch_reader {
  using T = value_t<X>;
  X x;
  T padding;
  patch_geometry<X::rank - 2> geometry;
  divisor<int> channels;  // of a group
  int taps_together;      // whose channels lie as one line of x: those along a row, or else 1

  CB_HOST_DEVICE T operator()(index_t batch, index_t row, index_t column) const {
    const auto [tap, channel] = channels.split(static_cast<int>(column));
    const auto origin = geometry.origin_of(static_cast<int>(batch), static_cast<int>(row));
    const auto offsets = geometry.offsets_of(tap);
    if (!geometry.is_inside(origin.place, offsets)) return padding;
    return x[geometry.in_x(
        origin, offsets, geometry.group_of(static_cast<int>(batch)) * channels.value() + channel)];
  }

  /// For the host, which takes whole runs of channels together.
  void read_rows(const panel_extent& part, T* to) const {
    const auto batch = static_cast<int>(part.batch);
    const int first_channel = geometry.group_of(batch) * channels.value();
    std::vector<typename decltype(geometry)::origin> origins(static_cast<std::size_t>(part.count));
    for (int row = 0; row < part.count; ++row)
      origins[row] = geometry.origin_of(batch, static_cast<int>(part.first) + row);
    for (int done = 0, count = 0; done < part.steps; done += count) {
      const auto [tap, channel] = channels.split(static_cast<int>(part.first_step) + done);
      count = lesser(part.steps - done,
                     (taps_together - tap % taps_together) * channels.value() - channel);
      const auto first_offsets = geometry.offsets_of(tap),
                 last_offsets = geometry.offsets_of(tap + channels.divide(channel + count - 1));
      for (int row = 0; row < part.count; ++row) {
        T* const run = to + row * part.steps + done;
        const auto& from = origins[row];
        if (geometry.is_inside(from.place, first_offsets) &&
            geometry.is_inside(from.place, last_offsets)) {
          read_channels(geometry.in_x(from, first_offsets, first_channel + channel), count, run);
          continue;
        }
        for (int each = tap, start = -channel; start < count; ++each, start += channels.value()) {
          const int first = greater(start, 0),
                    length = lesser(start + channels.value(), count) - first;
          const auto offsets = geometry.offsets_of(each);
          if (geometry.is_inside(from.place, offsets)) {
            read_channels(geometry.in_x(from, offsets, first_channel + first - start), length,
                          run + first);
          } else {
            std::uninitialized_fill_n(run + first, length, padding);
          }
        }
      }
    }
  }

 private:
  void read_channels(const coords<X::rank>& at, int count, T* to) const {
    if constexpr (is_view<X>) {
      if (x.has_unit_stride()) return void(std::uninitialized_copy_n(&x[at], count, to));
    }
    const auto line = x.line(at, 1);
    for (int c = 0; c < count; ++c) std::construct_at(to + c, line(c));
  }
};

}  // namespace detail
}  // namespace cb
