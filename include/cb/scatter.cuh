// Stores at indices: the opposite of `take`. The call takes an optional strategy first.
#pragma once

#include <cb/core/runtime/hide_macros.cuh>

#include <cb/algorithms/common/keys.cuh>
#include <cb/algorithms/scatter/best.cuh>
#include <cb/algorithms/scatter/naive.cuh>
#include <cb/core/operand/overlap.cuh>
#include <cb/operand.cuh>

namespace CB_LOCAL cb {

/// The strategies of `scatter`, for `for_each_strategy`.
inline constexpr std::tuple scatter_strategies{via::naive, via::best};

namespace detail {

struct scatter_call {
  CB_USAGE("cb::scatter: write scatter([via,] values, indices, out), where out isn't const")

  template <operand_like Values, operand_like Indices, writable_operand Out>
  static void run(const strategy_like auto& via, Values& given_values, Indices& given_indices,
                  Out& output) {
    const char* const call = "scatter";
    const auto values = detail::as_input(given_values);
    const auto indices = detail::as_input(given_indices);
    const auto out = detail::as_node(output);
    static_assert(node_t<Indices>::rank == 1 && integer<element_t<Indices>>,
                  "cb::scatter: indices must be a row of integers");
    static_assert(node_t<Values>::rank == node_t<Out>::rank,
                  "cb::scatter: values are (n, ...) and out (k, ...), of the same rank");
    require(values.shape() == out.shape().with(0, indices.size()), call, "values is ",
            values.shape(), ", but there are ", indices.size(), " indices, and out is ",
            out.shape());
    detail::check_overlap(call, in_place::forbidden, out, values, indices);

    const index_t rows = out.extent(0);
    const auto is_used =
        detail::apply_lazily(has_group{}, detail::keys_for(indices, values.shape(), rows));
    detail::perform(via, call, [&](const context& ctx) {
      if (values.size() == 0 || out.size() == 0) return detail::check_keys(ctx, indices, rows);
      detail::run_rung<algorithm::scatter>(
          via, ctx, detail::checked(ctx, detail::converted_for<decltype(out)>(values), is_used),
          detail::checked(ctx, detail::keys_for(indices, indices.shape(), rows)), out);
    });
  }

  template <scalar_like T, operand_like Indices, writable_operand Out>
  static void run(const strategy_like auto& via, const T& value, Indices& indices, Out& out) {
    const auto values = detail::repeated(
        value, detail::as_node(out).shape().with(0, detail::as_input(indices).size()));
    run(via, values, indices, out);
  }
};

}  // namespace detail

/// `scatter([via,] values, indices, out)` does `out[indices[i]] = values[i]` for each index but -1,
/// and leaves the rest of `out` alone. Values of shape (n, ...) go to the rows of an `out` of shape
/// (k, ...), and a scalar goes to every element of those rows. Of equal indices, any one wins,
/// whole.
/// \throws argument_error if the shapes don't fit, another index is out of range, or the output
/// overlaps an input.
///
/// ```cpp
/// cb::scatter(cb::iota(3) + 10, cb::iota(3) * 2, z);
/// assert(z[2] == 11 && z[3] == 0);
/// ```
inline constexpr detail::front_door<detail::scatter_call> scatter;

}  // namespace cb

#include <cb/core/runtime/restore_macros.cuh>
