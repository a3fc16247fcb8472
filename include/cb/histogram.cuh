// Reductions by key. Each call takes an optional strategy first.
#pragma once

#include <cb/core/runtime/hide_macros.cuh>

#include <cb/algorithms/histogram/atomic.cuh>
#include <cb/algorithms/histogram/best.cuh>
#include <cb/algorithms/histogram/by_reducer.cuh>
#include <cb/algorithms/histogram/checks.cuh>
#include <cb/algorithms/histogram/cub.cuh>
#include <cb/algorithms/histogram/reproducible.cuh>
#include <cb/algorithms/histogram/shared_atomic.cuh>
#include <cb/algorithms/histogram/wide_table.cuh>
#include <cb/algorithms/reduce/named.cuh>
#include <cb/core/operand/overlap.cuh>
#include <cb/functor.cuh>
#include <cb/operand.cuh>

namespace CB_LOCAL cb {

/// The strategies of `histogram`, for `for_each_strategy`.
inline constexpr std::tuple histogram_strategies{via::atomic, via::shared_atomic, via::cub,
                                                 via::best};
/// The strategies of `scatter_reduce`, for `for_each_strategy`.
inline constexpr std::tuple scatter_reduce_strategies{via::atomic, via::shared_atomic,
                                                      via::reproducible, via::best};

namespace detail {

template <class T>
concept output_view = output_like<T> && is_view<node_t<T>>;

struct histogram_call {
  CB_USAGE(
      "cb::histogram: write histogram([via,] x, counts, lo, hi), where counts is an array that "
      "isn't const")

  template <operand_like X, output_view Counts, number Lo, number Hi>
  static void run(const strategy_like auto& via, X& input, Counts& output, const Lo& lo,
                  const Hi& hi) {
    const char* const call = "histogram";
    const auto x = detail::as_input(input);
    const auto counts = detail::as_node(output);
    static_assert(
        counts.rank == 1 && std::integral<element_t<Counts>> && sizeof(element_t<Counts>) >= 4,
        "cb::histogram: counts must be a row of 32- or 64-bit integers");
    detail::check_overlap(call, in_place::forbidden, counts, x);
    detail::with_binning<element_t<X>>(call, lo, hi, counts.size(), [&](const auto& bin_of) {
      detail::perform(via, call, [&](const context& ctx) {
        if (counts.size() == 0) return;
        if (x.size() == 0) return detail::clear_counts(ctx, counts);
        const auto merged = detail::plan_any_order(x);
        detail::count_without_overflow(ctx, x.through(merged), counts,
                                       [&](const auto& samples, const auto& into) {
                                         detail::run_rung<algorithm::histogram>(
                                             via, ctx, detail::checked(ctx, samples), into, bin_of);
                                       });
      });
    });
  }
};

template <class Values, class Keys, class Out>
void check_scatter(const char* call, const Values& values, const Keys& keys, const Out& out,
                   bool suits_order) {
  static_assert(Keys::rank == 1 && integer<value_t<Keys>>,
                "cb::scatter_reduce: keys must be a row of integers");
  static_assert(Values::rank == Out::rank && Out::rank <= 2,
                "cb::scatter_reduce: values are (n) and out (k), or values (n, d) and out (k, d)");
  require(values.extent(0) == keys.size(), call, "values is ", values.shape(), " but keys is ",
          keys.shape());
  require(values.shape().with(0, 0) == out.shape().with(0, 0), call, "values is ", values.shape(),
          " but out is ", out.shape());
  require<unsupported_error>(suits_order, call,
                             "updates come in any order, and this operator isn't known to commute: "
                             "see cb::commutative, or use via::reproducible");
  detail::check_overlap(call, in_place::forbidden, out, values, keys);
}

struct scatter_reduce_call {
  CB_USAGE(
      "cb::scatter_reduce: write scatter_reduce([via,] values, keys, out, op), where op is an "
      "operator or a reducer, and out isn't const")

  template <strategy_like S, operand_like Values, writable_operand Out,
            reducer_like<element_t<Values>> Reducer>
  static void run(const S& via, Values& given_values, operand_like auto& given_keys, Out& output,
                  const Reducer& reducer) {
    const char* const call = "scatter_reduce";
    const auto values = detail::as_input(given_values);
    const auto keys = detail::as_input(given_keys);
    const auto out = detail::as_node(output);
    detail::check_scatter(call, values, keys, out,
                          keeps_order<S> || reorderable<Reducer, decltype(values)>);
    detail::require_room_for_indices<reducer_result_t<Reducer, element_t<Values>>>(call, out,
                                                                                   keys.size());
    const auto rows = detail::with_rank<2>(detail::widened_for_serial_sums<S, Reducer>(values), 1);
    detail::perform(via, call, [&](const context& ctx) {
      if (out.size() == 0) return detail::check_keys(ctx, keys, out.extent(0));
      if constexpr (keeps_order<S>) {
        auto by_columns = cb::transposed(detail::with_rank<2>(out, 1));
        detail::reduce_in_key_order(
            ctx, rows, keys, out.extent(0), reducer,
            optional_results<element_t<Values>, Reducer, decltype(by_columns)>(reducer,
                                                                               by_columns));
      } else {
        detail::scatter_by_reducer(via, ctx, rows,
                                   detail::keys_for(keys, rows.shape(), out.extent(0)),
                                   detail::with_rank<2>(out, 1), reducer);
      }
    });
  }

  template <strategy_like S, operand_like Values, operand_like Keys, output_view Out, class Op>
    requires(!reducer_like<Op, element_t<Values>>)
  static void run(const S& via, Values& given_values, Keys& given_keys, Out& output, const Op& op) {
    const char* const call = "scatter_reduce";
    const auto values = detail::as_input(given_values);
    const auto keys = detail::as_input(given_keys);
    const auto out = detail::as_node(output);
    detail::check_scatter(call, values, keys, out, keeps_order<S> || commutes<Op, element_t<Out>>);

    using wide = table_t<element_t<Out>, element_t<Values>, Op>;
    const auto rows = detail::with_rank<2>(detail::converted_for<tensor_view<wide, 2>>(values), 1);
    detail::perform(via, call, [&](const context& ctx) {
      if (values.size() == 0 || out.size() == 0)
        return detail::check_keys(ctx, keys, out.extent(0));
      detail::through_table<wide>(
          ctx, detail::with_rank<2>(out, 1), [&](const tensor_view<wide, 2>& table) {
            if constexpr (keeps_order<S>) {
              detail::reduce_in_key_order(
                  ctx, rows, keys, out.extent(0), applying<Op>{op},
                  updating_results<wide, Op>{flat(cb::transposed(table)), op});
            } else {
              detail::scatter_rows(via, ctx, rows,
                                   detail::keys_for(keys, rows.shape(), out.extent(0)), table, op);
            }
          });
    });
  }
};

}  // namespace detail

/// `histogram([via,] x, counts, lo, hi)` overwrites `counts` with how many samples fall in each of
/// as many equal bins from lo to hi. The last includes hi, unless the samples and both bounds are
/// integers. It ignores NaN and outliers. `counts` is a row of 32- or 64-bit integers.
/// \throws argument_error unless `lo` is below `hi`, `counts` lies apart from `x`, and each count
/// fits.
///
/// ```cpp
/// thrust::device_vector<int> counts(2);
/// cb::histogram(cb::iota(10), counts, 0, 6);
/// assert(counts[0] == 3 && counts[1] == 3);
/// ```
inline constexpr detail::front_door<detail::histogram_call> histogram;

/// `scatter_reduce([via,] values, keys, out, op)` does `out[keys[i]] = op(out[keys[i]], values[i])`
/// for each key but -1, which means "no group". Values of shape (n, d) go to the rows of an `out`
/// of shape (k, d). Each result converts to the type of `out` once, after all its updates. `op`
/// must commute, except under `via::reproducible`, which keeps the values' order and gives the same
/// bits in every run.
///
/// With a reducer in place of `op`, it overwrites `out` with each key's reduction. A key with no
/// values gets the reducer's `empty`, or NaN for a mean or a variance, and is otherwise left alone.
/// \throws argument_error if the shapes don't fit, another key is out of range, or the output
/// overlaps an input.
/// \throws unsupported_error if the operator must commute, and isn't known to: see `commutative`.
///
/// ```cpp
/// thrust::device_vector<int> totals(2);
/// cb::scatter_reduce(cb::iota(6), cb::iota(6) / 3, totals, cb::max);
/// assert(totals[0] == 2 && totals[1] == 5);
/// ```
inline constexpr detail::front_door<detail::scatter_reduce_call> scatter_reduce;

}  // namespace cb

#include <cb/core/runtime/restore_macros.cuh>
