// cb's side of `experts.py`.
#include <cuda_bf16.h>

#include <cb/graph.cuh>

#include <optional>

#include "../../examples/experts/layer.cuh"
#include "binding.cuh"

/// `harness.py` lays a tensor out as a view is.
struct layer_operands {
  experts::weights<__nv_bfloat16> weights;
  cb::tensor_view<const __nv_bfloat16, 2> x;
  cb::tensor_view<__nv_bfloat16, 2> out;
  cb::index_t picks;
};

namespace {

struct captured_layer {
  experts::layer<__nv_bfloat16> layer;
  cb::graph forward;

  explicit captured_layer(const layer_operands& of)
      : layer(of.weights, of.x.extent(0), of.picks),
        forward([&](cb::graph::strategy on) { layer(on, of.x, of.out); }) {}
};

std::optional<captured_layer> latest;

}  // namespace

extern "C" const char* capture(const layer_operands* of) {
  return complaint_of([&] { latest.emplace(*of); });
}

extern "C" const char* launch(cudaStream_t stream) {
  return complaint_of([&] {
    if (latest) latest->forward.launch(stream);
  });
}

extern "C" void release() { latest.reset(); }
