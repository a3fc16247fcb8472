// Each element transformed by a reduction of its line. Each call takes an optional strategy first.
#pragma once

#include <cb/core/runtime/hide_macros.cuh>

#include <cb/algorithms/normalize/best.cuh>
#include <cb/algorithms/normalize/naive.cuh>
#include <cb/algorithms/normalize/norms.cuh>
#include <cb/algorithms/normalize/tiled.cuh>
#include <cb/algorithms/reduce/named.cuh>
#include <cb/core/operand/interior.cuh>
#include <cb/core/operand/overlap.cuh>
#include <cb/functor.cuh>
#include <cb/operand.cuh>

namespace CB_LOCAL cb {

/// The strategies of `reduce_transform`, `softmax` and the norms, for `for_each_strategy`.
inline constexpr std::tuple reduce_transform_strategies{via::naive, via::tiled, via::best};

namespace detail {

struct as_tuple {
  template <class... Values>
  CB_HOST_DEVICE cuda::std::tuple<Values...> operator()(index_t /*shape_only*/,
                                                        const Values&... values) const {
    return {values...};
  }
};

template <class X, class Reducer, class F, class... Others>
void transform_lines(const strategy_like auto& via, const char* call, const X& x, index_t which,
                     const Reducer& reducer, output_like auto& output, const F& f,
                     const Others&... others) {
  const int axis = checked_axis(call, which, X::rank);
  const auto out = detail::as_output(output, x.shape());
  static_assert(out.rank == X::rank, "cb: a normalization's output must have the rank of x");
  require(out.shape() == x.shape(), call, "x is ", x.shape(), " but out is ", out.shape());
  const auto tuples = detail::apply_lazily(as_tuple{}, detail::repeated(index_t{}, x.shape()),
                                           detail::broadcast(call, others, x.shape())...);
  detail::check_overlap(call, in_place::allowed, out, x, tuples);

  using stored = with_others<value_t<decltype(out)>, F>;
  const line_job<X, Reducer, std::decay_t<decltype(tuples)>, std::decay_t<decltype(out)>, stored>
      job{x, reducer, tuples, out, {f}};
  detail::perform(via, call, [&](const context& ctx) {
    if (x.size() == 0) return;
    const auto rows =
        job.with_operands([&](const auto& node) { return detail::as_rows(node, axis); });
    const auto transform_rows = [&](const auto&... operands) {
      detail::run_rung<algorithm::reduce_transform>(via, ctx,
                                                    job.with(detail::checked(ctx, operands)...));
    };
    detail::apart_from_borders<1>(transform_rows, rows.x, rows.others, rows.out);
  });
}

struct reduce_transform_call {
  CB_USAGE(
      "cb::reduce_transform: write reduce_transform([via,] x, axis, reducer, others..., out, f), "
      "with a reducer, such as cb::sum or cb::fold(init, op)")

  template <operand_like X, reducer_like<element_t<X>> Reducer, class... Rest>
    requires(sizeof...(Rest) >= 2)
  static void run(const strategy_like auto& via, X& x, const std::integral auto& axis,
                  const Reducer& reducer, Rest&... rest) {
    others_first(via, detail::as_input(x), axis, reducer, std::tie(rest...),
                 std::make_index_sequence<sizeof...(Rest) - 2>{});
  }

 private:
  template <class... Rest, std::size_t... K>
  static void others_first(const strategy_like auto& via, const auto& x, index_t axis,
                           const auto& reducer, std::tuple<Rest&...> rest,
                           std::index_sequence<K...> /*others*/) {
    auto& out = std::get<sizeof...(K)>(rest);
    constexpr bool fit =
        (operand_or_scalar<decltype(std::get<K>(rest))> && ... && output_like<decltype(out)>);
    static_assert(fit,
                  "cb::reduce_transform: after the reducer come operands or scalars, an output, "
                  "and a functor");
    if constexpr (fit)
      detail::transform_lines(via, "reduce_transform", x, axis, reducer, out,
                              std::get<sizeof...(K) + 1>(rest),
                              detail::as_broadcastable(std::get<K>(rest))...);
  }
};

template <class X>
concept operand_of_reals = operand_like<X> && std::floating_point<single_t<element_t<X>>>;

template <class X>
using real_of = single_t<element_t<X>>;

template <class X>
real_of<X> checked_epsilon(const char* call, double epsilon) {
  require(epsilon >= 0, call, "epsilon must not be negative or NaN");
  return static_cast<real_of<X>>(epsilon);
}

struct softmax_call {
  CB_USAGE("cb::softmax: write softmax([via,] x, axis, out), where x is floating-point")

  static void run(const strategy_like auto& via, operand_of_reals auto& x,
                  const std::integral auto& axis, output_like auto& out) {
    detail::transform_lines(via, "softmax", detail::as_input(x), axis, softmax_rule{}, out,
                            softmax_rule{});
  }
};

struct layer_norm_call {
  CB_USAGE(
      "cb::layer_norm: write layer_norm([via,] x, scale, shift, out, epsilon), where x is "
      "floating-point")

  template <operand_of_reals X>
  static void run(const strategy_like auto& via, X& x, operand_or_scalar auto& scale,
                  operand_or_scalar auto& shift, output_like auto& out, double epsilon) {
    const layer_norm_rule<real_of<X>> rule{{}, checked_epsilon<X>("layer_norm", epsilon)};
    detail::transform_lines(via, "layer_norm", detail::as_input(x), -1, rule, out, rule,
                            detail::as_broadcastable(scale), detail::as_broadcastable(shift));
  }
};

struct rms_norm_call {
  CB_USAGE("cb::rms_norm: write rms_norm([via,] x, scale, out, epsilon), where x is floating-point")

  template <operand_of_reals X>
  static void run(const strategy_like auto& via, X& input, operand_or_scalar auto& scale,
                  output_like auto& out, double epsilon) {
    const auto x = detail::as_input(input);
    const rms_norm_rule<real_of<X>> rule{
        {}, static_cast<real_of<X>>(x.extent(x.rank - 1)), checked_epsilon<X>("rms_norm", epsilon)};
    detail::transform_lines(via, "rms_norm", x, -1, rule, out, rule,
                            detail::as_broadcastable(scale));
  }
};

}  // namespace detail

/// `reduce_transform([via,] x, axis, reducer, others..., out, f)` stores `f(x, r, others...)`,
/// where r is the reduction of the element's line along that axis. The others broadcast. `out` may
/// be x.
/// \throws argument_error if the axis is out of range or the shapes don't fit, or if the output
/// overlaps an input other than element for element.
///
/// ```cpp
/// const auto table = cb::view(a, m, k);
/// cb::reduce_transform(table, 1, cb::max, table, cb::divides{});  // each row over its maximum
/// assert(a[0] == 1);
/// ```
inline constexpr detail::front_door<detail::reduce_transform_call> reduce_transform;

/// `softmax([via,] x, axis, out)` stores `exp(x)` over its line's sum. A line of all -inf gets
/// zeros. `x` must be floating-point. It throws as `reduce_transform` does.
///
/// ```cpp
/// cb::softmax(y, 0, z);
/// assert(z[0] == 1.0F / n);
/// ```
inline constexpr detail::front_door<detail::softmax_call> softmax;

/// `layer_norm([via,] x, scale, shift, out, epsilon)` normalises each line along the last axis. It
/// stores `(x - mean) / sqrt(variance + epsilon) * scale + shift`. `x` must be floating-point. The
/// scale and the shift broadcast, and may be scalars.
/// \throws argument_error if epsilon is negative or NaN, or as `reduce_transform` does.
///
/// ```cpp
/// cb::layer_norm(y, 2.0F, 5.0F, z, 1e-5);
/// assert(z[0] == 5);
/// ```
inline constexpr detail::front_door<detail::layer_norm_call> layer_norm;

/// `rms_norm([via,] x, scale, out, epsilon)` stores `x / sqrt(mean(x * x) + epsilon) * scale`,
/// along the last axis. `x` must be floating-point. The scale broadcasts, and may be a scalar.
/// \throws argument_error if epsilon is negative or NaN, or as `reduce_transform` does.
///
/// ```cpp
/// cb::rms_norm(y, 2.0F, z, 0);
/// assert(std::abs(z[0] - 2) < 1e-5);
/// ```
inline constexpr detail::front_door<detail::rms_norm_call> rms_norm;

}  // namespace cb

#include <cb/core/runtime/restore_macros.cuh>
