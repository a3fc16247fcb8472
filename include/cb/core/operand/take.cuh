// A lazy gather. What it reads has no strides, so it is a functor over the indices and the
// coordinates along the other axes.
#pragma once

#include <cb/core/operand/slices.cuh>

namespace cb {
namespace detail {

/// `gathered` has the axis of the indices first. If it is `Strict`, a call that uses its `fill`
/// throws: see `checked.cuh`.
template <class Node, bool Strict>
struct gather {
  static constexpr bool inspects = Strict;
  Node gathered;
  value_t<Node> fill;

  CB_HOST_DEVICE const Node& gathered_from() const { return gathered; }

  /// The same functor, for a kernel that has loaded the element already. A strict one's fill is
  /// never used, so it may as well be that element, which leaves nothing to choose.
  CB_HOST_DEVICE auto having_read(const value_t<Node>& element) const {
    using read = leaf<constant<value_t<Node>>, Node::rank>;
    return gather<read, Strict>{read({element}, gathered.shape(), {}), Strict ? element : fill};
  }

  template <class Index, class... Others>
  CB_HOST_DEVICE value_t<Node> operator()(const Index& index, const Others&... others) const {
    if (!detail::is_index_below(index, gathered.extent(0))) return fill;
    return gathered[coords<Node::rank>{static_cast<index_t>(detail::as_unsigned(index)),
                                       others...}];
  }

  template <class Index>
  CB_HOST_DEVICE bad_value inspect(const Index& index) const {
    const index_t length = gathered.extent(0);
    return detail::bad_value_if(!detail::is_index_below(index, length), defect::index, index,
                                length);
  }

  /// The same, from another form of the same values.
  template <class Other>
  gather<Other, Strict> from(const Other& other) const {
    if constexpr (std::same_as<Other, Node>) {
      return *this;
    } else {
      return {other, {fill}};
    }
  }
};

/// A `gather`, or a functor that wraps one.
template <class F>
concept is_gather = requires(const F& f) { f.gathered_from(); };

/// Whether one is applied anywhere in an operand.
template <class Node>
inline constexpr bool has_gather = false;
template <class F, class... Children>
inline constexpr bool has_gather<expression<F, Children...>> =
    (is_gather<F> || ... || has_gather<Children>);

/// Whether one is applied at its root.
template <class Node>
concept applies_gather = is_gather<std::decay_t<decltype(std::declval<Node>().functor())>>;

template <bool Strict, class Node, class Indices>
auto take_from(const Node& x, int axis, const Indices& indices, const value_t<Node>& fill) {
  static_assert(integer<value_t<Indices>>, "cb::take: indices must be integers");
  constexpr int rank = Node::rank - 1 + Indices::rank;
  axis = checked_axis("take", axis, Node::rank);
  const auto others = detail::move_axis(x, axis, 0);
  const auto new_axis = [&](int other) { return other < axis ? other : other + Indices::rank; };

  reindexing<rank> spread;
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
    return detail::apply_lazily(gather<Node, Strict>{others, fill}, indices.through(spread),
                                detail::coordinate(spread.shape, new_axis(Other))...);
  }(std::make_integer_sequence<int, Node::rank - 1>{});
}

}  // namespace detail

/// x, with the axes of `indices` in place of `axis`, as in NumPy. The indices are integers, of any
/// rank. A call that uses the value at a negative index, or at one past the end, throws
/// `argument_error`. In your own kernel, or through an iterator, that value is `T{}`.
/// \throws argument_error if the axis is out of range.
///
/// ```cpp
/// cb::copy(cb::take(cb::iota(n) * 10, 0, cb::iota(n) / 2), z);
/// assert(z[5] == 20);
/// ```
template <operand_like X, operand_like Indices>
auto take(X&& x, int axis, Indices&& indices) {
  return detail::take_from<true>(detail::as_input(std::forward<X>(x)), axis,
                                 detail::as_input(std::forward<Indices>(indices)), {});
}

/// The same, but an index that is negative or past the end gives `fill`.
/// \throws argument_error if the axis is out of range.
///
/// ```cpp
/// cb::copy(cb::take(y, 0, cb::iota(n) * 2, -1), z);
/// assert(z[0] == 3 && z[n - 1] == -1);
/// ```
template <operand_like X, operand_like Indices, class Fill = element_t<X>>
auto take(X&& x, int axis, Indices&& indices, const Fill& fill) {
  return detail::take_from<false>(detail::as_input(std::forward<X>(x)), axis,
                                  detail::as_input(std::forward<Indices>(indices)),
                                  detail::convert<element_t<X>>(fill));
}

}  // namespace cb
