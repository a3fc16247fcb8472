// Other ways to index the same values. Nothing moves.
#pragma once

#include <cb/core/operand/expression.cuh>

namespace cb {
namespace detail {

/// As in NumPy, -1 is the last position.
inline index_t from_start(index_t position, index_t extent) {
  return position < 0 ? position + extent : position;
}

inline int checked_axis(const char* call, index_t axis, int rank) {
  require(axis >= -rank && axis < rank, call, "an operand of rank ", rank, " has no axis ", axis);
  return static_cast<int>(from_start(axis, rank));
}

template <node_like Node>
auto reorder(const Node& x, const coords<Node::rank, int>& order) {
  reindexing<Node::rank> w{.walks = order};
  for (int axis = 0; axis < Node::rank; ++axis) w.shape[axis] = x.extent(order[axis]);
  return x.through(w);
}

/// Puts one axis at `to`, and keeps the others in their order.
template <node_like Node>
auto move_axis(const Node& x, int from, int to) {
  coords<Node::rank, int> order{};
  for (int axis = 0, next = 0; axis < Node::rank; ++axis) {
    if (next == from) ++next;
    order[axis] = axis == to ? from : next++;
  }
  return detail::reorder(x, order);
}

/// If x is one axis short of `Rank`, gives it one of extent 1, which becomes axis `at`.
template <int Rank, node_like Node>
auto with_rank(const Node& x, int at) {
  if constexpr (Node::rank == Rank) {
    return x;
  } else {
    reindexing<Node::rank + 1> w;
    for (int axis = 0, old = 0; axis <= Node::rank; ++axis) {
      w.shape[axis] = axis == at ? 1 : x.extent(old);
      w.walks[axis] = axis == at ? w.nowhere : old++;
    }
    return x.through(w);
  }
}

/// The lines along one axis, as rows. A vector becomes one row of a matrix.
template <node_like Node>
auto as_rows(const Node& x, int axis) {
  return detail::with_rank<greater(Node::rank, 2)>(detail::move_axis(x, axis, Node::rank - 1), 0);
}

/// A matrix as a batch of one; a batch as it is.
template <node_like Node>
auto as_batch(const Node& x) {
  return detail::with_rank<3>(x, 0);
}

template <node_like Node>
auto checked_permutation(const char* call, const Node& x, const coords<Node::rank>& axes) {
  coords<Node::rank, int> order{};
  for (int axis = 0; axis < Node::rank; ++axis) {
    order[axis] = checked_axis(call, axes[axis], Node::rank);
    require(std::count(order.values, order.values + axis, order[axis]) == 0, call, "axis ",
            order[axis], " is named twice");
  }
  return detail::reorder(x, order);
}

}  // namespace detail

/// x with its last two axes swapped. Like a slice, it moves no data.
///
/// ```cpp
/// assert(cb::transposed(cb::view(a, m, k)).extent(0) == k);
/// ```
template <operand_like X>
auto transposed(X&& x) {
  constexpr int rank = detail::node_t<X>::rank;
  static_assert(rank >= 2, "cb: transposing needs two axes: try cb::view(storage, rows, cols)");
  return detail::move_axis(detail::as_node(std::forward<X>(x)), rank - 1, rank - 2);
}

/// Axis k of the result is axis `axes[k]` of x, as in NumPy.
/// \throws argument_error if the list isn't a permutation.
///
/// ```cpp
/// assert(cb::permuted(cb::view(a, 2, 3, 4), {2, 0, 1}).extent(0) == 4);
/// ```
template <operand_like X, int Rank>
auto permuted(X&& x, const detail::any_integer (&axes)[Rank]) {
  static_assert(Rank == detail::node_t<X>::rank, "cb: a permutation names each axis once");
  return detail::checked_permutation("permuted", detail::as_node(std::forward<X>(x)),
                                     detail::to_coords(axes));
}

/// The part of x whose coordinate along `axis` is in [first, last). A negative axis or position
/// counts from the end.
/// \throws argument_error if that is out of range.
///
/// ```cpp
/// assert(cb::sum(cb::slice(y, 0, 2, 5)) == 9);
/// assert(cb::slice(y, 0, 1, -1).size() == n - 2);
/// ```
template <operand_like X>
auto slice(X&& x, int axis, index_t first, index_t last) {
  const auto all = detail::as_node(std::forward<X>(x));
  axis = detail::checked_axis("slice", axis, all.rank);
  const index_t extent = all.extent(axis), start = detail::from_start(first, extent),
                end = detail::from_start(last, extent);
  detail::require(0 <= start && start <= end && end <= extent, "slice", "[", first, ", ", last,
                  ") isn't within axis ", axis, " of ", all.shape());
  auto w = detail::whole(all.shape().with(axis, end - start));
  w.origin[axis] = start;
  return all.through(w);
}

/// x with that axis backwards.
/// \throws argument_error if the axis is out of range.
///
/// ```cpp
/// cb::copy(cb::reversed(cb::iota(n), 0), z);
/// assert(z[0] == n - 1);
/// ```
template <operand_like X>
auto reversed(X&& x, int axis) {
  const auto all = detail::as_node(std::forward<X>(x));
  axis = detail::checked_axis("reversed", axis, all.rank);
  auto w = detail::whole(all.shape());
  w.origin[axis] = all.extent(axis) - 1;
  w.steps[axis] = -1;
  return all.through(w);
}

/// The part of x whose coordinate along `axis` is i, without that axis. A negative axis or position
/// counts from the end.
/// \throws argument_error if that is out of range.
///
/// ```cpp
/// const auto first_column = cb::select(cb::view(a, m, k), 1, 0);
/// assert(cb::sum(first_column) == m);
/// ```
template <operand_like X>
auto select(X&& x, int axis, index_t i) {
  constexpr int rank = detail::node_t<X>::rank;
  static_assert(rank >= 2, "cb: select would leave no axis: use cb::slice");
  const auto all = detail::as_node(std::forward<X>(x));
  axis = detail::checked_axis("select", axis, rank);
  const index_t at = detail::from_start(i, all.extent(axis));
  detail::require(0 <= at && at < all.extent(axis), "select", i, " isn't within axis ", axis,
                  " of ", all.shape());
  detail::reindexing<rank - 1> w;
  for (int kept = 0; kept < rank - 1; ++kept) {
    w.walks[kept] = kept < axis ? kept : kept + 1;
    w.shape[kept] = all.extent(w.walks[kept]);
  }
  w.origin[axis] = at;
  return all.through(w);
}

}  // namespace cb
