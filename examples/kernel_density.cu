// A Gaussian kernel density estimate: for each point, a sum over every other. On a GPU that is
// 10^12 terms, which would take 4 TB to store. `matmul_reduce` adds them up as they are made.
#include <cb/matmul.cuh>
#include <cb/reduce.cuh>
#include <cb/tensor.cuh>

#include <numbers>

#include "example.cuh"

constexpr int n = cb::on_gpu ? 1000000 : 1000, dimensions = 2;

/// Evenly spaced round a circle of radius 1.
struct on_circle {
  __device__ float operator()(cb::index_t i, cb::index_t d) const {
    const double angle = 2 * std::numbers::pi * double(i) / n;
    return float(d == 0 ? cos(angle) : sin(angle));
  }
};

/// exp(-|p - q|^2 / 2), where |p - q|^2 is |p|^2 + |q|^2 - 2 p.q.
struct gaussian {
  const float* norms;

  __device__ float operator()(float dot, cb::index_t i, cb::index_t j) const {
    return expf(dot - (norms[i] + norms[j]) / 2);
  }
};

bool kernel_density() {
  const auto points = cb::evaluate(cb::generate(on_circle{}, n, dimensions));
  cb::tensor<float, 1> norms(n), sums(n);
  cb::reduce_axis(cb::map(cb::square{}, points), 1, norms, cb::sum);

  cb::matmul_reduce(points, cb::transposed(points), sums, cb::sum,
                    cb::epilogue(gaussian{norms.data()}));

  // Round a circle, the mean of exp(cos(angle) - 1) is a Bessel function.
  const double density = std::cyl_bessel_i(0.0, 1.0) / std::numbers::e;
  const auto [least, most] = cb::reduce(sums, cb::together(cb::min, cb::max));
  std::printf("The density is %.6f to %.6f, and should be %.6f\n", least / n, most / n, density);
  return std::abs(least / n - density) < 1e-5 && std::abs(most / n - density) < 1e-5;
}

int main() { return run(kernel_density); }
