// Values that follow their keys. Small ones travel with them through a radix sort. Otherwise the
// keys are sorted with their indices, and each value, or row of values, then moves once.
#pragma once

#include <cb/algorithms/common/copy.cuh>
#include <cb/algorithms/sort/radix.cuh>
#include <cb/core/operand/border.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// By the strategy's rung. The keys are a row with some elements, and `values` may be they.
template <strategy_like S, class Keys, class Values, class Indices, class Order>
void sort_row(const S& via, const context& ctx, const Keys& keys, const Values& values,
              const Indices& indices, const Order& order) {
  auto x = detail::as_rows(keys, 0);
  auto out = detail::as_rows(cb::zip(values, indices), 0);
  detail::run_rung<algorithm::sort>(via, ctx, rows_to_sort<decltype(x), decltype(out)>{{x, out}},
                                    order);
}

template <class S, class Order, class Key>
concept may_use_radix_sort = std::same_as<typename S::tag, tag::best> && has_radix_sort<Order, Key>;

template <class X, class Out>
bool shares_memory(const X& x, const Out& out) {
  bool shares = false;
  detail::for_each_footprint(out, [&](const footprint& written) {
    detail::for_each_footprint(x, [&](const footprint& read) { shares |= written.overlaps(read); });
  });
  return shares;
}

/// There are some keys. `x` and `out` have a row for each, unless `out` is `discard`. Neither input
/// is checked yet. Only a radix sort gains from knowing the keys' `bits`.
template <strategy_like S, class Keys, class X, class KeysOut, class Out, class Order>
void sort_pairs(const S& via, const context& ctx, const Keys& given_keys, const X& x,
                const KeysOut& keys_out, const Out& out, const Order& order,
                [[maybe_unused]] bit_range bits = {}) {
  constexpr bool has_values = !std::same_as<value_t<Out>, ignored>;
  const auto keys = detail::checked(ctx, given_keys);
  const auto nothing = detail::as_output(discard, keys.shape());
  if constexpr (may_use_radix_sort<S, Order, value_t<Keys>> &&
                (!has_values || (X::rank == 1 && is_radix_value<value_t<X>>))) {
    if (suits_radix_sort(1, keys.size())) {
      if constexpr (has_values) {
        return detail::radix_sort<Order::is_descending>(ctx, keys, detail::checked(ctx, x),
                                                        keys_out, out, bits);
      } else {
        return detail::radix_sort<Order::is_descending>(ctx, keys, nothing, keys_out, nothing,
                                                        bits);
      }
    }
  }
  if constexpr (has_values) {
    require_short_indices(ctx, keys.size());
    // The values may read what the sorted keys replace, or be replaced themselves.
    const bool is_in_place = detail::shares_memory(x, out) || detail::shares_memory(x, keys_out);
    const scratch<sort_index> memory(ctx, keys.size());
    const scratch<value_t<X>> saved(ctx, is_in_place ? x.size() : 0);
    const auto indices = detail::row_major(memory.data(), keys.shape());
    const auto copy = detail::row_major(saved.data(), x.shape());
    const auto gather_from = [&](const auto& values) {
      const auto rows = detail::take_from<false>(values, 0, detail::as_input(indices),
                                                 detail::fill_of<value_t<X>>(border::clamp));
      if (x.size() > 0) detail::copy_operand(ctx, detail::converted_for<Out>(rows), out);
    };
    if (is_in_place) detail::copy_operand(ctx, detail::checked(ctx, x), copy);
    detail::sort_row(via, ctx, keys, keys_out, indices, order);
    is_in_place ? gather_from(detail::as_input(copy)) : gather_from(detail::checked(ctx, x));
  } else {
    detail::sort_row(via, ctx, keys, keys_out, nothing, order);
  }
}

}  // namespace detail
}  // namespace cb
