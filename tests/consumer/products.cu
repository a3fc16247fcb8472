// Linked with cb::products. CI also checks that its object has no product of its own.
#include <cb/cb.cuh>

#if CB_CUDA
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#endif

#include <cstdio>

namespace {

constexpr int batches = 2, m = 40, n = 24, k = 32;

/// Small whole numbers, so that every sum is exact and fits a byte.
template <class T>
cb::tensor<T, 3> made_up(int rows, int columns) {
  std::vector<float> values(std::size_t{batches} * rows * columns);
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = float(i * i / 7 % 3) - 1;
  return {values, batches, rows, columns};
}

template <class T, class Result>
bool multiplies_rightly() {
  const auto a = made_up<T>(m, k), b = made_up<T>(n, k);
  cb::tensor<Result, 3> c(batches, m, n);
  cb::matmul(a, cb::transposed(b), c);
  cb::gemm(2, a, cb::transposed(b), 1, c);      // 3 times the product
  cb::gemm(0.5, a, cb::transposed(b), 0.5, c);  // twice
  // The second matrix of c becomes the plain product, by operands of each rank.
  const auto last_a = cb::select(a, 0, 1), last_b = cb::transposed(cb::select(b, 0, 1));
  cb::gemm(3, last_a, last_b, 0, cb::select(c, 0, 1));
  cb::gemm(-1, cb::slice(a, 0, 1, 2), last_b, 1, cb::slice(c, 0, 1, 2));
  cb::gemm(-1, last_a, cb::transposed(cb::slice(b, 0, 1, 2)), 1, cb::slice(c, 0, 1, 2));

  const std::vector<T> left = a.to_host(), right = b.to_host();
  const std::vector<Result> found = c.to_host();
  for (int e = 0; e < batches * m * n; ++e) {
    const int batch = e / (m * n);
    float sum = 0;
    for (int l = 0; l < k; ++l)
      sum += float(left[e / n * k + l]) * float(right[(batch * n + e % n) * k + l]);
    if (float(found[e]) != (batch == 0 ? 2 * sum : sum)) return false;
  }
  return true;
}

}  // namespace

int main() {
  bool right = multiplies_rightly<float, float>() && multiplies_rightly<double, double>() &&
               multiplies_rightly<std::int8_t, std::int32_t>() &&
               multiplies_rightly<std::int8_t, std::int8_t>();
#if CB_CUDA
  right = right && multiplies_rightly<__half, __half>() && multiplies_rightly<__half, float>() &&
          multiplies_rightly<__nv_bfloat16, __nv_bfloat16>() &&
          multiplies_rightly<__nv_bfloat16, float>();
#endif
  std::puts(right ? "right" : "WRONG");
  return right ? 0 : 1;
}
