// The functors that take an element of a product from its sum to what is stored. Each is called as
// `(sum, values...)` if the product has operands for it, and else as `(sum, batch, i, j)`.
#pragma once

#include <cb/core/operand/folded.cuh>
#include <cb/core/operand/output.cuh>
#include <cb/core/operand/plan.cuh>

#include <tuple>

namespace cb {
namespace detail {

struct no_epilogue {
  static constexpr bool never_shrinks = true;
  template <class Sum>
  CB_HOST_DEVICE Sum operator()(const Sum& sum, index_t /*batch*/, index_t /*i*/,
                                index_t /*j*/) const {
    return sum;
  }
};

template <class F, class... Operands>
struct user_epilogue {
  F f;
  std::tuple<Operands...> operands;
};

/// `index_t`, once for each number of a pack. nvcc loses the pack in a plain alias.
template <int N>
using as_index = std::enable_if_t<(N >= 0), index_t>;

template <class F, class... Args>
concept takes = requires(F& f, const Args&... args) { f(args...); };

/// `f(args...)`, as the output stores it.
template <class Stored, class F, class... Args>
CB_HOST_DEVICE Stored call_epilogue(const F& f, const Args&... args) {
  static_assert(
      takes<F, Args...>,
      "cb::epilogue: f takes the sum, and then a value for each operand. With no operand, it "
      "takes the sum, an index for each batch axis, i and j");
  return detail::convert<Stored>(detail::call_functor(f, args...));
}

/// A user's functor of its operands' values.
template <class Stored, class F>
struct operand_epilogue {
  F f;

  template <class... Values>
  CB_HOST_DEVICE Stored operator()(const Values&... values) const {
    return detail::call_epilogue<Stored>(f, values...);
  }
};

/// Which operand of a product is a vector, if either is.
enum class vector_side : std::uint8_t { neither, left, right };

/// A user's functor, which takes an index for each of the call's batch axes, and then i and j. It
/// may leave out the one that is always 0 in a product with a vector.
template <class Stored, int BatchAxes, vector_side Vector, class F>
class indexed_epilogue {
 public:
  /// A functor with room for a view of a matrix is taken to read or write one. Its accesses then
  /// coalesce only if neighbouring lanes have neighbouring elements. This changes no result.
  static constexpr bool may_reach_matrices = sizeof(F) >= sizeof(tensor_view<char, 2>);

  indexed_epilogue(const F& f, const coords<BatchAxes + 2>& shape)
      : f_(f), place_(batches_of(shape)) {}

  template <class Sum>
  CB_HOST_DEVICE Stored operator()(const Sum& sum, index_t batch, index_t i, index_t j) const {
    return call(sum, place_(batch), i, j, std::make_integer_sequence<int, BatchAxes>{});
  }

 private:
  static constexpr int axes = greater(BatchAxes, 1);

  static coords<axes> batches_of(const coords<BatchAxes + 2>& shape) {
    coords<axes> batches{};
    for (int axis = 0; axis < BatchAxes; ++axis) batches[axis] = shape[axis];
    return batches;
  }

  template <class Sum, int... Axis>
  CB_HOST_DEVICE Stored call(const Sum& sum, [[maybe_unused]] const coords<axes>& batch, index_t i,
                             index_t j, std::integer_sequence<int, Axis...> /*all*/) const {
    if constexpr (Vector == vector_side::neither ||
                  takes<F, Sum, as_index<Axis>..., index_t, index_t>) {
      return detail::call_epilogue<Stored>(f_, sum, batch[Axis]..., i, j);
    } else {
      return detail::call_epilogue<Stored>(f_, sum, batch[Axis]...,
                                           Vector == vector_side::left ? j : i);
    }
  }

  F f_;
  unravel<axes> place_;
};

/// A user's epilogue as kernels call it, in a product of that shape.
template <class Stored, vector_side Vector, class F, class... Operands, int Rank>
auto functor_of(const user_epilogue<F, Operands...>& epilogue, const coords<Rank>& shape) {
  if constexpr (sizeof...(Operands) > 0) {
    return operand_epilogue<Stored, F>{epilogue.f};
  } else {
    return indexed_epilogue<Stored, Rank - 2, Vector, F>(epilogue.f, shape);
  }
}

template <class F, class Sum, class... Operands, int... Index>
auto result_with(std::integer_sequence<int, Index...> /*indices*/) {
  if constexpr (sizeof...(Operands) > 0) {
    return std::type_identity<result_t<F, Sum, value_t<Operands>...>>{};
  } else {
    return std::type_identity<result_t<F, Sum, as_index<Index>...>>{};
  }
}

/// What a user's functor returns, in a product of that rank.
template <class F, class Sum, int Rank, class... Operands>
using epilogue_result_t =
    typename decltype(detail::result_with<known_result_t<F>, Sum, Operands...>(
        std::make_integer_sequence<int, Rank>{}))::type;

/// `alpha * sum + beta * c`, whose operand is c. A zero `beta` hides even a NaN.
template <class Alpha, class Beta>
struct scaled_epilogue {
  static constexpr bool never_shrinks = integer<Alpha> && integer<Beta>;

  Alpha alpha;
  Beta beta;
  bool reads_operands;

  template <class Sum, class C>
  CB_HOST_DEVICE auto operator()(const Sum& sum, const C& c) const {
    const auto scaled = multiplies{}(alpha, sum);
    const auto with_c = [&] {
      return plus{}(scaled, multiplies{}(beta, detail::convert<single_t<C>>(c)));
    };
    return reads_operands ? with_c() : detail::convert<decltype(with_c())>(scaled);
  }
};

/// A complex number can be multiplied only by its own kind of real. An integer has more digits than
/// a `float`.
template <class Element, class Weight>
auto as_weight_of(const Weight& weight) {
  if constexpr (standard_complex<Element> && number<Weight>) {
    return detail::convert<typename Element::value_type>(weight);
  } else if constexpr (integer<Element> && std::same_as<single_t<Weight>, float>) {
    return detail::convert<double>(weight);
  } else {
    return weight;
  }
}

}  // namespace detail

/// Makes a product store `f(sum, values...)` in place of the sum, with a value from each operand.
/// The operands broadcast to the output, and one may be the output itself. Scalars may stand among
/// them. With no operand it is `f(sum, i, j)`, where an index for each batch axis comes before i,
/// and `f` may read `c(i, j)`. Either way, `f` runs once for each element.
///
/// ```cpp
/// const auto plus_j = [] __device__(float sum, cb::index_t, cb::index_t j) { return sum + j; };
/// cb::matmul(cb::view(a, m, k), cb::view(b, k, n), cb::view(c, m, n), cb::epilogue(plus_j));
/// assert(c[1] == 2 * k + 1);
/// cb::matmul(cb::view(a, m, k), cb::view(b, k, n), cb::view(c, m, n), cb::epilogue(cb::plus{},
/// y)); assert(c[1] == 2 * k + 3);
/// ```
template <class F, detail::operand_or_scalar... Operands>
constexpr auto epilogue(F f, Operands&&... operands) {
  detail::check_lambdas<F>();
  return detail::user_epilogue<F, decltype(detail::as_broadcastable(operands))...>{
      f, {detail::as_broadcastable(std::forward<Operands>(operands))...}};
}

}  // namespace cb
