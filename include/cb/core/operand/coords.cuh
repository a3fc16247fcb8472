// Coordinates, shapes and strides: one number for each axis.
#pragma once

#include <cb/core/runtime/arithmetic.cuh>
#include <cb/core/runtime/error.cuh>

#include <concepts>

namespace cb {

/// A number for each axis, in `values`: a shape, strides or a place. `product` multiplies them,
/// `with` changes one, and `text` reads "3x4". Kernels whose offsets are known to be small take
/// `I = int`, which halves their index arithmetic.
///
/// ```cpp
/// const cb::coords<2> shape = cb::view(a, m, k).shape();
/// assert(shape[0] == m && shape.product() == m * k);
/// ```
template <int Rank, class I = index_t>
struct coords {
  static_assert(Rank >= 1 && Rank <= max_rank, "cb: ranks go from 1 to 6");
  I values[Rank];

  CB_HOST_DEVICE constexpr I& operator[](int axis) { return values[axis]; }
  CB_HOST_DEVICE constexpr const I& operator[](int axis) const { return values[axis]; }
  friend bool operator==(const coords&, const coords&) = default;

  CB_HOST_DEVICE constexpr I product() const {
    std::make_unsigned_t<I> result = 1;  // huge extents may come before a zero
    for (const I value : values) result *= static_cast<std::make_unsigned_t<I>>(value);
    return static_cast<I>(result);
  }

  CB_HOST_DEVICE constexpr coords with(int axis, I value) const {
    coords result = *this;
    result[axis] = value;
    return result;
  }

  std::string text() const {
    std::string result = std::to_string(values[0]);
    for (int axis = 1; axis < Rank; ++axis) result.append("x").append(std::to_string(values[axis]));
    return result;
  }
};

namespace detail {

/// Lets a braced list mix `int` and `size_t` with no narrowing error.
struct any_integer {
  index_t value;
  template <std::integral I>
  constexpr any_integer(I v) : value(static_cast<index_t>(v)) {}
};

template <int Rank>
constexpr coords<Rank> to_coords(const any_integer (&list)[Rank]) {
  coords<Rank> result{};
  for (int axis = 0; axis < Rank; ++axis) result[axis] = list[axis].value;
  return result;
}

template <int Rank>
coords<Rank> checked_shape(const char* call, const coords<Rank>& shape) {
  index_t size = 1;
  for (const index_t extent : shape.values) {
    require(extent >= 0, call, "the shape ", shape, " has a negative extent");
    require(size <= max_size / greater(extent, 1), call, "the shape ", shape,
            " is past the limit of 2^56 elements");
    size *= greater(extent, 1);
  }
  return shape;
}

template <std::integral... Extents>
coords<sizeof...(Extents)> checked_extents(const char* call, Extents... extents) {
  return detail::checked_shape(call, coords<sizeof...(Extents)>{static_cast<index_t>(extents)...});
}

template <int Rank>
CB_HOST_DEVICE coords<Rank> widened(const coords<Rank, int>& values) {
  coords<Rank> result{};
  CB_UNROLL
  for (int axis = 0; axis < Rank; ++axis) result[axis] = values[axis];
  return result;
}

template <int Rank>
CB_HOST_DEVICE constexpr coords<Rank> unit_box() {
  coords<Rank> box{};
  for (index_t& side : box.values) side = 1;
  return box;
}

template <int Rank>
CB_HOST_DEVICE constexpr coords<Rank> row_major_strides(const coords<Rank>& shape) {
  coords<Rank> strides{};
  index_t stride = 1;
  for (int axis = Rank - 1; axis >= 0; --axis) {
    strides[axis] = stride;
    stride *= shape[axis];
  }
  return strides;
}

/// Worked out in the type of the coordinates.
template <int Rank, class I, class Stride>
CB_HOST_DEVICE I offset_of(const coords<Rank, I>& at, const coords<Rank, Stride>& strides) {
  I sum = 0;
  CB_UNROLL
  for (int axis = Rank - 1; axis >= 0; --axis) sum += at[axis] * static_cast<I>(strides[axis]);
  return sum;
}

/// Turns a row-major position into coordinates.
template <int Rank, class I = index_t>
class unravel {
 public:
  CB_HOST_DEVICE explicit unravel(const coords<Rank>& shape) {
    for (int axis = 1; axis < Rank; ++axis)
      extents_[axis] = divisor<I>(static_cast<I>(shape[axis]));
  }

  CB_HOST_DEVICE coords<Rank, I> operator()(I position) const {
    coords<Rank, I> at{};
    CB_UNROLL
    for (int axis = Rank - 1; axis >= 1; --axis) {
      const auto [outer, within] = extents_[axis].split(position);
      at[axis] = within;
      position = outer;
    }
    at[0] = position;
    return at;
  }

 private:
  divisor<I> extents_[Rank];
};

/// Another way to index the same values. Slicing, permuting and broadcasting are each one.
template <int Rank>
struct reindexing {
  static constexpr int nowhere = -1;

  coords<Rank> shape{};
  coords<Rank, int> walks{};  // the old axis that each new one moves along, or `nowhere`
  coords<max_rank> origin{};  // in the old coordinates
  coords<Rank> steps = unit_box<Rank>();  // how far along its old axis each new one moves at a time
};

template <int Rank>
CB_HOST_DEVICE constexpr reindexing<Rank> whole(const coords<Rank>& shape) {
  reindexing<Rank> result{.shape = shape};
  for (int axis = 0; axis < Rank; ++axis) result.walks[axis] = axis;
  return result;
}

}  // namespace detail
}  // namespace cb
