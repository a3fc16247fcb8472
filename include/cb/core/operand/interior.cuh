// Away from its borders a padded operand is a plain strided one, which loads in vectors and tests
// nothing. So a large call is cut into that interior, and the thin slabs around it.
#pragma once

#include <cb/core/operand/padded.cuh>

namespace cb::detail {

/// The coordinates from `first`, and below `last`.
template <int Rank>
struct region {
  coords<Rank> first, last;

  coords<Rank> shape() const {
    coords<Rank> extents = last;
    for (int axis = 0; axis < Rank; ++axis) extents[axis] -= first[axis];
    return extents;
  }
  bool is_empty() const { return std::ranges::min(shape().values) <= 0; }

  /// That part of an operand's first so many `Axes`, with all of any others.
  template <int Axes = Rank, class Node>
  Node of(const Node& x) const {
    reindexing<Node::rank> part = whole(x.shape());
    std::copy_n(shape().values, Axes, part.shape.values);
    std::copy_n(first.values, Axes, part.origin.values);
    return x.through(part);
  }

  /// The same, but with all that `other` has of the axes from `first_axis` on.
  region spanning(region other, int first_axis) const {
    std::copy_n(first.values, first_axis, other.first.values);
    std::copy_n(last.values, first_axis, other.last.values);
    return other;
  }

  /// What it shares with another.
  region within(region other) const {
    for (int axis = 0; axis < Rank; ++axis) {
      other.first[axis] = greater(first[axis], other.first[axis]);
      other.last[axis] = lesser(last[axis], other.last[axis]);
    }
    return other;
  }

  /// Calls `f(slab)` for regions that cover all of it but for a `middle` part. None is empty.
  template <class F>
  void for_each_slab_around(const region& middle, const F& f) const {
    if (middle.is_empty()) return f(*this);
    region rest = *this;
    for (int axis = 0; axis < Rank; ++axis) {
      const region slabs[] = {{rest.first, rest.last.with(axis, middle.first[axis])},
                              {rest.first.with(axis, middle.last[axis]), rest.last}};
      for (const region& slab : slabs)
        if (!slab.is_empty()) f(slab);
      rest = {rest.first.with(axis, middle.first[axis]), rest.last.with(axis, middle.last[axis])};
    }
  }

  /// Shrinks until all its `places` are from 0 to below `extent`. Several axes may move them, as
  /// those of windows do, and the one that moves them furthest gives way.
  CB_HOST_DEVICE void keep_inside(const leaf<counter, Rank>& places, index_t extent) {
    index_t lowest = places[first], highest = lowest, furthest = 0;
    int cut = 0;
    CB_UNROLL
    for (int axis = 0; axis < Rank; ++axis) {
      if (first[axis] == last[axis]) return;
      const index_t reach = (last[axis] - first[axis] - 1) * places.stride(axis),
                    distance = greater(reach, -reach);
      lowest += lesser<index_t>(reach, 0);
      highest += greater<index_t>(reach, 0);
      if (distance > furthest) cut = axis;
      furthest = greater(furthest, distance);
    }
    if (lowest >= 0 && highest < extent) [[likely]]
      return;
    if (furthest == 0) {  // all have one place, which is outside
      last = first;
      return;
    }
    const index_t stride = places.stride(cut), step = greater(stride, -stride),
                  too_low = ceil_div(greater<index_t>(-lowest, 0), step),
                  too_high = ceil_div(greater<index_t>(highest + 1 - extent, 0), step);
    first[cut] = lesser(first[cut] + (stride > 0 ? too_low : too_high), last[cut]);
    last[cut] = greater(last[cut] - (stride > 0 ? too_high : too_low), first[cut]);
  }
};

/// x with no borders. `interior` shrinks to where that is the same as x.
template <class Node>
CB_HOST_DEVICE auto without_borders(const Node& x, [[maybe_unused]] region<Node::rank>& interior) {
  if constexpr (is_padded<Node>) {
    const padding_of<Node> padding(x);
    interior.keep_inside(padding.places(), padding.border().extent);
    return detail::without_borders(padding.unpadded(), interior);
  } else if constexpr (has_padding<Node>) {
    return cuda::std::apply(
        [&](const auto&... child) {
          return x.with_children(detail::without_borders(child, interior)...);
        },
        x.children());
  } else {
    return x;
  }
}

/// Each slab takes a launch, which a smaller interior wouldn't repay.
inline constexpr index_t smallest_interior = index_t{1} << (on_gpu ? 22 : 12);

/// Calls `f(x, others...)` for parts that cover the operands, none of which is empty. The last so
/// many `WholeAxes` of x are never cut, and the operands agree in those before them. A border along
/// a whole axis is left to the tile layer: see `tile/padded_loader.cuh`.
template <int WholeAxes = 0, class F, class X, class... Others>
void apart_from_borders(const F& f, const X& x, const Others&... others) {
  constexpr int cut = X::rank - WholeAxes;
  if constexpr (has_padding<X> && cut > 0) {
    const region<X::rank> all{{}, x.shape()};
    region<X::rank> interior = all;
    const auto plain = detail::without_borders(x, interior);
    if (interior.shape().product() >= smallest_interior &&
        interior.spanning(all, cut).shape() == interior.shape()) {
      f(interior.of(plain), interior.template of<cut>(others)...);
      return all.for_each_slab_around(interior, [&](const region<X::rank>& slab) {
        f(slab.of(x), slab.template of<cut>(others)...);
      });
    }
  }
  f(x, others...);
}

}  // namespace cb::detail
