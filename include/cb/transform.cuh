// Elementwise algorithms. Each takes an optional strategy first.
#pragma once

#include <cb/core/runtime/hide_macros.cuh>

#include <cb/algorithms/transform/best.cuh>
#include <cb/algorithms/transform/cub.cuh>
#include <cb/algorithms/transform/for_each_index.cuh>
#include <cb/algorithms/transform/grid_stride.cuh>
#include <cb/algorithms/transform/naive.cuh>
#include <cb/algorithms/transform/thrust.cuh>
#include <cb/algorithms/transform/vectorized.cuh>
#include <cb/core/operand/overlap.cuh>
#include <cb/functor.cuh>
#include <cb/operand.cuh>

namespace CB_LOCAL cb {

/// The strategies of `transform`, for `for_each_strategy`.
inline constexpr std::tuple transform_strategies{via::naive,  via::grid_stride, via::vectorized,
                                                 via::thrust, via::cub,         via::best};

namespace detail {

template <class In, class Out>
void assign(const strategy_like auto& via, const char* call, const In& in, const Out& out) {
  detail::check_overlap(call, in_place::allowed, out, in);
  detail::perform(via, call, [&](const context& ctx) {
    if (out.size() == 0) return;
    const auto plan = detail::plan_any_order(out, in);
    detail::run_rung<algorithm::transform>(via, ctx, detail::checked(ctx, in.through(plan)),
                                           out.through(plan));
  });
}

template <class F, output_like Out, node_like... Ins>
void transform_nodes(const strategy_like auto& via, const char* call, const F& f, Out& output,
                     const Ins&... ins) {
  if constexpr (detail::check_functor<F, value_t<Ins>...>()) {
    const auto out = detail::as_output(output, detail::common_shape(call, ins...));
    const storing<value_t<decltype(out)>, F> stored{f};
    detail::assign(via, call,
                   detail::apply_lazily(stored, detail::broadcast(call, ins, out.shape())...), out);
  }
}

template <output_like Out, node_like In>
void copy_node(const strategy_like auto& via, const char* call, const In& in, Out& output) {
  const auto out = detail::as_output(output, in.shape());
  detail::assign(via, call,
                 detail::converted_for<decltype(out)>(detail::broadcast(call, in, out.shape())),
                 out);
}

struct transform_call {
  CB_USAGE("cb::transform: write transform([via,] in..., out, f)")

  template <class... Args>
    requires(sizeof...(Args) >= 3)
  static void run(const strategy_like auto& via, Args&... args) {
    inputs_first(via, std::tie(args...), std::make_index_sequence<sizeof...(Args) - 2>{});
  }

 private:
  template <class... Args, std::size_t... K>
  static void inputs_first(const strategy_like auto& via, std::tuple<Args&...> args,
                           std::index_sequence<K...> /*inputs*/) {
    auto& out = std::get<sizeof...(K)>(args);
    constexpr bool inputs = (operand_or_scalar<decltype(std::get<K>(args))> && ...);
    if constexpr (inputs && output_like<decltype(out)>) {
      detail::transform_nodes(via, "transform", std::get<sizeof...(K) + 1>(args), out,
                              detail::as_broadcastable(std::get<K>(args))...);
    } else if constexpr (detail::check_habits<decltype(std::get<K>(args))..., decltype(out)>()) {
      static_assert(inputs, "cb::transform: an input is neither operand_like nor a scalar");
      static_assert(output_like<decltype(out)>,
                    "cb::transform: the output, which comes before the functor, isn't output_like: "
                    "it can't be const, or an expression");
    }
  }
};

struct add_call {
  CB_USAGE("cb::add: write add([via,] a, b, out), where out isn't const")

  static void run(const strategy_like auto& via, operand_or_scalar auto& a,
                  operand_or_scalar auto& b, output_like auto& out) {
    detail::transform_nodes(via, "add", plus{}, out, detail::as_broadcastable(a),
                            detail::as_broadcastable(b));
  }
};

struct copy_call {
  CB_USAGE("cb::copy: write copy([via,] in, out), where out isn't const")

  static void run(const strategy_like auto& via, operand_like auto& in, output_like auto& out) {
    detail::copy_node(via, "copy", detail::as_input(in), out);
  }
};

struct fill_call {
  CB_USAGE("cb::fill: write fill([via,] out, value), where out isn't const")

  template <output_like Out, class T>
  static void run(const strategy_like auto& via, Out& out, const T& value) {
    detail::copy_node(via, "fill", detail::repeated(value, coords<1>{1}), out);
  }
};

struct for_each_index_call {
  CB_USAGE(
      "cb::for_each_index: write for_each_index([via,] f, extents...), with 1 to 3 integer extents")

  template <strategy_like S, class F, std::integral... Extents>
    requires(sizeof...(Extents) >= 1 && sizeof...(Extents) <= 3)
  static void run(const S& via, const F& f, const Extents&... extents) {
    const char* const call = "for_each_index";
    const auto shape = detail::checked_extents(call, extents...);
    if constexpr (std::same_as<typename S::tag, tag::naive>) {
      detail::perform(via, call, [&](const context& ctx) {
        if (shape.product() > 0) detail::one_thread_per_index(ctx, f, shape);
      });
    } else {
      detail::assign(via, call, detail::of_coordinates(for_its_effect<F>{f}, shape),
                     detail::as_output(discard, shape));
    }
  }
};

}  // namespace detail

/// `transform([via,] in..., out, f)` stores `f(in...)`. Inputs, and scalars among them, broadcast
/// up to the output's shape. The output may be one of the inputs. `f` takes one element of each
/// input, and kernels must be able to call it.
/// \throws argument_error if an input doesn't broadcast, or if the output overlaps an input other
/// than element for element.
///
/// ```cpp
/// cb::transform(x, y, z, cb::minus{});
/// assert(z[0] == 1 - 3);
/// ```
inline constexpr detail::front_door<detail::transform_call> transform;

/// `add([via,] a, b, out)` stores `a + b`. It is `transform` with `plus`, and throws as that does.
///
/// ```cpp
/// cb::add(x, y, z);
/// assert(z[0] == 4);
/// ```
inline constexpr detail::front_door<detail::add_call> add;

/// `copy([via,] in, out)` stores `in`, converted as by `static_cast`. This is how an expression is
/// evaluated. It broadcasts and throws as `transform` does.
///
/// ```cpp
/// cb::copy(cb::iota(n), z);
/// assert(z[5] == 5);
/// ```
inline constexpr detail::front_door<detail::copy_call> copy;

/// `fill([via,] out, value)` stores the value in every element.
/// \throws argument_error if the output's own elements overlap.
///
/// ```cpp
/// cb::fill(z, 7.0F);
/// assert(z[n - 1] == 7);
/// ```
inline constexpr detail::front_door<detail::fill_call> fill;

/// `for_each_index([via,] f, extents...)` calls `f(i)`, `f(i, j)` or `f(i, j, k)` once for each
/// point. The calls come in any order.
/// \throws argument_error if an extent is negative.
///
/// ```cpp
/// cb::for_each_index([out = z.data().get()] __device__(cb::index_t i) { out[i] = 2; }, n);
/// assert(z[n - 1] == 2);
/// ```
inline constexpr detail::front_door<detail::for_each_index_call> for_each_index;

}  // namespace cb

#include <cb/core/runtime/restore_macros.cuh>
