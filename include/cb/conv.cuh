// Convolutions, over any semiring and with any epilogue. The call takes an optional strategy first.
#pragma once

#include <cb/core/runtime/hide_macros.cuh>

#include <cb/algorithms/conv/best.cuh>
#include <cb/algorithms/conv/naive.cuh>
#include <cb/algorithms/conv/register_tiled.cuh>
#include <cb/algorithms/conv/tensor_core.cuh>
#include <cb/core/operand/overlap.cuh>
#include <cb/functor.cuh>
#include <cb/operand.cuh>

#if !CB_CUDA
#include <cb/algorithms/conv/host.cuh>
#endif

namespace CB_LOCAL cb {

/// The strategies of `conv`, for `for_each_strategy`.
inline constexpr std::tuple conv_strategies{via::naive, via::register_tiled, via::tensor_core,
                                            via::best};

namespace detail {

/// `make_epilogue(shape)` is given the `conv_shape`.
template <class X, class W, class Out, class Semiring, class MakeEpilogue, class... Operands>
void convolve(const strategy_like auto& via, const X& x, const W& w, const Out& out,
              const conv_options& options, const Semiring& semiring,
              const MakeEpilogue& make_epilogue, const Operands&... operands) {
  const char* const call = "conv";
  constexpr bool has_ranks =
      X::rank >= 3 && X::rank <= 5 && W::rank == X::rank && Out::rank == X::rank;
  static_assert(
      has_ranks,
      "cb::conv: x and out are (batch, 1 to 3 spatial axes, channels), and w is (spatial axes, "
      "channels, outputs): try cb::view(storage, extents...)");
  if constexpr (has_ranks) {
    const conv_shape<X::rank - 2> shape(x.shape(), w.shape(), options);
    const auto expected = shape.of_images(shape.output, shape.outputs);
    require(out.shape() == expected, call, "x is ", x.shape(), " and w is ", w.shape(),
            ", so out must be ", expected, ", but it is ", out.shape());
    detail::check_overlap(call, in_place::forbidden, out, x, w);
    detail::check_overlap(call, in_place::allowed, out,
                          detail::broadcast(call, operands, expected)...);

    detail::perform(via, call, [&](const context& ctx) {
      if (out.size() == 0) return;
      detail::run_rung<algorithm::conv>(
          via, ctx,
          detail::make_conv_job(
              shape, detail::checked(ctx, x), detail::checked(ctx, w), semiring,
              make_epilogue(shape), out,
              detail::checked(ctx, detail::broadcast(call, operands, expected))...));
    });
  }
}

struct conv_call {
  CB_USAGE(
      "cb::conv: write conv([via,] x, w, out, {.stride, .padding, .dilation, .groups} [, semiring] "
      "[, cb::epilogue(f, ...)]), where out isn't const, and the options may be {}")

  template <operand_like X, operand_like W, writable_operand Out,
            semiring_of<X, W> Semiring = plus_times>
  static void run(const strategy_like auto& via, X& x, W& w, Out& out, const conv_options& options,
                  const Semiring& semiring = {}) {
    static_assert(!has_children<node_t<Out>>,
                  "cb::conv: to store in a zip, give a cb::epilogue that returns a tuple");
    detail::convolve(via, detail::as_input(x), detail::as_input(w), detail::as_node(out), options,
                     semiring, [](const auto& /*shape*/) { return no_epilogue{}; });
  }

  template <operand_like X, operand_like W, writable_operand Out, semiring_of<X, W> Semiring,
            class F, class... Operands>
  static void run(const strategy_like auto& via, X& x, W& w, Out& out, const conv_options& options,
                  const Semiring& semiring, const user_epilogue<F, Operands...>& epilogue) {
    const auto make_epilogue = [&]<int Axes>([[maybe_unused]] const conv_shape<Axes>& shape) {
      if constexpr (sizeof...(Operands) > 0) {
        return operand_epilogue<element_t<Out>, F>{epilogue.f};
      } else {
        return pixel_epilogue<element_t<Out>, Axes, F>{epilogue.f, unravel(shape.pixels())};
      }
    };
    std::apply(
        [&](const Operands&... operands) {
          detail::convolve(via, detail::as_input(x), detail::as_input(w), detail::as_node(out),
                           options, semiring, make_epilogue, operands...);
        },
        epilogue.operands);
  }

  template <class F, class... Operands>
  static void run(const strategy_like auto& via, operand_like auto& x, operand_like auto& w,
                  writable_operand auto& out, const conv_options& options,
                  const user_epilogue<F, Operands...>& epilogue) {
    run(via, x, w, out, options, plus_times{}, epilogue);
  }
};

/// Whether those are just x, w and `out`, perhaps after a strategy.
template <class First, class... Rest>
concept leave_out_options = sizeof...(Rest) == (strategy_like<std::remove_cvref_t<First>> ? 3 : 2);

/// A braced list has no type for `front_door` to deduce.
struct conv_door {
  template <class X, class W, class Out, class... Rest>
  void operator()(const strategy_like auto& via, X&& x, W&& w, Out&& out,
                  const conv_options& options, const Rest&... rest) const {
    front_door<conv_call>{}(via, std::forward<X>(x), std::forward<W>(w), std::forward<Out>(out),
                            options, rest...);
  }

  template <class X, class W, class Out, class... Rest>
    requires(!strategy_like<std::remove_cvref_t<X>>)
  void operator()(X&& x, W&& w, Out&& out, const conv_options& options, const Rest&... rest) const {
    (*this)(via::best, x, w, out, options, rest...);
  }

  template <class First, class... Rest>
    requires(!std::same_as<std::remove_cvref_t<Rest>, conv_options> && ...)
  void operator()(First&& first, Rest&&... rest) const {
    if constexpr (leave_out_options<First, Rest...>) {
      front_door<conv_call>{}(std::forward<First>(first), std::forward<Rest>(rest)...,
                              conv_options{});
    } else {  // a mistake, which this names
      front_door<conv_call>{}(std::forward<First>(first), std::forward<Rest>(rest)...);
    }
  }
};

}  // namespace detail

/// `conv([via,] x, w, out [, options [, semiring] [, cb::epilogue(f, ...)]])` slides the kernel w
/// over x. x and `out` are (batch, 1 to 3 spatial axes, channels), and w is (spatial axes, channels
/// of a group, outputs), with any strides. The options are `conv_options`, and may be `{}`. As in
/// deep learning, w isn't flipped. Padding is the semiring's zero. An epilogue's indices are those
/// of `out`.
/// \throws argument_error if the shapes don't fit, if the dilated kernel is longer than a padded
/// axis, if channels or outputs don't divide into the groups, if a stride or a dilation is under 1,
/// or if the output overlaps an input.
///
/// ```cpp
/// // One row of n elements, and three taps of 3.
/// cb::conv(cb::view(x, 1, n, 1), cb::view(y, 3, 1, 1), cb::view(z, 1, n, 1), {.padding = 1});
/// assert(z[0] == 6 && z[1] == 9);
/// ```
inline constexpr detail::conv_door conv;

}  // namespace cb

#include <cb/core/runtime/restore_macros.cuh>
