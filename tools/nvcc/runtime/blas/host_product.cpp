#include "host_product.cuh"

#include <cb/matmul.cuh>

void cb::nvcc::add_host_product(double weight, const double* a, const double* b, double* c,
                                std::int64_t m, std::int64_t n, std::int64_t k) {
  cb::gemm(weight, cb::view(a, m, k), cb::view(b, k, n), 1.0, cb::view(c, m, n));
}
