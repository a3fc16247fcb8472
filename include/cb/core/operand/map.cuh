// `map` and the arithmetic operators, with NumPy's broadcasting.
#pragma once

#include <cb/core/operand/expression.cuh>

#include <iterator>

namespace cb {
namespace detail {

/// A single value, to be repeated. Host containers and pointers are mistakes, not values.
template <class T>
concept scalar_like = !operand_like<T> && std::is_trivially_copyable_v<std::remove_cvref_t<T>> &&
                      !bare_storage<T> && !requires(T& x) { std::begin(x); };

template <class T>
concept operand_or_scalar = operand_like<T> || scalar_like<T>;

template <operand_or_scalar T>
auto as_broadcastable(T&& x) {
  if constexpr (operand_like<T>) {
    return detail::as_input(std::forward<T>(x));
  } else {
    return detail::repeated(x, coords<1>{1});
  }
}

/// Lines the last axes up, and repeats along axes that are missing or of extent 1.
template <node_like Node, int Rank>
auto broadcast(const char* call, const Node& x, const coords<Rank>& shape) {
  reindexing<Rank> w{.shape = checked_shape(call, shape)};
  bool fits = true;
  for (int axis = lesser(0, Rank - Node::rank); axis < Rank; ++axis) {
    const int old = axis - (Rank - Node::rank);
    const bool repeats = old < 0 || x.extent(old) == 1;
    fits = fits && (repeats || (axis >= 0 && x.extent(old) == shape[axis]));
    if (axis >= 0) w.walks[axis] = repeats ? w.nowhere : old;
  }
  require(fits, call, "an operand of shape ", x.shape(), " doesn't broadcast to ", shape);
  return x.through(w);
}

template <node_like... Nodes>
auto common_shape(const char* call, const Nodes&... nodes) {
  constexpr int rank = std::max({Nodes::rank...});
  coords<rank> shape{};
  std::fill_n(shape.values, rank, 1);
  const auto widen = [&]<class Node>(const Node& x) {
    for (int axis = 0; axis < Node::rank; ++axis)
      if (index_t& extent = shape[axis + rank - Node::rank]; extent == 1) extent = x.extent(axis);
  };
  (widen(nodes), ...);
  return checked_shape(call, shape);
}

template <class F, node_like... Nodes>
auto map_nodes(const char* call, const F& f, const Nodes&... nodes) {
  const auto shape = detail::common_shape(call, nodes...);
  if constexpr (detail::check_functor<F, value_t<Nodes>...>())
    return detail::apply_lazily(f, detail::broadcast(call, nodes, shape)...);
}

}  // namespace detail

/// `f` of the operands' elements, computed when it is read. Scalars may stand among the operands.
/// `f` must be pure, and a `__device__` lambda needs a trailing return type.
/// \throws argument_error if the shapes don't broadcast.
///
/// ```cpp
/// assert(cb::sum(cb::map(cb::square{}, y)) == 9 * n);
/// ```
template <class F, detail::operand_or_scalar... Operands>
  requires(operand_like<Operands> || ...)
auto map(F f, Operands&&... operands) {
  return detail::map_nodes("map", f, detail::as_broadcastable(std::forward<Operands>(operands))...);
}

namespace detail {  // where argument-dependent lookup finds the operators

template <class T>
concept takes_operators = node_like<std::remove_cvref_t<T>> || is_tensor<T>;

/// The cheap test comes first, since every `==` between cb's own types asks this.
template <class A, class B>
concept lazy_pair =
    (takes_operators<A> || takes_operators<B>) && operand_or_scalar<A> && operand_or_scalar<B>;

template <class A, class B>
  requires lazy_pair<A, B>
auto operator+(A&& a, B&& b) {
  return cb::map(plus{}, std::forward<A>(a), std::forward<B>(b));
}

template <class A, class B>
  requires lazy_pair<A, B>
auto operator-(A&& a, B&& b) {
  return cb::map(minus{}, std::forward<A>(a), std::forward<B>(b));
}

template <class A, class B>
  requires lazy_pair<A, B>
auto operator*(A&& a, B&& b) {
  return cb::map(multiplies{}, std::forward<A>(a), std::forward<B>(b));
}

template <class A, class B>
  requires lazy_pair<A, B>
auto operator/(A&& a, B&& b) {
  return cb::map(divides{}, std::forward<A>(a), std::forward<B>(b));
}

template <takes_operators X>
auto operator-(X&& x) {
  return cb::map(negate{}, std::forward<X>(x));
}

}  // namespace detail
}  // namespace cb
