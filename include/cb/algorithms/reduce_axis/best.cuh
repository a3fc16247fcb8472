// `best` is `vectorized`, or else host threads.
#pragma once

#include <cb/algorithms/common/reduction/axis_host.cuh>
#include <cb/algorithms/common/reduction/borders.cuh>
#include <cb/algorithms/reduce_axis/pooling.cuh>
#include <cb/algorithms/reduce_axis/several_axes.cuh>
#include <cb/algorithms/reduce_axis/vectorized.cuh>

namespace CB_LOCAL cb {

template <>
struct rung<algorithm::reduce_axis, detail::best_on_gpu> {
  template <class X, class Reducer, class Out>
  static void run(const context& ctx, const X& x, const Reducer& reducer, const Out& out) {
    if (detail::pool<detail::best_on_gpu, 1>(ctx, x, reducer, out)) return;
    detail::reduce_apart_from_borders<1>(ctx, x, reducer, out, [&](const auto&... part) {
      detail::run_as<algorithm::reduce_axis, tag::vectorized>(ctx, part...);
    });
  }
};

template <>
struct rung<algorithm::reduce_axis, detail::best_on_cpu> {
  template <class X, class Reducer, class Out>
  static void run(const context& ctx, const X& x, const Reducer& reducer, const Out& out) {
    if (detail::pool<detail::best_on_cpu, 1>(ctx, x, reducer, out)) return;
    detail::reduce_apart_from_borders<1>(ctx, x, reducer, out, [&](const auto&... part) {
      detail::reduce_axis_on_host(ctx, part...);
    });
  }
};

namespace detail {

/// A first pass at full speed takes the longest of the last `Count` axes that it can, if that
/// leaves few states. What is left is read lazily.
template <class Tag, int Count, class X, class Reducer, class Out>
void reduce_in_passes(const context& ctx, const X& x, const Reducer& reducer, const Out& out) {
  using state = state_t<Reducer, X>;
  const auto lazily = [&](const auto& rest, const auto& by) {
    const auto rows = detail::lazy_rows(rest, out);
    if constexpr (on_gpu || std::same_as<Tag, best_on_gpu>) {
      detail::reduce_rows_in_slices<1>(ctx, rows, by, out);
    } else {
      detail::reduce_rows_on_host(ctx, rows, by, out);
    }
  };
  const first_pass_axis<X> first(x, X::rank - Count, !reorderable<Reducer, X>);
  const auto left = first.joined.shape.with(first.axis, 1);
  const bool takes_all = left.product() == out.size();
  const auto with_first_pass = [&] {
    const scratch<state> states(ctx, takes_all ? 0 : left.product());
    const auto [elements, by] = detail::for_first_pass(x, X::rank - Count, reducer);
    const state_sink<state, Reducer, Out> sink{states.data(), reducer, flat(out)};
    detail::run_as<algorithm::reduce_axis, Tag>(
        ctx, detail::as_rows(elements.through(first.joined), first.axis), by,
        detail::as_rows(detail::row_major(sink, left), first.axis));
    if (!takes_all) lazily(detail::row_major(states.data(), left), detail::resume(reducer));
  };
  const bool leaves_few = takes_all || first.length() * sizeof(value_t<X>) >= 16 * sizeof(state);
  if constexpr (on_gpu || std::same_as<Tag, best_on_gpu>) {
    if (!leaves_few && detail::reduce_by_single_threads<Count>(ctx, x, reducer, out)) return;
  }
  if (!leaves_few || !detail::had_scratch(with_first_pass)) lazily(x, reducer);
}

/// `best`, or a half of it, for the last `Count` axes of x.
template <class Tag, int Count, class X, class Reducer, class Out>
void reduce_last_axes(const context& ctx, const X& x, const Reducer& reducer, const Out& out) {
  if (detail::pool<Tag, Count>(ctx, x, reducer, out)) return;
  detail::reduce_apart_from_borders<Count>(ctx, x, reducer, out, [&](const auto&... part) {
    detail::reduce_in_passes<Tag, Count>(ctx, part...);
  });
}

}  // namespace detail
}  // namespace cb
