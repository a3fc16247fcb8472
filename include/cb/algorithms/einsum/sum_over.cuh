// The einsums that need no product: a copy, or a reduction, of one operand.
#pragma once

#include <cb/algorithms/common/product/arithmetic.cuh>
#include <cb/algorithms/common/reduction/nothing.cuh>
#include <cb/algorithms/einsum/lettered.cuh>
#include <cb/algorithms/reduce/best.cuh>
#include <cb/algorithms/reduce_axis/best.cuh>
#include <cb/core/operand/checked.cuh>

namespace CB_LOCAL cb {
namespace detail {

template <class Semiring, class T>
struct semiring_adder {
  static constexpr bool commutes = adds_in_any_order<Semiring, T>;
  Semiring semiring;

  CB_HOST_DEVICE T operator()(const T& a, const T& b) const { return semiring.add(a, b); }
};

/// The semiring's sum of T's.
template <class T, class Semiring>
auto reducer_of_semiring([[maybe_unused]] const Semiring& semiring) {
  if constexpr (std::same_as<Semiring, plus_times>) {
    return sum_reducer{};
  } else {
    using term = compute_t<Semiring, T>;
    return cb::fold(semiring.template zero<term>(), semiring_adder<Semiring, term>{semiring});
  }
}

/// Reduces the last `Count` axes of x, which may be none or all. `out` has the others, or else one
/// element.
template <int Count, class X, class Reducer, class Out>
void sum_over(const context& ctx, const X& x, [[maybe_unused]] const Reducer& reducer,
              const Out& out) {
  using best = strategy<tag::best>;
  if constexpr (Count == 0) {
    detail::copy_operand(ctx, detail::checked(ctx, detail::converted_for<Out>(x)), out);
  } else if (x.size() == 0) {
    detail::store_result_of_nothing<value_t<X>>(ctx, reducer, out);
  } else if constexpr (Count == X::rank) {
    detail::run_rung<algorithm::reduce>(best{}, ctx, detail::checked(ctx, x), reducer, out);
  } else {
    const auto results = detail::with_rank<Out::rank + 1>(out, Out::rank);
    if constexpr (Count == 1) {
      detail::run_rung<algorithm::reduce_axis>(best{}, ctx, detail::checked(ctx, x), reducer,
                                               results);
    } else {
      detail::reduce_last_axes<tag::best, Count>(ctx, detail::checked(ctx, x), reducer, results);
    }
  }
}

}  // namespace detail
}  // namespace cb
