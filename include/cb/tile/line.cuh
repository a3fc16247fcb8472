// A line is a row or a column of an operand, or a stretch of one: what a tile is loaded from, and
// stored to.
#pragma once

#include <cb/core/operand/expression.cuh>
#include <cb/core/operand/flat.cuh>

namespace CB_LOCAL cb {
namespace tile {

/// The elements of an operand along one axis. It refers to the operand, and so can't outlive it.
template <class X, int Axis = X::rank - 1>
struct line {
  /// The type of its elements.
  using value_type = typename X::value_type;

  const X& operand;                   ///< a view or an expression
  coords<X::rank> start;              ///< of its first element
  index_t length;                     ///< in elements
  index_t first_index = start[Axis];  ///< which a reducer is told for its first element

  /// Up to `count` of its elements, from the one at `first`. Past the end there are none.
  __device__ line part(index_t first, index_t count) const {
    first = detail::lesser(first, length);
    return {operand, at(first), detail::lesser(count, length - first), first_index + first};
  }

  /// The coordinates of its i-th element.
  __device__ coords<X::rank> at(index_t i) const { return start.with(Axis, start[Axis] + i); }
};

/// Row i of x, counting over all axes but the last. A vector has one row, and rows past the last
/// are empty.
template <detail::node_like X>
__device__ line<X> row(const X& x, index_t i = 0) {
  coords<X::rank> start{};
  CB_UNROLL
  for (int axis = X::rank - 2; axis > 0; --axis) {
    const index_t extent = detail::greater(x.extent(axis), 1);
    start[axis] = i % extent;
    i /= extent;
  }
  const bool exists = x.size() > 0 && i < (X::rank > 1 ? x.extent(0) : 1);
  if constexpr (X::rank > 1) start[0] = exists ? i : 0;
  return {x, start, exists ? x.extent(X::rank - 1) : 0};
}

/// Column j of a matrix. Columns past the last are empty.
template <detail::node_like X>
  requires(X::rank == 2)
__device__ line<X, 0> column(const X& x, index_t j) {
  const bool exists = j < x.extent(1);
  return {x, {0, exists ? j : 0}, exists ? x.extent(0) : 0};
}

}  // namespace tile

namespace detail {

/// An operand as one row, in row-major order. Each vector costs a division for each axis, but short
/// rows leave no lanes idle. For vectors of several elements, the operand must be
/// `vectorizable_flat`.
template <class X, class I = index_t>
struct flattened {
  using value_type = value_t<X>;
  static constexpr int rank = 1, arrays = X::arrays;
  static constexpr std::size_t widest_element = X::widest_element;
  flat<X, I> elements;

  CB_HOST_DEVICE index_t extent(int /*axis*/) const { return elements.size(); }
  CB_HOST_DEVICE coords<1> shape() const { return coords<1>{}.with(0, elements.size()); }
  CB_HOST_DEVICE value_type operator[](const coords<1>& at) const {
    return elements[static_cast<I>(at[0])];
  }

  template <int N>
  CB_HOST_DEVICE register_array<value_type, N> load(const coords<1>& at) const {
    return elements.template load<N>(static_cast<I>(at[0]));
  }

  template <class ValueOrArray>
  CB_HOST_DEVICE void store(const coords<1>& at, const ValueOrArray& x) const {
    elements.store(static_cast<I>(at[0]), x);
  }

  CB_HOST_DEVICE auto suspects() const
    requires is_checked<X>
  {
    return flattened<std::decay_t<decltype(elements.node().suspects())>, I>{elements.suspects()};
  }
};

template <class X>
inline constexpr bool is_flattened = false;
template <class X, class I>
inline constexpr bool is_flattened<flattened<X, I>> = true;

template <class I = index_t, node_like X>
flattened<X, I> as_one_row(const X& x) {
  return {flat<X, I>(x)};
}

/// The row of x that starts at those coordinates, whatever the last of them. It is empty unless it
/// `exists`.
template <class X>
__device__ tile::line<X> row_at(const X& x, const coords<X::rank>& at, bool exists = true) {
  return {x, at.with(X::rank - 1, 0), exists ? x.extent(X::rank - 1) : 0, 0};
}

/// A vector must be aligned in memory, but a line may start anywhere. So it is split into a head,
/// whole vectors, and a tail. The two ends are each shorter than a vector, and go element by
/// element:
///
///     memory   | . . . h | v v v v | v v v v | t t . . |
template <int Width, class I = index_t>
struct line_split {
  I start;  // of the first vector, within the line
  I vectors;
  int head, tail;

  /// The stretch of a line that this covers.
  template <class X>
  __device__ tile::line<X> of(const tile::line<X>& line) const {
    const I first = start - head;
    return {line.operand, line.at(first), head + vectors * Width + tail, line.first_index + first};
  }

  /// How this splits the stretch that `of` gives, which must be short.
  __device__ line_split<Width, int> within_stretch() const {
    return {head, static_cast<int>(vectors), head, tail};
  }

  /// Up to `count` vectors from the `first`. The part that `is_last` has the tail, even if it is
  /// too late for any vectors.
  __device__ line_split part(I first, I count, bool is_last) const {
    const I skipped = lesser(first, vectors);
    return {start + skipped * Width, lesser(count, vectors - skipped), first == 0 ? head : 0,
            is_last ? tail : 0};
  }
};

/// How many elements come before the first that starts a vector, in the first array that runs along
/// the axis. It is negative if none does.
template <int Width, int Axis, class X>
__device__ int elements_before_vector(const X& x, const coords<X::rank>& first) {
  int head = -1;
  if constexpr (has_children<X>) {
    cuda::std::apply(
        [&](const auto&... child) {
          ((head = head < 0 ? detail::elements_before_vector<Width, Axis>(child, first) : head),
           ...);
        },
        x.children());
  } else if constexpr (is_view<X>) {
    const auto position =
        reinterpret_cast<std::uintptr_t>(x.data()) / sizeof(value_t<X>) + x.offset(first);
    if (x.stride(Axis) == 1) head = static_cast<int>((0 - position) % Width);
  }
  return head;
}

/// Splits a line where its own memory suggests.
template <int Width, class X, int Axis>
__device__ line_split<Width> split_line(const tile::line<X, Axis>& line) {
  const auto head = static_cast<int>(clamped<index_t>(
      Width > 1 ? detail::elements_before_vector<Width, Axis>(line.operand, line.start) : 0, 0,
      line.length));
  const auto rest = static_cast<std::uint64_t>(line.length - head);
  return {head, static_cast<index_t>(rest / Width), head, static_cast<int>(rest % Width)};
}

}  // namespace detail
}  // namespace cb
