// A graph on the CPU back end: a list of calls, each with a copy of its arguments.
#pragma once

#include <cb/core/runtime/cpu/memory.cuh>
#include <cb/core/runtime/cpu/stream.cuh>

#include <functional>
#include <vector>

namespace cb::detail {

class executable_graph {
 public:
  template <class Calls>
  void capture(Calls calls) {
    auto* const outer = std::exchange(captured_stream, stream_);
    try {
      calls();
    } catch (...) {
      captured_stream = outer;
      throw;
    }
    captured_stream = outer;
  }

  void add(std::function<void(stream_view)> call) { calls_.push_back(std::move(call)); }

  void launch(const context& ctx) const {
    for (const auto& call : calls_) call(ctx.stream);
  }

  stream_view capture_stream() const { return stream_; }
  heap& scratch() { return scratch_; }

 private:
  stream stream_;
  heap scratch_;
  std::vector<std::function<void(stream_view)>> calls_;
};

}  // namespace cb::detail
