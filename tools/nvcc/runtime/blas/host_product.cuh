// cb's host product, in a file of its own: cb's headers expect the toolkit's 16-bit floats.
#pragma once

#include <cstdint>

namespace cb::nvcc {

/// `c += weight * a * b`, for matrices in rows with no gaps.
void add_host_product(double weight, const double* a, const double* b, double* c, std::int64_t m,
                      std::int64_t n, std::int64_t k);

}  // namespace cb::nvcc
