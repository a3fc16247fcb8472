// cb's side of `einsum.py`. A string is fixed as this compiles, but `einsum` plans from the
// strides. So Python makes any contraction one of two, by permuting its views and adding axes of
// extent 1.
#include <cuda_bf16.h>

#include <cb/einsum.cuh>

#include "binding.cuh"

/// `harness.py` lays a tensor out as a view is.
template <class T>
struct contraction {
  cb::tensor_view<T, 6> a, b, out;
  cb::index_t has_batches;
  cudaStream_t stream;

  const char* run() const {
    return complaint_of([&] {
      has_batches != 0 ? cb::einsum<"abmnij,abijpq->abmnpq">(cb::on(stream), a, b, out)
                       : cb::einsum<"mnoijk,ijkpqr->mnopqr">(cb::on(stream), a, b, out);
    });
  }
};

extern "C" const char* contract_bfloat16(const contraction<__nv_bfloat16>* of) { return of->run(); }
extern "C" const char* contract_float32(const contraction<float>* of) { return of->run(); }
extern "C" const char* contract_float64(const contraction<double>* of) { return of->run(); }
