// cb on another library's tensors and stream. They come by DLPack, so this needs none of PyTorch's
// headers, and built for the CPU it takes NumPy's arrays just as well.
#include <cb/dlpack.cuh>
#include <cb/matmul.cuh>

#if CB_CUDA
#include <cuda_bf16.h>
using real = __nv_bfloat16;
#else
using real = float;
#endif

struct add_bias_and_relu {
  cb::tensor_view<const real, 1> bias;

  __device__ float operator()(float sum, cb::index_t /*i*/, cb::index_t j) const {
    return cb::relu{}(sum + static_cast<float>(bias(j)));
  }
};

/// Enqueues y = relu(x w^T + bias). Returns null, or else what was wrong.
extern "C" const char* linear_relu(const DLTensor* x, const DLTensor* w, const DLTensor* bias,
                                   const DLTensor* y, cb::native_stream stream) {
  thread_local std::string complaint;
  try {
    const auto out = cb::from_dlpack<real, 2>(*y);
    const add_bias_and_relu finish{cb::from_dlpack<const real, 1>(*bias)};
    if (finish.bias.size() != out.extent(1)) return "bias needs one element for each column of y";
    cb::matmul(cb::on(stream), cb::from_dlpack<const real, 2>(*x),
               cb::transposed(cb::from_dlpack<const real, 2>(*w)), out, cb::epilogue(finish));
    return nullptr;
  } catch (const cb::error& failure) {
    return (complaint = failure.what()).c_str();
  }
}
