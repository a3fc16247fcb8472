// How a kernel does a semiring's sums: elements are prepared once, accumulated many times, and the
// total is settled once.
#pragma once

#include <cb/core/functor/semiring.cuh>

#include <limits>

namespace cb::detail {

template <class Semiring>
concept keeps_narrow_integers = requires { requires Semiring::keeps_narrow_integers; };

/// What elements are multiplied as: narrow floats as `float`, 8-bit integers as `int32_t`.
template <class Semiring, class T>
using compute_t =
    std::conditional_t<std::integral<T> && sizeof(T) == 1 && !keeps_narrow_integers<Semiring>,
                       std::int32_t, single_t<T>>;

template <class Semiring, class A, class B>
using term_t = std::decay_t<decltype(cuda::std::declval<const Semiring&>().multiply(
    cuda::std::declval<const compute_t<Semiring, A>&>(),
    cuda::std::declval<const compute_t<Semiring, B>&>()))>;

/// Whether the semiring's terms are products, which may need more bits than the elements have.
template <class Semiring>
inline constexpr bool multiplies_elements = std::same_as<Semiring, plus_times>;
template <class Add, class Zero>
inline constexpr bool multiplies_elements<custom_semiring<Add, multiplies, Zero>> = true;

template <class Semiring, class T>
concept adds = requires(const Semiring& s, const T& x) {
  { s.add(x, x) } -> std::same_as<T>;
};

/// Whether `Stored` holds sums that would overflow a `Term`. They are then carried in 64 bits.
template <class Semiring, class Term, class Stored>
concept needs_wide_accumulator =
    !keeps_narrow_integers<Semiring> && std::integral<Term> && !std::same_as<Term, bool> &&
    sizeof(Term) < 8 &&
    ((std::integral<Stored> &&
      std::numeric_limits<Stored>::digits > std::numeric_limits<Term>::digits) ||
     (std::floating_point<single_t<Stored>> && multiplies_elements<Semiring>)) &&
    adds<Semiring, widened_t<Term>>;

template <class Semiring>
concept tropical_semiring = std::same_as<Semiring, min_plus> || std::same_as<Semiring, max_plus>;

template <class Semiring, class A, class B>
concept integer_paths = tropical_semiring<Semiring> && std::integral<A> && std::integral<B>;

template <class Semiring, class A, class B, class Stored>
constexpr auto accumulator_type() {
  using term = term_t<Semiring, A, B>;
  if constexpr (integer_paths<Semiring, A, B>) {
    return std::type_identity<path_sum_t<A, B>>{};
  } else {
    return std::conditional<needs_wide_accumulator<Semiring, term, Stored>, widened_t<term>,
                            term>{};
  }
}

/// What a product's sums are carried in, if they are to become a `Stored`.
template <class Semiring, class A, class B, class Stored>
using accumulator_t = typename decltype(accumulator_type<Semiring, A, B, Stored>())::type;

template <class Semiring, class A, class B, class Accumulator>
struct arithmetic {
  using left = compute_t<Semiring, A>;
  using right = compute_t<Semiring, B>;
  using accumulator = Accumulator;
  static constexpr bool changes_elements = false;  // other than by converting them

  Semiring semiring;

  template <class T>
  CB_HOST_DEVICE static compute_t<Semiring, T> prepare(const T& x) {
    return detail::convert<compute_t<Semiring, T>>(x);
  }
  CB_HOST_DEVICE accumulator zero() const { return semiring.template zero<accumulator>(); }
  CB_HOST_DEVICE accumulator term(const left& a, const right& b) const {
    if constexpr (!std::same_as<accumulator, term_t<Semiring, A, B>> &&
                  multiplies_elements<Semiring>) {
      return semiring.multiply(detail::convert<accumulator>(a), detail::convert<accumulator>(b));
    } else {
      return accumulator(semiring.multiply(a, b));
    }
  }
  CB_HOST_DEVICE accumulator step(const accumulator& sum, const left& a, const right& b) const {
    if constexpr (std::same_as<Semiring, plus_times> && standard_complex<A> && std::same_as<A, B>) {
      // Four FMAs, as in BLAS. `a * b` would also look for infinities among its NaNs.
      return {sum.real() + a.real() * b.real() - a.imag() * b.imag(),
              sum.imag() + a.real() * b.imag() + a.imag() * b.real()};
    } else {
      return semiring.add(sum, term(a, b));
    }
  }
  CB_HOST_DEVICE static accumulator settle(const accumulator& sum) { return sum; }
};

/// Best paths in integers, with no test for infinity in the inner loop, which for a T of 32 bits
/// leaves one fused instruction on Hopper (DPX). Infinity goes in as half of T's, so two of them
/// don't overflow. T is so wide that finite lengths stay under an eighth of it, so any total beyond
/// a quarter had an infinity in it.
template <class Semiring, class A, class B, class T>
  requires integer_paths<Semiring, A, B>
struct arithmetic<Semiring, A, B, T> {
  using left = T;
  using right = T;
  using accumulator = T;
  static constexpr bool changes_elements = true;
  static constexpr T infinite = infinity<T, Semiring::infinity_is_positive>();

  Semiring semiring;

  template <class Edge>
  CB_HOST_DEVICE static T prepare(Edge x) {
    // NOLINTNEXTLINE(bugprone-signed-char-misuse): an int8_t is a number here
    return x == infinity<Edge, Semiring::infinity_is_positive>() ? infinite / 2 : static_cast<T>(x);
  }
  CB_HOST_DEVICE static T zero() { return infinite; }
  CB_HOST_DEVICE static T term(T a, T b) { return a + b; }
  CB_HOST_DEVICE T step(T sum, T a, T b) const { return semiring.add(sum, term(a, b)); }
  CB_HOST_DEVICE static T settle(T sum) {
    return (infinite > 0 ? sum > infinite / 4 : sum < infinite / 4) ? infinite : sum;
  }
};

}  // namespace cb::detail
