// Away from its borders a padded operand is a plain strided one, which loads in vectors and tests
// nothing. So a large elementwise call is cut into that interior, and the thin slabs around it.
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

  template <class Node>
  Node of(const Node& x) const {
    reindexing<Rank> part = whole(shape());
    std::ranges::copy(first.values, part.origin.values);
    return x.through(part);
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
  void keep_inside(const leaf<counter, Rank>& places, index_t extent) {
    const auto reach = [&](int axis) {
      return (last[axis] - first[axis] - 1) * places.stride(axis);
    };
    index_t lowest = places[first], highest = lowest;
    int cut = 0;
    for (int axis = 0; axis < Rank; ++axis) {
      if (first[axis] == last[axis]) return;
      (reach(axis) < 0 ? lowest : highest) += reach(axis);
      if (std::abs(reach(axis)) > std::abs(reach(cut))) cut = axis;
    }
    const index_t stride = greater<index_t>(std::abs(places.stride(cut)), 1);
    index_t at_start = ceil_div(greater<index_t>(-lowest, 0), stride),
            at_end = ceil_div(greater<index_t>(highest + 1 - extent, 0), stride);
    if (places.stride(cut) < 0) std::swap(at_start, at_end);
    first[cut] = lesser(first[cut] + at_start, last[cut]);
    last[cut] = greater(last[cut] - at_end, first[cut]);
  }
};

/// x with no borders. `interior` shrinks to where that is the same as x.
template <class Node>
auto without_borders(const Node& x, [[maybe_unused]] region<Node::rank>& interior) {
  if constexpr (is_padded<Node>) {
    const padding_of<Node> padding(x);
    interior.keep_inside(padding.places(), padding.border().extent);
    return detail::without_borders(padding.unpadded(), interior);
  } else if constexpr (has_padding<Node>) {
    return [&]<std::size_t... K>(std::index_sequence<K...> /*all*/) {
      return x.with_children(detail::without_borders(cuda::std::get<K>(x.children()), interior)...);
    }(std::make_index_sequence<cuda::std::tuple_size_v<std::decay_t<decltype(x.children())>>>{});
  } else {
    return x;
  }
}

/// Each slab takes a launch, which a smaller interior wouldn't repay.
inline constexpr index_t smallest_interior = index_t{1} << (on_gpu ? 22 : 12);

/// Calls `f(in, out)` for parts that cover the two, none of which is empty.
template <class In, class Out, class F>
void apart_from_borders(const In& in, const Out& out, const F& f) {
  if constexpr (has_padding<In>) {
    const region<Out::rank> all{{}, out.shape()};
    region<Out::rank> interior = all;
    const auto plain = detail::without_borders(in, interior);
    if (interior.shape().product() >= smallest_interior) {
      all.for_each_slab_around(
          interior, [&](const region<Out::rank>& slab) { f(slab.of(in), slab.of(out)); });
      return f(interior.of(plain), interior.of(out));
    }
  }
  f(in, out);
}

}  // namespace cb::detail
