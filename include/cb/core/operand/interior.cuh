// Away from its borders a padded operand is a plain strided one, which loads in vectors and tests
// nothing. So a large elementwise call is cut into that interior, and the thin slabs around it.
#pragma once

#include <cb/core/operand/padded.cuh>

namespace cb::detail {

/// The coordinates from `first`, and below `last`.
template <int Rank>
struct region {
  coords<Rank> first, last;

  template <class Node>
  Node of(const Node& x) const {
    reindexing<Rank> part = whole(x.shape());
    for (int axis = 0; axis < Rank; ++axis) {
      part.origin[axis] = first[axis];
      part.shape[axis] = last[axis] - first[axis];
    }
    return x.through(part);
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
    region<Out::rank> rest{{}, out.shape()}, interior = rest;
    const auto plain = detail::without_borders(in, interior);
    if (interior.of(out).size() >= smallest_interior) {
      for (int axis = 0; axis < Out::rank; ++axis) {
        for (const region<Out::rank>& slab :
             {region<Out::rank>{rest.first, rest.last.with(axis, interior.first[axis])},
              region<Out::rank>{rest.first.with(axis, interior.last[axis]), rest.last}})
          if (slab.first[axis] < slab.last[axis]) f(slab.of(in), slab.of(out));
        rest = {rest.first.with(axis, interior.first[axis]),
                rest.last.with(axis, interior.last[axis])};
      }
      return f(interior.of(plain), interior.of(out));
    }
  }
  f(in, out);
}

}  // namespace cb::detail
