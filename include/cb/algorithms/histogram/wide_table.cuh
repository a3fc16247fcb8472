// A scatter updates its output in place, so each step rounds to the output's type. Where that would
// lose the answer, the updates go to a wider table in scratch, which is rounded once.
#pragma once

#include <cb/algorithms/histogram/algorithm.cuh>

namespace CB_LOCAL cb {
namespace detail {

template <class Op>
concept sums_or_multiplies = boils_down_to<Op, plus> || boils_down_to<Op, multiplies>;

/// The type in which `Value`s are combined into an output of T.
template <class T, class Value, class Op>
constexpr auto table_type() {
  if constexpr (!number<T> || !number<Value>) {
    return std::type_identity<T>{};
  } else if constexpr (integer<T> && integer<Value>) {
    // Sums and products have the same low bits, whenever the high ones are dropped.
    constexpr bool wraps = sums_or_multiplies<Op> && !std::same_as<T, bool>;
    return std::conditional<wraps, T, common_t<T, Value>>{};
  } else {
    constexpr bool as_it_is =
        std::same_as<common_t<T, Value>, T> && !(narrow_float<T> && sums_or_multiplies<Op>);
    return std::conditional<as_it_is, T, common_t<double, common_t<T, Value>>>{};
  }
}
template <class T, class Value, class Op>
using table_t = typename decltype(table_type<T, Value, Op>())::type;

/// An element that nothing changed keeps all its digits, though the table may not have held them.
struct rounded_back {
  template <class T, class Wide>
  CB_HOST_DEVICE T operator()(const T& before, const Wide& after) const {
    return !detail::is_nan(after) && detail::convert<Wide>(before) == after
               ? before
               : detail::convert<T>(after);
  }
};

/// Calls `scatter(table)` on a copy of `out` in the type `Wide`, and stores the result in `out`.
template <class Wide, class T, class Scatter>
void through_table(const context& ctx, const tensor_view<T, 2>& out, Scatter scatter) {
  if constexpr (std::same_as<Wide, T>) {
    scatter(out);
  } else {
    const scratch<Wide> storage(ctx, out.size());
    const auto table = detail::row_major(storage.data(), out.shape());
    detail::copy_operand(ctx, detail::apply_lazily(cast<Wide>{}, out), table);
    scatter(table);
    detail::copy_operand(ctx, detail::apply_lazily(rounded_back{}, out, table), out);
  }
}

}  // namespace detail
}  // namespace cb
