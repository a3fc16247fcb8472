// The 16-bit floats, `wmma` and cuBLAS.
#include <cublas_v2.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <mma.h>

#include <cmath>

#include "support.cuh"

TEST_SUITE_BEGIN("matrices");

namespace {

namespace wmma = nvcuda::wmma;

/// Small whole numbers, so that every product is exact.
template <class T>
std::vector<T> pattern(int count, int seed) {
  std::vector<T> values;
  for (int i = 0; i < count; ++i)
    values.push_back(static_cast<T>(float((i * seed + i / 7) % 9 - 4)));
  return values;
}

/// Both by columns. `a(i, l)` and `b(l, j)` give the operands' elements.
template <class Left, class Right>
floats product(int m, int n, int k, Left a, Right b) {
  floats c(m * n);
  for (int i = 0; i < m; ++i)
    for (int j = 0; j < n; ++j)
      for (int l = 0; l < k; ++l) c[i + j * m] += float(a(i, l)) * float(b(l, j));
  return c;
}

__global__ void use_halves(float* out, float one) {
  const __half third = __float2half(one) / __half(3.0F);
  const __half2 pair = __hfma2(__floats2half2_rn(one, 2), __float2half2_rn(3), __half2half2(third));
  out[0] = __half2float(third);
  out[1] = __low2float(pair);
  out[2] = __high2float(pair * pair);
  out[3] = __bfloat162float(__float2bfloat16(one) + __float2bfloat16(0x1.8p-8F));
  out[4] = __half2float(__hmax(hsqrt(__half(9 * one)), __hneg(third)));
}

__global__ void add_halves(__half* sum) { atomicAdd(sum, __half(0.5F)); }

template <int Rows, int Columns>
__global__ void multiply_tiles(const half* a, const half* b, float* c) {
  wmma::fragment<wmma::matrix_a, Rows, Columns, 16, half, wmma::row_major> left;
  wmma::fragment<wmma::matrix_b, Rows, Columns, 16, half, wmma::col_major> right;
  wmma::fragment<wmma::accumulator, Rows, Columns, 16, float> sum;
  wmma::fill_fragment(sum, 0.0F);
  for (int first = 0; first < 32; first += 16) {
    wmma::load_matrix_sync(left, a + first, 32);
    wmma::load_matrix_sync(right, b + first, 32);
    wmma::mma_sync(sum, left, right, sum);
  }
  for (int e = 0; e < sum.num_elements; ++e) sum.x[e] = -sum.x[e];
  wmma::store_matrix_sync(c, sum, Rows, wmma::mem_col_major);
}

template <int Rows, int Columns>
void check_wmma() {
  const auto a = pattern<half>(Rows * 32, 5), b = pattern<half>(Columns * 32, 2);
  const on_device<half> left(a), right(b);
  const on_device<float> c(Rows * Columns);
  multiply_tiles<Rows, Columns><<<1, 32>>>(left.get(), right.get(), c.get());
  CHECK(c.read() == product(
                        Rows, Columns, 32, [&](int i, int l) { return -float(a[i * 32 + l]); },
                        [&](int l, int j) { return b[j * 32 + l]; }));
}

struct blas {
  cublasHandle_t handle = nullptr;
  blas() { REQUIRE(cublasCreate(&handle) == CUBLAS_STATUS_SUCCESS); }
  blas(const blas&) = delete;
  blas& operator=(const blas&) = delete;
  ~blas() { cublasDestroy(handle); }
};

#define BLAS_OK(...) REQUIRE((__VA_ARGS__) == CUBLAS_STATUS_SUCCESS)

}  // namespace

TEST_CASE("every half survives a float, and a float rounds to the nearest") {
  int wrong = 0;
  for (unsigned short bits = 0; bits < 0x7c00; ++bits) {
    const float own = __half2float(__ushort_as_half(bits));
    const float next = bits < 0x7bff ? __half2float(__ushort_as_half(bits + 1)) : 65536.0F;
    const float tie = (own + next) / 2;
    const auto is = [&](__half h, int expected) {
      wrong += __half_as_ushort(h) == expected ? 0 : 1;
    };
    is(__float2half(own), bits);
    is(__float2half(-own), bits | 0x8000);
    is(__float2half(tie), bits + bits % 2);
    is(__float2half(std::nextafter(tie, 0.0F)), bits);
    is(__float2half_rz(tie), bits);
    is(__float2half_ru(tie), bits + 1);
    is(__float2half_rd(-tie), (bits + 1) | 0x8000);
  }
  CHECK(wrong == 0);
  CHECK(__half2float(__ushort_as_half(1)) == 0x1p-24F);
  CHECK(std::isinf(__half2float(__float2half(1e30F))));
  CHECK(std::isnan(__half2float(__float2half(NAN))));
  CHECK(__bfloat162float(__float2bfloat16(0x1.ffp100F)) == 0x1p101F);
  CHECK(__bfloat162float(__float2bfloat16(0x1p-133F)) == 0x1p-133F);
}

TEST_CASE("kernels compute in 16 bits") {
  const on_device<float> out(5);
  use_halves<<<1, 1>>>(out.get(), 1);
  CHECK(out.read() == floats{0x1.554p-2F, 0x1.aacp1F, 0x1.40cp5F, 0x1.02p0F, 3});
  const on_device<__half> sum(std::vector<__half>(2, __float2half(0)));
  add_halves<<<2, 10>>>(sum.get());
  CHECK(__half2float(sum.read()[0]) == 10);
}

TEST_CASE("wmma multiplies tiles of each shape") {
  check_wmma<16, 16>();
  check_wmma<32, 8>();
  check_wmma<8, 32>();
}

TEST_CASE("gemm transposes, scales, and keeps to its leading dimensions") {
  constexpr int m = 5, n = 3, k = 7, lda = 9;
  const blas library;
  const floats a = pattern<float>(lda * m, 4), b = pattern<float>(k * n, 2);
  const on_device<float> left(a), right(b), c(floats(m * n, 1));
  const float alpha = 2, beta = 3;
  BLAS_OK(cublasSgemm(library.handle, CUBLAS_OP_T, CUBLAS_OP_N, m, n, k, &alpha, left.get(), lda,
                      right.get(), k, &beta, c.get(), m));
  floats expected = product(
      m, n, k, [&](int i, int l) { return a[l + i * lda]; },
      [&](int l, int j) { return b[l + j * k]; });
  for (float& x : expected) x = alpha * x + beta;
  CHECK(c.read() == expected);
  CHECK(cublasSgemm(library.handle, CUBLAS_OP_N, CUBLAS_OP_N, m, n, k, &alpha, left.get(), m - 1,
                    right.get(), k, &beta, c.get(), m) == CUBLAS_STATUS_INVALID_VALUE);
}

TEST_CASE("gemm takes batches, halves and complex numbers") {
  constexpr int n = 8;
  const blas library;
  const auto a = pattern<half>(2 * n * n, 4), b = pattern<half>(n * n, 2);
  const on_device<half> left(a), right(b);
  const on_device<float> c(floats(2 * n * n, NAN));
  const float one = 1, zero = 0;
  BLAS_OK(cublasGemmStridedBatchedEx(library.handle, CUBLAS_OP_N, CUBLAS_OP_T, n, n, n, &one,
                                     left.get(), CUDA_R_16F, n, n * n, right.get(), CUDA_R_16F, n,
                                     0, &zero, c.get(), CUDA_R_32F, n, n * n, 2, CUBLAS_COMPUTE_32F,
                                     CUBLAS_GEMM_DEFAULT));
  const floats both = c.read();
  CHECK(floats(both.begin() + n * n, both.end()) ==
        product(
            n, n, n, [&](int i, int l) { return a[n * n + i + l * n]; },
            [&](int l, int j) { return b[j + l * n]; }));

  const on_device<double> numbers(std::vector<double>{2, 3, 0, 0});
  const on_device<double*> inputs({numbers.get(), numbers.get() + 1}),
      outputs({numbers.get() + 3, numbers.get() + 2});
  const double unit = 1;
  BLAS_OK(cublasDgemmBatched(library.handle, CUBLAS_OP_N, CUBLAS_OP_N, 1, 1, 1, &unit, inputs.get(),
                             1, inputs.get(), 1, &unit, outputs.get(), 1, 2));
  CHECK(numbers.read() == std::vector<double>{2, 3, 9, 4});

  const on_device<cuComplex> z({make_cuComplex(1, 2), make_cuComplex(3, 4), make_cuComplex(0, 0)});
  const cuComplex imaginary_unit = make_cuComplex(0, 1), nothing = make_cuComplex(0, 0);
  BLAS_OK(cublasCgemm(library.handle, CUBLAS_OP_C, CUBLAS_OP_N, 1, 1, 1, &imaginary_unit, z.get(),
                      1, z.get() + 1, 1, &nothing, z.get() + 2, 1));
  CHECK(floats{z.read()[2].x, z.read()[2].y} == floats{2, 11});
}

TEST_CASE("cuBLAS works on vectors with steps") {
  const blas library;
  const on_device<float> a(counting<float>(6, 1)), x(6), y(floats{1, 1});
  const floats values{1, 2, 3};
  BLAS_OK(cublasSetVector(3, sizeof(float), values.data(), 1, x.get(), 2));
  const float one = 1, two = 2;
  BLAS_OK(cublasSgemv(library.handle, CUBLAS_OP_N, 2, 3, &one, a.get(), 2, x.get(), 2, &two,
                      y.get(), 1));
  CHECK(y.read() == floats{24, 30});
  BLAS_OK(cublasSaxpy(library.handle, 2, &two, x.get(), 2, y.get(), 1));
  BLAS_OK(cublasSscal(library.handle, 1, &two, y.get(), 1));
  float dot = 0;
  BLAS_OK(cublasSdot(library.handle, 2, a.get(), 1, y.get(), 1, &dot));
  CHECK(dot == 52 + 2 * 34);
}
