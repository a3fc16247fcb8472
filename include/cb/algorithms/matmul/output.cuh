// Puts a product's output together: how wide its sums must be, and what its epilogue is given.
#pragma once

#include <cb/algorithms/common/product/arithmetic.cuh>
#include <cb/algorithms/matmul/product_output.cuh>
#include <cb/core/operand/output.cuh>

namespace cb::detail {

template <class S, class A, class B>
concept semiring_of = semiring_like<S, compute_t<S, element_t<A>>, compute_t<S, element_t<B>>>;

/// Otherwise a sum that is too large for the output may still have a result that fits it.
template <class Epilogue>
concept never_shrinks = requires { requires Epilogue::never_shrinks; };

template <class Semiring, class A, class B, class Stored, class Epilogue>
using accumulator_for =
    accumulator_t<Semiring, A, B,
                  std::conditional_t<multiplies_elements<Semiring> && !never_shrinks<Epilogue>,
                                     std::int64_t, Stored>>;

/// What the length of a path of integers is handed on as: the edges' own type, unless the output is
/// a wider integer.
template <class A, class B, class Stored>
using length_t =
    std::conditional_t<std::same_as<Stored, path_sum_t<A, B>> ||
                           (integer<Stored> && sizeof(Stored) > sizeof(common_t<A, B>)),
                       Stored, common_t<A, B>>;

/// Sums along paths are wider than their edges. This narrows one, infinity included.
template <class Semiring, class Length, class Epilogue>
struct path_epilogue {
  Epilogue epilogue;

  template <class Sum, class... Others>
  CB_HOST_DEVICE auto operator()(const Sum& sum, const Others&... others) const {
    return epilogue(detail::as_length<Length, Semiring::infinity_is_positive>(sum), others...);
  }
};

/// For a product of elements A and B. `c` and the epilogue's operands have rank 3.
template <class Semiring, class A, class B, int BatchAxes = 1, class C, class Epilogue,
          class... Operands>
auto make_output(const C& c, const Epilogue& epilogue, const Operands&... operands) {
  using stored = value_t<C>;
  static_assert(!has_children<C> || !std::same_as<Epilogue, no_epilogue>,
                "cb::matmul: to store in a zip, give a cb::epilogue that returns a tuple");
  using sum = accumulator_for<Semiring, A, B, stored, Epilogue>;
  if constexpr (integer_paths<Semiring, A, B>) {
    constexpr bool goes_straight_out =
        std::same_as<Epilogue, no_epilogue> && number<stored> && !std::same_as<stored, bool>;
    using length = std::conditional_t<goes_straight_out, stored, length_t<A, B, stored>>;
    return product_output<sum, C, path_epilogue<Semiring, length, Epilogue>, BatchAxes,
                          Operands...>{c, {epilogue}, {operands...}};
  } else {
    return product_output<sum, C, Epilogue, BatchAxes, Operands...>{c, epilogue, {operands...}};
  }
}

template <class Stored>
struct value_part : std::type_identity<Stored> {};
template <class Value, class Index>
struct value_part<parts<Value, Index>> : std::type_identity<Value> {};
template <class Value>
struct value_part<indexed<Value>> : std::type_identity<Value> {};

/// What `matmul_reduce` gives its reducer, or its epilogue. That may be compared or averaged, so
/// products of integers take 64 bits, whatever the output. A sum, minimum or maximum of paths is as
/// wide as its output.
template <class Semiring, class A, class B, class Reducer = no_epilogue, class Stored = ignored>
constexpr auto reduced_type() {
  constexpr bool keeps_type =
      requires { typename Reducer::operator_type; } || requires { typename Reducer::extreme_type; };
  if constexpr (multiplies_elements<Semiring>) {
    return std::type_identity<accumulator_t<Semiring, A, B, std::int64_t>>{};
  } else if constexpr (integer_paths<Semiring, A, B> && keeps_type) {
    return std::type_identity<length_t<A, B, typename value_part<Stored>::type>>{};
  } else {
    return std::type_identity<term_t<Semiring, A, B>>{};
  }
}

template <class... Types>
using reduced_t = typename decltype(reduced_type<Types...>())::type;

}  // namespace cb::detail
