// The lazy `% & | ^ << >>`, for operands of integers.
#pragma once

#include <cb/core/functor/integer_operators.cuh>
#include <cb/core/operand/map.cuh>

namespace cb::detail {  // where argument-dependent lookup finds the operators

template <class T>
concept operand_or_number = operand_like<T> || number<std::remove_cvref_t<T>>;

/// A scalar must be a number, so that `logger << view` still means what the logger says.
template <class A, class B>
concept lazy_numbers = lazy_pair<A, B> && operand_or_number<A> && operand_or_number<B>;

template <class F, class A, class B>
auto map_integers(const F& f, A&& a, B&& b) {
  const auto x = detail::as_broadcastable(std::forward<A>(a));
  const auto y = detail::as_broadcastable(std::forward<B>(b));
  constexpr bool fine = integer<value_t<decltype(x)>> && integer<value_t<decltype(y)>>;
  static_assert(fine, "cb: % & | ^ << >> take integers: convert by cb::map(cb::cast<int>{}, x)");
  if constexpr (fine) return detail::map_nodes("map", f, x, y);
}

template <class A, class B>
  requires lazy_numbers<A, B>
auto operator%(A&& a, B&& b) {
  return detail::map_integers(modulus{}, std::forward<A>(a), std::forward<B>(b));
}

template <class A, class B>
  requires lazy_numbers<A, B>
auto operator&(A&& a, B&& b) {
  return detail::map_integers(bitwise<bit_operation::bit_and>{}, std::forward<A>(a),
                              std::forward<B>(b));
}

template <class A, class B>
  requires lazy_numbers<A, B>
auto operator|(A&& a, B&& b) {
  return detail::map_integers(bitwise<bit_operation::bit_or>{}, std::forward<A>(a),
                              std::forward<B>(b));
}

template <class A, class B>
  requires lazy_numbers<A, B>
auto operator^(A&& a, B&& b) {
  return detail::map_integers(bitwise<bit_operation::bit_xor>{}, std::forward<A>(a),
                              std::forward<B>(b));
}

template <class A, class B>
  requires lazy_numbers<A, B>
auto operator<<(A&& a, B&& b) {
  return detail::map_integers(shift<shift_direction::left>{}, std::forward<A>(a),
                              std::forward<B>(b));
}

template <class A, class B>
  requires lazy_numbers<A, B>
auto operator>>(A&& a, B&& b) {
  return detail::map_integers(shift<shift_direction::right>{}, std::forward<A>(a),
                              std::forward<B>(b));
}

}  // namespace cb::detail
