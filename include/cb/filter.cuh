// Filters, which keep some elements, in order. Each call takes an optional strategy first.
#pragma once

#include <cb/core/runtime/hide_macros.cuh>

#include <cb/algorithms/common/copy.cuh>
#include <cb/algorithms/filter/best.cuh>
#include <cb/algorithms/filter/candidates.cuh>
#include <cb/algorithms/filter/cub.cuh>
#include <cb/core/operand/overlap.cuh>
#include <cb/functor.cuh>
#include <cb/operand.cuh>

namespace CB_LOCAL cb {

/// The strategies of `copy_if`, for `for_each_strategy`.
inline constexpr std::tuple copy_if_strategies{via::naive, via::lookback, via::cub, via::best};

namespace detail {

template <class Candidates, class Out, class Count>
void keep_chosen(const strategy_like auto& via, const context& ctx, const Candidates& x,
                 const Out& out, const Count& count, index_t row_length) {
  detail::check_overlap(ctx.call, in_place::forbidden, out, x);
  if (x.size() == 0)
    return detail::copy_operand(ctx, detail::repeated(value_t<Count>{}, count.shape()), count);
  const auto merged = [](const auto& node) { return node.through(detail::plan_row_major(node)); };
  const bool count_fits = x.size() / row_length <= largest_count<value_t<Count>>;
  detail::run_rung<algorithm::copy_if>(
      via, ctx, detail::checked(ctx, merged(x)),
      kept_elements<Out, Count>{flat(merged(out)), count, row_length,
                                count_fits ? reporter() : reporter(ctx)});
}

template <class Candidates, class Count>
void keep_elements(const strategy_like auto& via, const context& ctx, const Candidates& x,
                   output_like auto& output, const Count& count) {
  const auto out = detail::as_output(output, coords<1>{0});
  static_assert(out.rank == 1, "cb::copy_if: chosen elements go to an out of rank 1");
  detail::keep_chosen(via, ctx, x, out, count, 1);
}

/// Rows are kept as elements are, by a mask that repeats along them.
template <class X, class Mask, class Count>
void keep_by_mask(const strategy_like auto& via, const context& ctx, const X& x, const Mask& mask,
                  output_like auto& output, const Count& count) {
  if constexpr (Mask::rank == X::rank) {
    require(x.shape() == mask.shape(), ctx.call, "x is ", x.shape(), " but mask is ", mask.shape());
    detail::with_masked(x, mask, [&](const auto& candidates) {
      detail::keep_elements(via, ctx, candidates, output, count);
    });
  } else {
    const auto out = detail::as_output(output, x.shape().with(0, 0));
    static_assert(
        X::rank == 2 && Mask::rank == 1 && out.rank == 2,
        "cb::copy_if: mask has the shape of x, or x is (n, d), mask is (n) and out is (k, d)");
    require(mask.size() == x.extent(0), ctx.call, "x is ", x.shape(), " but mask is ",
            mask.shape());
    require(out.extent(1) == x.extent(1), ctx.call, "x is ", x.shape(), " but out is ",
            out.shape());
    if (x.extent(1) == 0)  // empty rows are still counted
      return detail::keep_elements(
          via::naive, ctx, detail::apply_lazily(chosen_by_mask{}, mask, mask), discard, count);
    const auto of_rows = detail::broadcast(ctx.call, detail::with_rank<2>(mask, 1), x.shape());
    detail::keep_chosen(via, ctx, detail::apply_lazily(chosen_by_mask{}, x, of_rows), out, count,
                        x.extent(1));
  }
}

struct copy_if_call {
  CB_USAGE("cb::copy_if: write copy_if([via,] x, mask, out) or copy_if([via,] x, out, predicate)")

  static index_t run(const strategy_like auto& via, operand_like auto& x, operand_like auto& mask,
                     output_like auto& out) {
    return counted(via, [&](const context& ctx, const auto& count) {
      detail::keep_by_mask(via, ctx, detail::as_input(x), detail::as_input(mask), out, count);
    });
  }

  template <class Predicate>
    requires(!operand_like<Predicate> && !output_like<Predicate>)
  static index_t run(const strategy_like auto& via, operand_like auto& x, output_like auto& out,
                     const Predicate& predicate) {
    return counted(via, [&](const context& ctx, const auto& count) {
      detail::keep_elements(
          via, ctx,
          detail::apply_lazily(chosen_by_predicate<Predicate>{predicate}, detail::as_input(x)), out,
          count);
    });
  }

 private:
  static index_t counted(const strategy_like auto& via, const auto& filter) {
    return detail::await_value<index_t>(via.make_context("copy_if"),
                                        [&](const context& ctx, index_t* count) {
                                          filter(ctx, detail::row_major(count, coords<1>{1}));
                                        });
  }
};

struct copy_if_into_call {
  CB_USAGE(
      "cb::copy_if_into: write copy_if_into([via,] x, mask, out, count), where count is an output "
      "of one element")

  static void run(const strategy_like auto& via, operand_like auto& input,
                  operand_like auto& given_mask, output_like auto& out,
                  output_like auto& given_count) {
    const char* const call = "copy_if_into";
    const auto x = detail::as_input(input);
    const auto mask = detail::as_input(given_mask);
    const auto count = detail::as_output(given_count, coords<1>{1});
    require(count.size() == 1, call, "count must have one element, but it is ", count.shape());
    detail::check_overlap(call, in_place::forbidden, count, x, mask,
                          detail::as_output(out, count.shape()));
    detail::perform(via, call, [&](const context& ctx) {
      detail::keep_by_mask(via, ctx, x, mask, out, count.through(whole(coords<1>{1})));
    });
  }
};

}  // namespace detail

/// `copy_if([via,] x, mask, out)` and `copy_if([via,] x, out, predicate)` store the chosen
/// elements, as far as `out` has room, and return how many were chosen. A mask of (n) chooses among
/// the rows of an x of (n, d). Order is kept.
/// \throws argument_error if the shapes don't fit, or if the output overlaps an input.
///
/// ```cpp
/// x[4] = 9;
/// assert(cb::copy_if(x, cb::view(x) >= 2, z) == 1 && z[0] == 9);
/// ```
inline constexpr detail::front_door<detail::copy_if_call> copy_if;

/// `copy_if_into([via,] x, mask, out, count)` is `copy_if`, but leaves the number chosen in an
/// output of one element, so that the host needn't wait.
/// \throws argument_error if `count` has another size, or as `copy_if` does.
///
/// ```cpp
/// cb::copy_if_into(x, cb::view(x) >= 1, z, cb::view(y, 1));
/// assert(y[0] == n);
/// ```
inline constexpr detail::front_door<detail::copy_if_into_call> copy_if_into;

}  // namespace cb

#include <cb/core/runtime/restore_macros.cuh>
