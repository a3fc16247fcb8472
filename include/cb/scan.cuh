// Scans: a reduction of each prefix. Each call takes an optional strategy first.
//
//   cb::scan(x, running, cb::max);                      // running[i] = max of x[0..i]
//   cb::scan(counts, offsets, cb::exclusive(cb::sum));  // offsets[i] = sum of counts[0..i-1]
#pragma once

#include <cb/runtime/hide_macros.cuh>

#include <cb/functor.cuh>
#include <cb/operand.cuh>
#include <cb/operand/overlap.cuh>
#include <cb/reduce/named.cuh>
#include <cb/scan/best.cuh>
#include <cb/scan/blelloch.cuh>
#include <cb/scan/hillis_steele.cuh>
#include <cb/scan/vendor.cuh>
#include <cb/scan/warp_shuffle.cuh>

namespace CB_LOCAL cb {

inline constexpr std::tuple scan_strategies{via::hillis_steele, via::blelloch, via::warp_shuffle,
                                            via::lookback,      via::thrust,   via::cub,
                                            via::best};

namespace detail {

template <bool Exclusive, class X, class Reducer>
void scan_elements(const strategy_like auto& via, const X& x, output_like auto& output,
                   const Reducer& given) {
  const char* const call = "scan";
  const auto out = detail::as_output(output, x.shape());
  static_assert(out.rank == X::rank, "cb::scan: x and out must have the same rank");
  require(out.shape() == x.shape(), call, "x is ", x.shape(), " but out is ", out.shape());
  detail::check_overlap(call, in_place::allowed, out, x);

  const auto reducer = detail::cheapest_equivalent<value_t<X>, value_t<decltype(out)>>(given);
  const auto merged = detail::merged_axes(row_major_order<X::rank>(), no_axis, x, out);
  using Out = std::decay_t<decltype(out)>;
  scan_results<std::decay_t<decltype(reducer)>, Out, Exclusive> results{
      reducer, flat<Out>(out.through(merged))};
  if constexpr (Exclusive)
    results.of_nothing.set(0, detail::convert<value_t<Out>>(reducer.template empty<value_t<X>>()));
  detail::perform(via, call, [&](const context& ctx) {
    if (x.size() > 0)
      detail::run_rung<algorithm::scan>(via, ctx, x.through(merged), reducer, results);
  });
}

struct scan_call {
  template <operand_like X, reducer_like<element_t<X>> Reducer>
  static void run(const strategy_like auto& via, X& x, output_like auto& out,
                  const Reducer& reducer) {
    detail::scan_elements<false>(via, detail::as_input(x), out, reducer);
  }

  template <operand_like X, reducer_like<element_t<X>> Reducer>
  static void run(const strategy_like auto& via, X& x, output_like auto& out,
                  const exclusive_of<Reducer>& exclusive) {
    static_assert(
        reduces_nothing<Reducer, element_t<X>>,
        "cb::exclusive: this reducer has no result for no elements: try cb::fold(init, op)");
    detail::scan_elements<true>(via, detail::as_input(x), out, exclusive.reducer);
  }
};

}  // namespace detail

/// `scan([via,] x, out, reducer)` stores at each row-major position the reduction of the elements
/// up to it, itself included. `out` may be `x`.
inline constexpr detail::front_door<detail::scan_call> scan;

}  // namespace cb

#include <cb/runtime/restore_macros.cuh>
