// What a contender's kernel takes of a multiprocessor. Capturing its work as a graph shows the
// launches of any code, cb's or not.
#pragma once

#include <cb/core/runtime/backend.cuh>

#include <functional>
#include <optional>
#include <vector>

namespace CB_LOCAL cb {
namespace detail {

#if CB_CUDA
inline std::optional<kernel_occupancy> largest_kernel_in(cudaGraph_t graph) {
  std::size_t count = 0;
  cudaGraphGetNodes(graph, nullptr, &count);
  std::vector<cudaGraphNode_t> nodes(count);
  cudaGraphGetNodes(graph, nodes.data(), &count);
  std::optional<kernel_occupancy> largest;
  int most = 0;
  for (cudaGraphNode_t node : nodes) {
    cudaGraphNodeType type{};
    cudaKernelNodeParams launch{};
    if (cudaGraphNodeGetType(node, &type) != cudaSuccess || type != cudaGraphNodeTypeKernel)
      continue;
    // Another runtime's, as cuBLAS's are.
    if (cudaGraphKernelNodeGetParams(node, &launch) != cudaSuccess) return std::nullopt;
    const int threads = static_cast<int>(dims(launch.blockDim).count());
    const kernel_occupancy kernel =
        cb::occupancy(reinterpret_cast<void (*)()>(launch.func), threads, launch.sharedMemBytes);
    // The main kernel is taken to be the first that holds the most of the device, in registers and
    // shared memory.
    const index_t blocks = lesser(dims(launch.gridDim).count(), device_info().multiprocessors);
    const int held = static_cast<int>(blocks) * (threads * kernel.registers_per_thread +
                                                 static_cast<int>(kernel.shared_bytes));
    if (held > most) largest = kernel;
    most = greater(most, held);
  }
  return largest;
}

/// Nothing, if the work can't be captured.
inline std::optional<kernel_occupancy> inspect(const std::function<void(stream_view)>& work) {
  const stream capturing;
  std::optional<kernel_occupancy> found;
  cudaGraph_t graph = nullptr;
  check(cudaStreamBeginCapture(capturing, cudaStreamCaptureModeRelaxed), "race");
  try {
    work(capturing);
    if (cudaStreamEndCapture(capturing, &graph) == cudaSuccess) found = largest_kernel_in(graph);
  } catch (const std::exception&) {
    if (graph == nullptr) cudaStreamEndCapture(capturing, &graph);
  }
  if (graph != nullptr) cudaGraphDestroy(graph);
  forget_last_error();
  return found;
}

/// A launch by `<<< >>>` that fails says so only here.
inline void check_own_launches() { check(cudaGetLastError(), "race"); }
#else
inline std::optional<kernel_occupancy> inspect(const std::function<void(stream_view)>& /*work*/) {
  return std::nullopt;
}
inline void check_own_launches() {}
#endif

}  // namespace detail
}  // namespace cb
