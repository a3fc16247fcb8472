// The way from a scatter's front door to its rung.
#pragma once

#include <cb/algorithms/common/keys.cuh>
#include <cb/algorithms/histogram/sums_apart.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// Whether the strategy is a rung that updates its output atomically, term by term.
template <class S>
concept updates_atomically =
    std::same_as<typename S::tag, tag::atomic> || std::same_as<typename S::tag, tag::shared_atomic>;

/// `values` and `keys` are (n, d), and `out` is (k, d). None is empty.
template <strategy_like S, class Values, class Keys, class T, class Op>
void scatter_rows(const S& via, const context& ctx, const Values& values, const Keys& keys,
                  const tensor_view<T, 2>& out, const Op& op) {
  const auto scatter = [&]<class Table>(const Table& table, const key_slots& /*all*/) {
    detail::run_rung<algorithm::scatter_reduce>(
        via, ctx,
        detail::checked(ctx, detail::converted_for<Table>(values),
                        detail::apply_lazily(has_group{}, keys)),
        detail::checked(ctx, keys), table, op);
  };
  if constexpr (updates_atomically<S>) {
    detail::with_sums_apart<Op>(ctx, out, out.extent(0), scatter);
  } else {
    scatter(out, {});
  }
}

}  // namespace detail
}  // namespace cb
