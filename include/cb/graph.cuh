// Calls that are captured once and launched many times, for the cost of one launch each time.
#pragma once

#include <cb/core/runtime/hide_macros.cuh>

#include <cb/core/graph/captured.cuh>

#include <memory>

namespace cb {

/// A CUDA graph of cb's calls, with scratch of its own. It can be moved but not copied. Each launch
/// repeats the calls with the arguments that they had when they were captured, so the arrays must
/// stay where they are.
///
/// ```cpp
/// const cb::graph step([&](cb::graph::strategy on) { cb::add(on, x, z, z); });
/// step.launch();
/// step.launch();
/// assert(z[0] == 2);
/// ```
class graph {
 public:
  /// What the captured calls take first. For another rung, write as in `via::naive.on(on)`.
  using strategy = detail::captured<tag::best>;

  /// Runs `calls(on)` once, and captures each call that is given `on`. None of them runs yet.
  /// \throws unsupported_error if a call would wait, as one does that returns a value or lacks
  /// `on`.
  template <std::invocable<strategy> Calls>
  explicit graph(Calls&& calls) : executable_(std::make_unique<detail::executable_graph>()) {
    executable_->capture([&] { std::forward<Calls>(calls)(strategy(via::best, *executable_)); });
  }

  /// Runs the calls after the default stream's work, and waits for them.
  /// \throws argument_error if they met a bad index.
  void launch() const {
    const context ctx{.call = "graph", .stream = {}, .waits = true};
    detail::require_may_wait(ctx);
    launch(ctx.stream);
    detail::wait_and_throw(ctx);
  }

  /// Only enqueues the calls on that stream.
  void launch(stream_view stream) const {
    detail::require(executable_ != nullptr, "graph", "it has been moved from");
    const detail::traced_call traced("graph");
    executable_->launch({.call = "graph", .stream = stream});
  }

 private:
  std::unique_ptr<detail::executable_graph> executable_;
};

}  // namespace cb

#include <cb/core/runtime/restore_macros.cuh>
