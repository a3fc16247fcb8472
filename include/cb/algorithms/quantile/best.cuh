// `best` counts in short rows, and selects by digits in others. With no GPU, host threads share out
// the rows, and call `std::nth_element`.
#pragma once

#include <cb/algorithms/common/copy.cuh>
#include <cb/algorithms/quantile/naive.cuh>
#include <cb/algorithms/quantile/selection.cuh>

#include <algorithm>
#include <vector>

namespace CB_LOCAL cb {
namespace detail {

inline constexpr index_t longest_for_counting = 24;

template <class X, class Out>
quantile_rows<X, Out> in_memory_order(const quantile_rows<X, Out>& rows) {
  const axis_plan<X, Out> plan(rows.x, rows.out, line_order::any);
  return {plan.input(rows.x), plan.output(rows.out), rows.rank, rows.fraction};
}

}  // namespace detail

template <>
struct rung<algorithm::quantile, detail::best_on_gpu> {
  template <class X, class Out>
  static void run(const context& ctx, const detail::quantile_rows<X, Out>& given) {
    using namespace detail;
    const auto rows = detail::in_memory_order(given);
    if (rows.length() <= longest_for_counting)
      return detail::run_as<algorithm::quantile, tag::naive>(ctx, rows);
    const auto as_rows = [&] {  // since they are read several times
      const scratch<value_t<X>> memory(ctx, rows.x.size());
      const auto dense = detail::row_major(memory.data(), rows.x.shape());
      detail::copy_operand(ctx, rows.x, dense);
      detail::select_quantiles(ctx, quantile_rows<tensor_view<const value_t<X>, X::rank>, Out>{
                                        dense, rows.out, rows.rank, rows.fraction});
    };
    if (detail::fastest_axis(rows.x) == X::rank - 1 || !detail::had_scratch(as_rows))
      detail::select_quantiles(ctx, rows);
  }
};

template <>
struct rung<algorithm::quantile, detail::best_on_cpu> {
  template <class X, class Out>
  static void run(const context& /*ctx*/, const detail::quantile_rows<X, Out>& given) {
    using namespace detail;
    const auto rows = detail::in_memory_order(given);
    const auto together = ceil_div<index_t>(1 << 14, rows.length());
    detail::parallel_chunks(rows.count(), together, [&](index_t first, index_t last) {
      std::vector<typename quantile_rows<X, Out>::key> keys(
          static_cast<std::size_t>(rows.length()));
      for (index_t r = first; r < last; ++r) {
        std::ranges::generate(keys, [row = rows(r), i = index_t{0}]() mutable { return row(i++); });
        const auto low = keys.begin() + rows.rank;
        std::ranges::nth_element(keys, low);
        const auto [high, greatest] =
            std::minmax_element(low + 1 == keys.end() ? low : low + 1, keys.end());
        rows.store(r, *low, *high, *greatest);
      }
    });
  }
};

}  // namespace cb
