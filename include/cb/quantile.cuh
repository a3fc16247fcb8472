// Medians and other quantiles along an axis. The call takes an optional strategy first.
#pragma once

#include <cb/core/runtime/hide_macros.cuh>

#include <cb/algorithms/quantile/best.cuh>
#include <cb/core/operand/checked.cuh>
#include <cb/core/operand/interior.cuh>
#include <cb/core/operand/overlap.cuh>
#include <cb/functor.cuh>
#include <cb/operand.cuh>

namespace CB_LOCAL cb {

/// The strategies of `quantile`, for `for_each_strategy`.
inline constexpr std::tuple quantile_strategies{via::naive, via::best};

namespace detail {

struct quantile_call {
  CB_USAGE(
      "cb::quantile: write quantile([via,] x, axis, q, out), where q is one number from 0 to 1")

  template <operand_like X, writable_operand Out>
  static void run(const strategy_like auto& via, X& input, const std::integral auto& which,
                  const number auto& given_q, Out& output) {
    const char* const call = "quantile";
    const auto x = detail::as_input(input);
    const auto given = detail::as_node(output);
    constexpr int rank = x.rank;
    static_assert(has_order_key<element_t<X>>,
                  "cb::quantile: elements must be real numbers of up to 64 bits");
    static_assert(given.rank == rank || given.rank == rank - 1,
                  "cb::quantile: out has the axes of x, with that one dropped or kept as 1");
    const int axis = checked_axis(call, which, rank);
    const auto q = detail::convert<double>(given_q);
    const auto out = detail::with_rank<rank>(given, axis);
    const auto kept = x.shape().with(axis, 1);
    require(!detail::is_nan(q) && q >= 0 && q <= 1, call, "q is ", q, ", but must be from 0 to 1");
    require(out.shape() == kept, call, "x is ", x.shape(), ", so out must be ", kept,
            ", with or without axis ", axis, ", but it is ", given.shape());
    require(x.extent(axis) > 0 || out.size() == 0, call, "axis ", axis, " of ", x.shape(),
            " is empty");
    detail::check_overlap(call, in_place::forbidden, out, x);

    const double position = q * double(x.extent(axis) - 1);
    const index_t below = lesser(static_cast<index_t>(position), x.extent(axis) - 1);
    detail::perform(via, call, [&](const context& ctx) {
      if (out.size() == 0) return;
      const auto select_in_rows = [&]<class Results>(const auto& rows, const Results& results) {
        auto lines = detail::checked(ctx, rows);
        detail::run_rung<algorithm::quantile>(via, ctx,
                                              quantile_rows<decltype(lines), Results>{
                                                  lines, results, below, position - double(below)});
      };
      detail::apart_from_borders<1>(select_in_rows, detail::as_rows(x, axis),
                                    detail::as_rows(out, axis));
    });
  }
};

}  // namespace detail

/// `quantile([via,] x, axis, q, out)` stores the value that is the fraction q of the way through
/// each line, were it sorted. Between two elements it interpolates linearly, as NumPy does by
/// default, so 0.5 gives the median. A line with a NaN gives NaN. `out` has the axes of x, with
/// that one dropped or kept as 1. Elements are real numbers of up to 64 bits.
/// \throws argument_error if q is outside [0, 1], the axis is empty, the shapes don't fit, or `out`
/// overlaps `x`.
///
/// ```cpp
/// const thrust::device_vector<int> scores{5, 9, 1, 8};
/// thrust::device_vector<float> median(1);
/// cb::quantile(scores, 0, 0.5, median);
/// assert(median[0] == 6.5F);
/// ```
inline constexpr detail::front_door<detail::quantile_call> quantile;

}  // namespace cb

#include <cb/core/runtime/restore_macros.cuh>
