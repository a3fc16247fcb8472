// Streams, as the rest of the runtime sees them.
#pragma once

#include "mistakes.cuh"

#include <functional>
#include <memory>
#include <vector>

struct CUgraphNode_st {
  std::function<void()> work;
};

/// A node is added after those that it depends on, so they run in that order.
struct CUgraph_st {
  std::vector<std::shared_ptr<CUgraphNode_st>> nodes;
};

namespace cb::nvcc {

/// Does the work now, or adds it to the graph that the stream is capturing. A kernel's work is done
/// once its grid has ended, which CUDA allows.
cudaError_t enqueue(cudaStream_t stream, std::function<void()> work);

/// Ends a call that waits for the device.
cudaError_t finish_waiting();

void say_that_times_are_not_a_gpus();

}  // namespace cb::nvcc
