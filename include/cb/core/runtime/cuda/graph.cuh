// A CUDA graph that is captured from a stream of its own, with the scratch that its calls use.
#pragma once

#include <cb/core/runtime/cuda/placement.cuh>
#include <cb/core/runtime/cuda/stream.cuh>

#include <algorithm>
#include <memory>
#include <vector>

namespace cb::detail {

/// Grows as the captured calls ask, and keeps its blocks for every launch. The calls run one after
/// another, so what one frees can serve the next.
class graph_scratch {
 public:
  /// Null if the device is full. CUDA aligns all memory as scratch needs.
  void* allocate(native_stream /*stream*/, std::size_t bytes, std::size_t /*alignment*/) {
    auto fit = std::ranges::find_if(blocks_,
                                    [&](const block& b) { return !b.in_use && b.bytes >= bytes; });
    if (fit == blocks_.end()) {
      const relaxed_capture relaxed;
      void* data = nullptr;
      if (!allocated(cudaMalloc(&data, bytes), "graph")) return nullptr;
      block fresh{{data, free_device}, bytes};
      fit = blocks_.insert(std::ranges::upper_bound(blocks_, bytes, {}, &block::bytes),
                           std::move(fresh));
    }
    fit->in_use = true;
    return fit->data.get();
  }

  void deallocate(native_stream /*stream*/, void* data, std::size_t /*bytes*/,
                  std::size_t /*alignment*/) noexcept {
    for (block& b : blocks_)
      if (b.data.get() == data) b.in_use = false;
  }

 private:
  struct block {
    std::unique_ptr<void, void (*)(void*)> data;
    std::size_t bytes;
    bool in_use = false;
  };
  std::vector<block> blocks_;  // smallest first
};

class executable_graph {
 public:
  template <class Calls>
  void capture(Calls calls) {
    // In this mode, other threads go on as if there were no capture.
    check(cudaStreamBeginCapture(stream_, cudaStreamCaptureModeThreadLocal), "graph");
    cudaGraph_t captured = nullptr;
    try {
      calls();
    } catch (...) {
      if (cudaStreamEndCapture(stream_, &captured) == cudaSuccess) cudaGraphDestroy(captured);
      forget_last_error();
      throw;
    }
    check(cudaStreamEndCapture(stream_, &captured), "graph");
    const std::unique_ptr<CUgraph_st, destroy> nodes(captured);
    cudaGraphExec_t executable = nullptr;
    check(cudaGraphInstantiate(&executable, captured), "graph");
    handle_.reset(executable);
  }

  void launch(const context& ctx) const {
    check(cudaGraphLaunch(handle_.get(), ctx.stream), ctx.call);
  }

  stream_view capture_stream() const { return stream_; }
  graph_scratch& scratch() { return scratch_; }

 private:
  struct destroy {
    void operator()(cudaGraph_t nodes) const { cudaGraphDestroy(nodes); }
    void operator()(cudaGraphExec_t executable) const { cudaGraphExecDestroy(executable); }
  };

  stream stream_;
  graph_scratch scratch_;  // `cudaFree` waits for any launch that still uses it
  std::unique_ptr<CUgraphExec_st, destroy> handle_;
};

}  // namespace cb::detail
