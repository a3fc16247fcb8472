// Each case must fail to compile, with a message that matches the pattern beside its name.
#include <cb/algorithms/distributed/algorithms.cuh>
#include <cb/cb.cuh>
#include <cb/compare.cuh>

#include <vector>

struct huge {
  char bytes[40000];
  __host__ __device__ huge operator+(const huge& /*other*/) const { return *this; }
};

__global__ void clear(float* x) { x[threadIdx.x] = 0; }

void misuse([[maybe_unused]] thrust::device_vector<float>& x,
            [[maybe_unused]] cb::tensor_view<float, 2> m) {
#ifdef FOREIGN_STRATEGY  // this algorithm has no such strategy
  cb::sum(cb::via::register_tiled, x);
#endif
#ifdef CUBLAS_NOT_INCLUDED  // needs <cb/cublas.cuh>
  cb::matmul(cb::via::cublas, m, m, m);
#endif
#ifdef HOST_VECTOR  // copy it to a thrust::device_vector
  cb::sum(std::vector<float>(3));
#endif
#ifdef HOST_VECTOR_INPUT  // copy it to a thrust::device_vector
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
#ifdef NOT_A_REDUCER  // write reduce..via,. x, init, op
  cb::reduce(x, cb::plus{});
#endif
#ifdef NOT_A_SEMIRING  // semiring_like
  cb::matmul(m, m, m, cb::plus{});
#endif
#ifdef FLAT_OPERANDS  // a product takes matrices
  cb::matmul(x, x, x);
#endif
#ifdef EPILOGUE_WITHOUT_OPERAND  // a value for each operand
  cb::matmul(cb::via::naive, m, m, m, cb::epilogue(cb::plus{}));
#endif
#ifdef ZIP_WITHOUT_EPILOGUE  // give a cb::epilogue that returns a tuple
  cb::matmul(cb::via::naive, m, m, cb::zip(m, m));
#endif
#ifdef GEMM_INTO_ZIP  // c can't be a zip
  cb::gemm(cb::via::naive, 1.0F, m, m, 1.0F, cb::zip(m, m));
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
#ifdef EINSUM_NO_ARROW  // must name its result
  cb::einsum<"ij,jk">(m, m, m);
#endif
#ifdef EINSUM_ELLIPSIS  // has no ellipsis
  cb::einsum<"...j,jk->...k">(m, m, m);
#endif
#ifdef EINSUM_DIGIT  // only letters
  cb::einsum<"i1->1i">(m, m);
#endif
#ifdef EINSUM_THREE_INPUTS  // over two inputs
  cb::einsum<"ij,jk,kl->il">(m, m, m, m);
#endif
#ifdef EINSUM_NEW_LETTER  // is in no input
  cb::einsum<"ij,jk->iz">(m, m, m);
#endif
#ifdef EINSUM_DIAGONAL_RESULT  // comes twice
  cb::einsum<"ij->ii">(m, m);
#endif
#ifdef EINSUM_WRONG_RANK  // an axis for each of its letters
  cb::einsum<"ijk->ij">(m, m);
#endif
#ifdef EINSUM_MISSING_INPUT  // as many inputs as the string has
  cb::einsum<"ij,jk->ik">(m, m);
#endif
#ifdef ONE_MATRIX_FOR_GROUPS  // b has a matrix for each group
  cb::matmul_segments(m, cb::iota(2), m, m);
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
  const cb::tensor_view<huge, 1> row{};
  cb::reduce_into(cb::via::warp_shuffle, row, row, cb::fold(huge{}, cb::plus{}));
#endif
#ifdef FORGOTTEN_GROUP  // the first argument is a cb::mpi_group
  cb::distributed::reduce(x, cb::sum);
#endif
#ifdef NOT_A_RESOURCE  // make a cb::arena
  cb::sum(cb::via::best.scratch_from(x), x);
#endif
#ifdef HOST_VECTOR_OUTPUT  // copy it to a thrust::device_vector
  std::vector<float> host(3);
  cb::scan(x, host, cb::sum);
#endif
#ifdef THRUST_HABIT  // pass the container
  cb::transform(x.begin(), x.end(), x.begin(), cb::square{});
#endif
#ifdef SUM_WITH_AXIS  // write cb::reduce_axis
  cb::sum(m, 1);
#endif
#ifdef SCAN_WITH_OPERATOR  // such as cb::sum or cb::fold
  cb::scan(x, x, cb::plus{});
#endif
#ifdef REDUCER_AS_FUNCTOR  // takes a functor, such as cb::plus
  cb::transform(x, x, x, cb::max);
#endif
#ifdef TOO_FEW_PARAMETERS  // one parameter for each input
  cb::transform(x, x, x, cb::square{});
#endif
#ifdef TOO_MANY_PARAMETERS  // one parameter for each input
  cb::map(cb::plus{}, x);
#endif
#ifdef DEVICE_PTR  // write x.data...get
  cb::launch({1, 1}, clear, x.data());
#endif
#ifdef DEVICE_PTR_IN_RACE  // write x.data...get
  cb::race({}).add("mine", {1, 1}, clear, x.data());
#endif
#ifdef CONTAINER_FOR_POINTER  // pass x.data...get
  cb::launch({1, 1}, clear, x);
#endif
#ifdef FUNCTOR_AS_FUNCTION  // write cb::map.cb::exp.., view.
  cb::sum(cb::exp(m) + 1);
#endif
#ifdef FUNCTOR_OF_TWO_AS_FUNCTION  // write cb::map.cb::maximum.., a, b.
  cb::copy(cb::maximum(x, 0), x);
#endif
#ifdef REMAINDER_OF_REALS  // take integers
  cb::sum(m % 2);
#endif
#ifdef TEMPORARY_TENSOR  // a view of a temporary container
  cb::evaluate(m) + 1;
#endif
#ifdef TEMPORARY_IN_GRAPH  // a view of a temporary container
  cb::graph([&](auto on) { cb::copy(on, thrust::device_vector<float>(4), x); });
#endif
#ifdef MMA_OF_FLOATS  // make the tiles tile::tf32
  cb::tile::accumulator<float, 16, 16> sums;
  const cb::tile::swizzled_matrix<float, 16, 16> floats(0);
  cb::tile::mma(sums, floats, floats.transposed());
#endif
#ifdef MMA_OF_OTHER_SHAPES  // a must be m by k, and b k by n
  cb::tile::accumulator<int, 16, 16> sums;
  const cb::tile::swizzled_matrix<std::int8_t, 16, 32> bytes(0);
  cb::tile::mma(sums, bytes, bytes);
#endif
#ifdef ATTENTION_OF_VECTORS  // matrices or batches of them
  cb::attention(x, m, m, x);
#endif
#ifdef ATTENTION_OF_INTEGERS  // must be floating-point
  cb::attention(cb::reshaped(cb::iota(4), 2, 2), m, m, m);
#endif
#ifdef BARE_SCALE  // the options are among
  cb::attention(m, m, m, m, 0.5F);
#endif
#ifdef MASK_WITHOUT_INDICES  // an index for each batch axis
  cb::attention(m, m, m, m, cb::mask(cb::square{}));
#endif
#ifdef SCORES_WITHOUT_INDICES  // f takes the score, an index
  cb::attention(m, m, m, m, cb::scores(cb::tanh{}));
#endif
#ifdef REAL_KEY_LENGTHS  // must be integers
  cb::key_lengths(x);
#endif
#ifdef TOO_FEW_RADII  // give a radius for each axis
  cb::stencil(m, cb::radius<1>, cb::border::clamp, m, [](auto at) { return at(1); });
#endif
#ifdef TOO_FEW_OFFSETS  // takes an offset for each axis
  cb::stencil(m, cb::radius<1, 1>, cb::border::clamp, m, [](auto at) { return at(1); });
#endif
#ifdef STENCIL_WITHOUT_BORDER  // with a border such as
  cb::stencil(x, cb::radius<1>, x, [](auto at) { return at(1); });
#endif
#ifdef STENCIL_INTO_EXPRESSION  // isn.t output_like
  cb::stencil(m, cb::radius<1, 1>, cb::border::wrap, m + 1, [](auto at) { return at(1, 0); });
#endif
#ifdef CONV_OF_MATRICES  // x and out are .batch, 1 to 3 spatial axes
  cb::conv(m, m, m, {.padding = 1});
#endif
#ifdef SORT_WITHOUT_AXIS  // write sort..via,. x, axis, values, indices
  cb::sort(x, x, cb::discard);
#endif
#ifdef SORT_INTO_NOTHING  // can.t both be discard
  cb::sort(x, 0, cb::discard, cb::discard);
#endif
#ifdef SORT_BY_FUNCTION_OF_ONE  // order is cb::descending or a comparator
  cb::sort(x, 0, x, cb::discard, cb::square{});
#endif
#ifdef SEVERAL_QUANTILES  // q is one number
  cb::quantile(m, 0, x, x);
#endif
#ifdef LAMBDA_AFTER_FUNCTOR_AS_FUNCTION  // write cb::map.cb::exp.., view.
  cb::transform(cb::exp(m), m, [] __device__(float v) { return v; });
#endif
#ifdef LAMBDA_ON_HOST  // write ... __device__
  cb::transform(x, x, [](float v) { return v; });
#endif
#ifdef LAMBDA_OF_TWO  // one parameter for each input
  cb::transform(x, x, [] __device__(float v, float w) { return v + w; });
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
