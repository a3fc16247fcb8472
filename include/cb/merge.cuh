// Two sorted rows as one. The call takes an optional strategy first.
#pragma once

#include <cb/core/runtime/hide_macros.cuh>

#include <cb/algorithms/merge/best.cuh>
#include <cb/algorithms/merge/merge_path.cuh>
#include <cb/core/operand/checked.cuh>
#include <cb/core/operand/overlap.cuh>
#include <cb/functor.cuh>
#include <cb/operand.cuh>

namespace CB_LOCAL cb {

/// The strategies of `merge`, for `for_each_strategy`.
inline constexpr std::tuple merge_strategies{via::merge_path, via::best};

namespace detail {

template <class A, class B>
concept mergeable = std::same_as<A, B> || (number<A> && number<B>);

struct merge_call {
  CB_USAGE(
      "cb::merge: write merge([via,] a, b, out [, order]), where a and b have numbers or one type, "
      "and order is cb::descending or a comparator")

  template <operand_like A, operand_like B, writable_operand Out, class... Order>
    requires mergeable<element_t<A>, element_t<B>> &&
             optional_order<element_t<A>, element_t<B>, Order...>
  static void run(const strategy_like auto& via, A& first, B& second, Out& output,
                  const Order&... order) {
    const char* const call = "merge";
    const auto a = detail::as_input(first);
    const auto b = detail::as_input(second);
    const auto out = detail::as_node(output);
    static_assert(a.rank == 1 && b.rank == 1 && out.rank == 1,
                  "cb::merge: a, b and out must have rank 1");
    require(out.size() == a.size() + b.size(), call, "a is ", a.shape(), " and b is ", b.shape(),
            ", but out is ", out.shape());
    detail::check_overlap(call, in_place::forbidden, out, a, b);
    using both = tensor_view<common_t<element_t<A>, element_t<B>>, 1>;
    detail::perform(via, call, [&](const context& ctx) {
      if (out.size() == 0) return;
      detail::run_rung<algorithm::merge>(
          via, ctx, detail::checked(ctx, detail::converted_for<both>(a)),
          detail::checked(ctx, detail::converted_for<both>(b)), out, detail::order_from(order...));
    });
  }
};

}  // namespace detail

/// `merge([via,] a, b, out [, order])` stores the elements of two rows, each of which is sorted as
/// by `sort` with that order, as one sorted row. Of equal elements, a's come first.
/// \throws argument_error unless `out` is as long as both together, and overlaps neither.
///
/// ```cpp
/// thrust::device_vector<int> all(6);
/// cb::merge(cb::iota(3) * 2, cb::iota(3) * 3, all);
/// assert(all[3] == 3 && all[4] == 4);
/// ```
inline constexpr detail::front_door<detail::merge_call> merge;

}  // namespace cb

#include <cb/core/runtime/restore_macros.cuh>
