// Each case must fail to compile, with a message that matches the pattern beside its name.
#include <cb/matmul.cuh>
#include <cb/normalize.cuh>
#include <cb/reduce.cuh>
#include <cb/scan.cuh>
#include <cb/segments.cuh>
#include <cb/top_k.cuh>
#include <cb/transpose.cuh>

#include <thrust/device_vector.h>

#include <vector>

struct huge {
  char bytes[40000];
  __host__ __device__ huge operator+(const huge& /*other*/) const { return *this; }
};

void misuse([[maybe_unused]] thrust::device_vector<float>& x,
            [[maybe_unused]] cb::tensor_view<float, 2> m) {
#ifdef FOREIGN_STRATEGY  // this algorithm has no such strategy
  cb::sum(cb::via::register_tiled, x);
#endif
#ifdef CUBLAS_NOT_INCLUDED  // needs <cb/cublas.cuh>
  cb::matmul(cb::via::cublas, m, m, m);
#endif
#ifdef HOST_VECTOR  // operand_like
  cb::sum(std::vector<float>(3));
#endif
#ifdef HOST_VECTOR_INPUT  // an input is neither operand_like nor a scalar
  cb::transform(std::vector<float>(3), x, cb::square{});
#endif
#ifdef HOST_ITERATORS  // these iterators point to host memory
  std::vector<float> host(3);
  cb::range(host.begin(), host.end());
#endif
#ifdef TEMPORARY  // a view of a temporary container
  cb::view(thrust::device_vector<float>(4), 2, 2);
#endif
#ifdef TEMPORARY_IN_EXPRESSION  // a view of a temporary container
  cb::view(x) + thrust::device_vector<float>(4);
#endif
#ifdef CONST_OUTPUT  // isn't output_like
  cb::transform(x, std::as_const(x), cb::square{});
#endif
#ifdef NOT_A_REDUCER  // reducer_like
  cb::reduce(x, cb::plus{});
#endif
#ifdef NOT_A_SEMIRING  // semiring_like
  cb::matmul(m, m, m, cb::plus{});
#endif
#ifdef FLAT_OPERANDS  // a product takes matrices
  cb::matmul(x, x, x);
#endif
#ifdef PRODUCT_WITHOUT_REDUCER  // this isn't reducer_like
  cb::matmul_reduce(m, m, x, cb::plus{});
#endif
#ifdef REDUCED_PRODUCT_OF_VECTOR  // b must have columns
  cb::matmul_reduce(m, x, x, cb::sum);
#endif
#ifdef EXCLUSIVE_WITHOUT_START  // has no result for no elements
  cb::scan(x, x, cb::exclusive(cb::max));
#endif
#ifdef REAL_INDICES  // indices must be integers
  cb::take(x, 0, x);
#endif
#ifdef REAL_OFFSETS  // offsets must be a row of integers
  cb::reduce_segments(x, x, x, cb::sum);
#endif
#ifdef TOP_WITHOUT_K  // k comes from the outputs
  cb::top_k(x, 0, cb::discard, cb::discard);
#endif
#ifdef NORM_WITHOUT_OUTPUT  // an output, and a functor
  cb::reduce_transform(m, 1, cb::max, m * 2, cb::divides{});
#endif
#ifdef TOO_MANY_AXES  // more axes listed than x has
  cb::reduce_axis(x, {0, 1}, x, cb::sum);
#endif
#ifdef HUGE_STATE  // a reduction's state must fit in 1 KiB
  cb::reduce(cb::via::warp_shuffle, cb::tensor_view<huge, 1>{}, huge{}, cb::plus{});
#endif
#ifdef NOT_A_RESOURCE  // scratch_resource
  cb::sum(cb::via::best.scratch_from(x), x);
#endif
#ifdef LAMBDA_IN_MAP  // needs a trailing return type
  cb::map([] __device__(float v) { return v; }, x);
#endif
#ifdef LAMBDA_IN_REDUCED_PRODUCT  // needs a trailing return type
  cb::matmul_reduce(
      m, m, x, cb::sum,
      cb::epilogue([] __device__(float sum, cb::index_t, cb::index_t) { return sum; }));
#endif
#ifdef LAMBDA_IN_FOLD  // needs a trailing return type
  cb::reduce(x, 0.0F, [] __device__(float a, float b) { return a + b; });
#endif
}
