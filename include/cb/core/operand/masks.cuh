// Lazy comparisons and logic, whose elements are `bool`, and `where`, which picks by them.
#pragma once

#include <cb/core/functor/logic.cuh>
#include <cb/core/operand/map.cuh>

namespace cb {
namespace detail {  // where argument-dependent lookup finds the operators

template <class A, class B>
  requires lazy_pair<A, B>
auto operator<(A&& a, B&& b) {
  return cb::map(compares<relation::less>{}, std::forward<A>(a), std::forward<B>(b));
}

template <class A, class B>
  requires lazy_pair<A, B>
auto operator<=(A&& a, B&& b) {
  return cb::map(compares<relation::less_equal>{}, std::forward<A>(a), std::forward<B>(b));
}

template <class A, class B>
  requires lazy_pair<A, B>
auto operator>(A&& a, B&& b) {
  return cb::map(compares<relation::greater>{}, std::forward<A>(a), std::forward<B>(b));
}

template <class A, class B>
  requires lazy_pair<A, B>
auto operator>=(A&& a, B&& b) {
  return cb::map(compares<relation::greater_equal>{}, std::forward<A>(a), std::forward<B>(b));
}

template <class A, class B>
  requires lazy_pair<A, B>
auto operator==(A&& a, B&& b) {
  return cb::map(compares<relation::equal>{}, std::forward<A>(a), std::forward<B>(b));
}

template <class A, class B>
  requires lazy_pair<A, B>
auto operator!=(A&& a, B&& b) {
  return cb::map(compares<relation::not_equal>{}, std::forward<A>(a), std::forward<B>(b));
}

template <class A, class B>
  requires lazy_pair<A, B>
auto operator&&(A&& a, B&& b) {
  return cb::map(logical_and{}, std::forward<A>(a), std::forward<B>(b));
}

template <class A, class B>
  requires lazy_pair<A, B>
auto operator||(A&& a, B&& b) {
  return cb::map(logical_or{}, std::forward<A>(a), std::forward<B>(b));
}

template <takes_operators X>
auto operator!(X&& x) {
  return cb::map(logical_not{}, std::forward<X>(x));
}

}  // namespace detail

/// `a` where the mask is true, and `b` elsewhere, in the type that they meet in. Both are computed
/// everywhere, and either may be a scalar.
/// \throws argument_error if the shapes don't broadcast.
///
/// ```cpp
/// cb::copy(cb::where(cb::iota(n) < 2, y, 0.0F), z);
/// assert(z[1] == 3 && z[2] == 0);
/// ```
template <operand_like Mask, detail::operand_or_scalar A, detail::operand_or_scalar B>
auto where(Mask&& mask, A&& a, B&& b) {
  return detail::map_nodes("where", detail::choose{}, detail::as_input(std::forward<Mask>(mask)),
                           detail::as_broadcastable(std::forward<A>(a)),
                           detail::as_broadcastable(std::forward<B>(b)));
}

}  // namespace cb
