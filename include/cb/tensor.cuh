// `tensor`, an array that owns its memory, and `evaluate`, which makes one from an expression.
#pragma once

#include <cb/core/runtime/hide_macros.cuh>

#include <cb/core/memory/tensor.cuh>
#include <cb/transform.cuh>

namespace CB_LOCAL cb {
namespace detail {

struct evaluate_call {
  CB_USAGE("cb::evaluate: write evaluate([via,] x), where x is a view or an expression")

  template <operand_like X>
  static tensor<element_t<X>, node_t<X>::rank> run(const strategy_like auto& via, X& input) {
    const context ctx = via.make_context("evaluate");
    require_may_wait(ctx);
    const auto x = detail::as_input(input);
    tensor<element_t<X>, node_t<X>::rank> values(uninitialized{}, x.shape());
    detail::copy_node(via, ctx.call, x, values);
    if (!via.waits()) wait_and_throw(ctx);
    return values;
  }
};

}  // namespace detail

/// `evaluate([via,] x)` returns a new `tensor` with the shape, type and values of x. It takes the
/// strategies of `transform`, and waits even on a stream.
///
/// ```cpp
/// const auto squares = cb::evaluate(cb::iota(4) * cb::iota(4));
/// assert(squares.to_host()[3] == 9);
/// ```
inline constexpr detail::front_door<detail::evaluate_call> evaluate;

}  // namespace cb

#include <cb/core/runtime/restore_macros.cuh>
