// Where values would go in a sorted row. Each call takes an optional strategy first.
#pragma once

#include <cb/core/runtime/hide_macros.cuh>

#include <cb/algorithms/search/best.cuh>
#include <cb/algorithms/search/naive.cuh>
#include <cb/core/operand/checked.cuh>
#include <cb/core/operand/index_limit.cuh>
#include <cb/core/operand/overlap.cuh>
#include <cb/core/operand/plan.cuh>
#include <cb/functor.cuh>
#include <cb/operand.cuh>

namespace CB_LOCAL cb {

/// The strategies of `lower_bound` and `upper_bound`, for `for_each_strategy`.
inline constexpr std::tuple search_strategies{via::naive, via::best};

namespace detail {

template <bool IsUpper>
struct bound_call {
  CB_USAGE(
      "cb::lower_bound, cb::upper_bound: write ([via,] sorted, x, out [, order]), where order is "
      "cb::descending or a comparator")

  template <operand_like Sorted, operand_like X, writable_operand Out, class... Order>
    requires(IsUpper ? optional_order<element_t<X>, element_t<Sorted>, Order...>
                     : optional_order<element_t<Sorted>, element_t<X>, Order...>)
  static void run(const strategy_like auto& via, Sorted& given, X& input, Out& output,
                  const Order&... order) {
    const char* const call = IsUpper ? "upper_bound" : "lower_bound";
    const auto sorted = detail::as_input(given);
    const auto x = detail::as_input(input);
    auto out = detail::as_node(output);
    static_assert(sorted.rank == 1 && out.rank == x.rank,
                  "cb: for a bound, sorted must have rank 1, and out the rank of x");
    require(out.shape() == x.shape(), call, "x is ", x.shape(), " but out is ", out.shape());
    require(sorted.size() <= largest_count<element_t<Out>> || x.size() == 0, call,
            "a bound may be ", sorted.size(), ", but out holds only up to ",
            largest_count<element_t<Out>>);
    detail::check_overlap(call, in_place::allowed, out, x);
    detail::check_overlap(call, in_place::forbidden, out, sorted);
    detail::perform(via, call, [&](const context& ctx) {
      if (x.size() == 0) return;
      const auto plan = detail::plan_any_order(x, out);
      auto row = detail::checked(ctx, sorted);
      auto needles = detail::checked(ctx, x.through(plan));
      auto by = detail::order_from(order...);
      detail::run_rung<algorithm::search>(
          via, ctx,
          bound_search<IsUpper, decltype(row), decltype(needles), decltype(out), decltype(by)>{
              row, flat(needles), flat(out.through(plan)), by});
    });
  }
};

}  // namespace detail

/// `lower_bound([via,] sorted, x, out [, order])` stores, for each element of x, how many of
/// `sorted` come before it. That row is sorted as by `sort` with that order. `out` has the shape of
/// `x`, and may be `x`.
/// \throws argument_error if the shapes differ, the type of `out` can't hold the size of `sorted`,
/// or operands overlap in another way.
///
/// ```cpp
/// cb::lower_bound(cb::iota(5) * 10, cb::iota(n) * 5, z);
/// assert(z[1] == 1 && z[2] == 1);
/// ```
inline constexpr detail::front_door<detail::bound_call<false>> lower_bound;

/// `upper_bound([via,] sorted, x, out [, order])` is the same, but also counts those that are
/// equal.
/// \throws argument_error as `lower_bound` does.
///
/// ```cpp
/// cb::upper_bound(cb::iota(5) * 10, cb::iota(n) * 5, z);
/// assert(z[1] == 1 && z[2] == 2);
/// ```
inline constexpr detail::front_door<detail::bound_call<true>> upper_bound;

}  // namespace cb

#include <cb/core/runtime/restore_macros.cuh>
