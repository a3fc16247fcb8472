// A lazy gather. What it reads has no strides, so to a planner it is a functor over the indices and
// the coordinates along the other axes.
#pragma once

#include <cb/operand/windows.cuh>

namespace cb {
namespace detail {

/// `gathered` has the axis of the indices first.
template <class Node>
struct gather {
  Node gathered;
  value_t<Node> fill;

  template <class Index, class... Others>
  CB_HOST_DEVICE value_t<Node> operator()(const Index& index, const Others&... others) const {
    // A negative index becomes a huge one, so one test serves for both ends.
    // NOLINTNEXTLINE(bugprone-signed-char-misuse): an int8_t is a number here
    const auto place = static_cast<std::uint64_t>(index);
    if (place >= static_cast<std::uint64_t>(gathered.extent(0))) return fill;
    return gathered[coords<Node::rank>{static_cast<index_t>(place), others...}];
  }
};

template <class Node>
inline constexpr bool gathers = false;
template <class Node, class... Children>
inline constexpr bool gathers<expression<gather<Node>, Children...>> = true;

template <class Node, class Indices>
auto take_from(const Node& x, int axis, const Indices& indices, const value_t<Node>& fill) {
  static_assert(integer<value_t<Indices>>, "cb::take: indices must be integers");
  constexpr int rank = Node::rank - 1 + Indices::rank;
  axis = checked_axis("take", axis, Node::rank);
  const auto others = detail::move_axis(x, axis, 0);
  const auto new_axis = [&](int other) { return other < axis ? other : other + Indices::rank; };

  window<rank> spread;
  for (int other = 0; other < Node::rank - 1; ++other) {
    spread.shape[new_axis(other)] = others.extent(1 + other);
    spread.walks[new_axis(other)] = spread.nowhere;
  }
  for (int own = 0; own < Indices::rank; ++own) {
    spread.shape[axis + own] = indices.extent(own);
    spread.walks[axis + own] = own;
  }
  checked_shape("take", spread.shape);
  return [&]<int... Other>(std::integer_sequence<int, Other...>) {
    return detail::apply_lazily(gather<Node>{others, fill}, indices.through(spread),
                                detail::coordinate(spread.shape, new_axis(Other))...);
  }(std::make_integer_sequence<int, Node::rank - 1>{});
}

}  // namespace detail

/// x, with the axes of `indices` in place of `axis`, as in NumPy. An index that is negative or out
/// of range gives `fill`. The indices are integers, of any rank.
/// \throws argument_error if the axis is out of range.
///
/// ```cpp
/// cb::copy(cb::take(y, 0, cb::iota(n) * 2, -1), z);
/// assert(z[0] == 3 && z[n - 1] == -1);
/// ```
template <operand_like X, operand_like Indices, class Fill = element_t<X>>
auto take(X&& x, int axis, Indices&& indices, const Fill& fill = {}) {
  return detail::take_from(detail::as_input(std::forward<X>(x)), axis,
                           detail::as_input(std::forward<Indices>(indices)),
                           detail::convert<element_t<X>>(fill));
}

}  // namespace cb
