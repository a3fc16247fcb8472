// Building graphs node by node, and launching them.
#include "streams.cuh"

struct CUgraphExec_st : CUgraph_st {};

namespace cb::nvcc {
namespace {

cudaError_t launch_nodes(const CUgraph_st& graph, cudaStream_t stream) {
  for (const auto& node : graph.nodes)
    if (const cudaError_t failure = enqueue(stream, node->work)) return failure;
  return cudaSuccess;
}

/// Adds a node that does what `start(stream)` enqueues.
cudaError_t add_node(cudaGraphNode_t* node, cudaGraph_t graph,
                     const std::function<cudaError_t(cudaStream_t)>& start) {
  if (graph == nullptr) return refuse(cudaErrorInvalidValue, "the graph is null", loss::work);
  cudaStream_t stream = nullptr;
  if (const cudaError_t failure = cudaStreamCreate(&stream)) return failure;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed);
  const cudaError_t status = start(stream);
  cudaGraph_t captured = nullptr;
  cudaStreamEndCapture(stream, &captured);
  cudaStreamDestroy(stream);
  const std::shared_ptr<CUgraph_st> parts(captured);
  if (status != cudaSuccess) return status;
  *node = graph->nodes
              .emplace_back(std::make_shared<CUgraphNode_st>(
                  CUgraphNode_st{[parts] { launch_nodes(*parts, nullptr); }}))
              .get();
  return cudaSuccess;
}

}  // namespace
}  // namespace cb::nvcc

using namespace cb::nvcc;

cudaError_t cudaGraphCreate(cudaGraph_t* graph, unsigned /*flags*/) {
  CB_REQUIRE_DEVICE();
  *graph = new CUgraph_st;
  return cudaSuccess;
}
cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  delete graph;
  return device_status();
}

cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t* nodes, std::size_t* count) {
  if (graph == nullptr) return refuse(cudaErrorInvalidValue, "the graph is null");
  if (nodes == nullptr || *count > graph->nodes.size()) *count = graph->nodes.size();
  for (std::size_t n = 0; nodes != nullptr && n < *count; ++n) nodes[n] = graph->nodes[n].get();
  return device_status();
}

cudaError_t cudaGraphAddKernelNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                   const cudaGraphNode_t* /*after*/, std::size_t /*count*/,
                                   const cudaKernelNodeParams* launch) {
  return add_node(node, graph, [&](cudaStream_t stream) {
    return cudaLaunchKernel(launch->func, launch->gridDim, launch->blockDim, launch->kernelParams,
                            launch->sharedMemBytes, stream);
  });
}
cudaError_t cudaGraphAddHostNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                 const cudaGraphNode_t* /*after*/, std::size_t /*count*/,
                                 const cudaHostNodeParams* call) {
  return add_node(node, graph, [&](cudaStream_t stream) {
    return cudaLaunchHostFunc(stream, call->fn, call->userData);
  });
}
cudaError_t cudaGraphAddMemcpyNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                   const cudaGraphNode_t* /*after*/, std::size_t /*count*/,
                                   const cudaMemcpy3DParms* copy) {
  return add_node(node, graph,
                  [&](cudaStream_t stream) { return cudaMemcpy3DAsync(copy, stream); });
}
cudaError_t cudaGraphAddChildGraphNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                       const cudaGraphNode_t* /*after*/, std::size_t /*count*/,
                                       cudaGraph_t child) {
  if (child == nullptr) return refuse(cudaErrorInvalidValue, "the graph is null", loss::work);
  return add_node(node, graph, [&](cudaStream_t stream) { return launch_nodes(*child, stream); });
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* made, cudaGraph_t graph,
                                 unsigned long long /*flags*/) {
  CB_REQUIRE_DEVICE();
  if (graph == nullptr) return refuse(cudaErrorInvalidValue, "the graph is null", loss::work);
  *made = new CUgraphExec_st{*graph};
  return cudaSuccess;
}
cudaError_t cudaGraphLaunch(cudaGraphExec_t graph, cudaStream_t stream) {
  if (graph == nullptr) return refuse(cudaErrorInvalidValue, "the graph is null", loss::work);
  return enqueue(stream, [copy = *graph] {
    const cb::detail::unchecked_call dropped;  // a kernel's failure shows at the next wait
    launch_nodes(copy, nullptr);
  });
}
cudaError_t cudaGraphExecDestroy(cudaGraphExec_t graph) {
  delete graph;
  return device_status();
}
