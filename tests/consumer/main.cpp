#include <cb/matmul.cuh>
#include <cb/version.cuh>

#include <thrust/device_vector.h>

static_assert(CB_VERSION >= 10000);

int main() {
  constexpr std::size_t n = 64;
  const thrust::device_vector<float> a(n * n, 1), b(n * n, 2);
  thrust::device_vector<float> c(n * n);
  cb::matmul(cb::view(a, n, n), cb::view(b, n, n), cb::view(c, n, n));
  return c[n] == 2 * n ? 0 : 1;
}
