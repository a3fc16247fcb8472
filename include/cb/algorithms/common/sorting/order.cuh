// The orders that a sort or a search may have, and the unsigned keys that stand for numbers in
// them.
#pragma once

#include <cb/core/functor/logic.cuh>
#include <cb/core/functor/result.cuh>
#include <cb/core/operand/register_array.cuh>
#include <cb/tile/vector.cuh>

namespace cb {

/// The type of `descending`.
struct descending_t {};

/// The order of a sort, a merge or a search that has the largest first.
inline constexpr descending_t descending;

namespace detail {

template <class T>
concept has_order_key = number<T> && sizeof(T) <= 8;

template <class T>
using order_key_t = unsigned_of<sizeof(T)>;

template <class T>
inline constexpr order_key_t<T> top_bit = order_key_t<T>{1} << (8 * sizeof(T) - 1);

/// An unsigned number that rises with x. Floats of one sign are in the order of their bits. The two
/// zeros have one key, and every NaN has the greatest.
template <has_order_key T>
CB_HOST_DEVICE order_key_t<T> order_key(const T& x) {
  using key = order_key_t<T>;
  const key bits = detail::bits_of(x);
  if constexpr (std::integral<T>) {
    return static_cast<key>(bits + (std::is_signed_v<T> ? top_bit<T> : 0));
  } else {
    return static_cast<key>(detail::is_nan(x)    ? ~key{0}
                            : bits >= top_bit<T> ? 0 - bits
                                                 : top_bit<T> + bits);
  }
}

/// It can't bring back a zero's sign, or a NaN's payload.
template <has_order_key T>
CB_HOST_DEVICE T from_order_key(order_key_t<T> key) {
  const auto bits =
      static_cast<order_key_t<T>>(std::is_unsigned_v<T>                   ? key
                                  : std::integral<T> || key >= top_bit<T> ? key - top_bit<T>
                                                                          : 0 - key);
  if constexpr (std::same_as<T, bool>) return (bits & 1) != 0;
  register_array<T, 1> value;
  memcpy(static_cast<void*>(&value), &bits, sizeof(T));
  return value[0];
}

/// Whether nothing is lost in x's key.
template <has_order_key T>
CB_HOST_DEVICE bool has_exact_key([[maybe_unused]] const T& x) {
  if constexpr (std::integral<T>) return true;
  return !detail::is_nan(x) && detail::bits_of(x) != top_bit<T>;
}

// An order says whether its first argument must come before its second.

/// By `<`, but with NaN as the largest.
template <bool Descending>
struct natural_order {
  static constexpr bool is_descending = Descending;

  template <class A, class B>
  CB_HOST_DEVICE bool operator()(const A& a, const B& b) const {
    if constexpr (Descending) {
      return natural_order<false>{}(b, a);
    } else if constexpr (!number<A> || !number<B>) {
      return compares<relation::less>{}(a, b);
    } else {
      const auto x = detail::convert<single_t<A>>(a);
      // A GPU has one instruction for this. A host's compiler may have been told to ignore NaN.
      const bool is_less_or_nan = on_gpu ? !compares<relation::greater_equal>{}(x, b)
                                         : detail::is_nan(b) || compares<relation::less>{}(x, b),
                 is_number = !detail::is_nan(x);
      return is_number && is_less_or_nan;
    }
  }

  /// These rise in this order.
  template <has_order_key T>
  CB_HOST_DEVICE static order_key_t<T> key_of(const T& x) {
    return static_cast<order_key_t<T>>(Descending ? ~detail::order_key(x) : detail::order_key(x));
  }
};

template <class F>
struct user_order {
  F comparator;

  template <class A, class B>
  CB_HOST_DEVICE bool operator()(const A& a, const B& b) const {
    return static_cast<bool>(detail::call_functor(comparator, a, b));
  }
};

/// Whether the order is surely a strict weak one. Any other may contradict itself, so a merge must
/// check that its threads' shares fit together.
template <class Order, class T>
concept is_consistent = number<T> && requires { Order::is_descending; };

template <class Order, class T>
concept orders_by_key = is_consistent<Order, T> && has_order_key<T>;

template <class A, class B>
concept has_less = (number<A> && number<B>) || requires(const A& a, const B& b) { a < b; };

template <class Given, class A, class B>
concept orders =
    (std::same_as<Given, descending_t> && has_less<B, A>) || takes_elements<Given, A, B>;

/// What may end a call on such elements: one order, or none.
template <class A, class B, class... Given>
concept optional_order = (sizeof...(Given) == 0 && has_less<A, B>) ||
                         (sizeof...(Given) == 1 && (orders<Given, A, B> && ...));

inline natural_order<false> order_from() { return {}; }
inline natural_order<true> order_from(descending_t /*given*/) { return {}; }
template <class F>
user_order<F> order_from(const F& comparator) {
  return {comparator};
}

}  // namespace detail
}  // namespace cb
