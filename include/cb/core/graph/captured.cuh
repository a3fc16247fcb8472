// The strategy that a graph gives its calls. On a GPU they go to a stream that CUDA is capturing.
// On the CPU each is checked at once, and is kept with its arguments, to be made at each launch.
#pragma once

#include <cb/core/operand/view.cuh>
#include <cb/strategy.cuh>

#if CB_CUDA
#include <cb/core/runtime/cuda/graph.cuh>
#else
#include <cb/core/runtime/cpu/graph.cuh>
#endif

namespace cb::detail {

/// An argument as a kernel would hold it: where a container's elements are, or else a copy.
template <class T>
auto as_captured(T& argument) {
  if constexpr (owns_memory<T>) {
    return cb::view(argument);
  } else {
    return argument;
  }
}

template <class Tag>
class captured {
 public:
  using tag = Tag;
  static constexpr const char* name = Tag::name;
  static constexpr bool captures_calls = true;

  captured(const strategy<Tag>& via, executable_graph& graph)
      : via_(via.on(graph.capture_stream()).scratch_from(graph.scratch())), graph_(&graph) {}

  template <class Other>
  captured<Other> with(const strategy<Other>& via) const {
    return {via, *graph_};
  }

  static constexpr bool waits() { return false; }

  /// Only calls that don't come through `capture` ask, such as those that return a value.
  context make_context(const char* call) const {
    const context ctx = via_.make_context(call);
    ctx.supports(on_gpu, "a graph can't capture this call");
    return ctx;
  }

  template <class Door, class... Args>
  auto capture(const Door& door, Args&&... args) const {
    (detail::forbid_temporary<Args>(), ...);
    require(is_capturing(via_.make_context("graph")), "graph",
            "its strategy is for the calls that it captures, and that has ended");
#if CB_CUDA
    return door(via_, args...);
#else
    if constexpr (std::is_void_v<decltype(door(via_, args...))>) {
      door(via_, args...);  // on a captured stream, this only checks the arguments
      graph_->add([via = via_, ... kept = detail::as_captured(args)](stream_view stream) {
        Door{}(via.on(stream), kept...);
      });
    } else {
      return door(via_, args...);  // which throws, since it can't wait for its value
    }
#endif
  }

 private:
  strategy<Tag> via_;
  executable_graph* graph_;
};

}  // namespace cb::detail
