// cb's side of `conv.py`.
#include <cuda_bf16.h>

#include <cb/conv.cuh>

#include "binding.cuh"

/// `harness.py` lays a tensor out as a view is.
struct layer {
  cb::tensor_view<__nv_bfloat16, 4> x, w, out;
  cb::index_t stride, padding, dilation, groups;
  cudaStream_t stream;
};

extern "C" const char* convolve(const layer* of) {
  return complaint_of([&] {
    cb::conv(cb::on(of->stream), of->x, of->w, of->out,
             {of->stride, of->padding, of->dilation, of->groups});
  });
}
