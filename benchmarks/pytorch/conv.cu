// cb's side of `conv.py`: a call that Python makes through ctypes, on PyTorch's memory and stream.
// It returns null, or else what was wrong.
#include <cuda_bf16.h>

#include <cb/conv.cuh>

/// `harness.py` lays a tensor out as a view is.
struct layer {
  cb::tensor_view<__nv_bfloat16, 4> x, w, out;
  cb::index_t stride, padding, dilation, groups;
  cudaStream_t stream;
};

extern "C" const char* convolve(const layer* of) {
  thread_local std::string complaint;
  try {
    cb::conv(cb::on(of->stream), of->x, of->w, of->out,
             {of->stride, of->padding, of->dilation, of->groups});
    return nullptr;
  } catch (const cb::error& failure) {
    return (complaint = failure.what()).c_str();
  }
}
