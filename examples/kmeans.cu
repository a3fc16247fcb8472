// Lloyd's algorithm. Points times centres is a matrix product, and each point's nearest centre is
// the argmax of its row, so the product needn't be stored.
#include <cb/histogram.cuh>
#include <cb/matmul.cuh>
#include <cb/reduce.cuh>
#include <cb/tensor.cuh>
#include <cb/transform.cuh>

#include "example.cuh"

constexpr int n = 3000, dimensions = 4, k = 3;

/// Point i lies within 1 of (10c, 10c, ...), where c is i % k.
struct scattered {
  __device__ float operator()(cb::index_t i, cb::index_t d) const {
    return 10.0F * float(i % k) + sinf(float(i * dimensions + d));
  }
};

/// |p - c|^2 is |c|^2 - 2 p.c, plus a term that is the same for every centre.
struct closeness {
  const float* norms;

  __device__ float operator()(float dot, cb::index_t /*point*/, cb::index_t centre) const {
    return 2 * dot - norms[centre];
  }
};

bool kmeans() {
  cb::tensor<float, 1> norms(k);
  cb::tensor<int, 1> labels(n), counts(k);
  const auto points = cb::evaluate(cb::generate(scattered{}, n, dimensions));
  auto centres = cb::evaluate(cb::slice(points, 0, 0, k) * 0.8F + 3.0F);

  for (int round = 0; round < 5; ++round) {
    cb::reduce_axis(cb::map(cb::square{}, centres), 1, norms, cb::sum);
    cb::matmul_reduce(points, cb::transposed(centres), cb::zip(cb::discard, labels), cb::argmax,
                      cb::epilogue(closeness{norms.data()}));

    cb::fill(centres, 0);
    cb::scatter_reduce(points, labels, centres, cb::plus{});
    cb::histogram(labels, counts, 0, k);
    cb::copy(centres / cb::view(counts, k, 1), centres);
  }

  const std::vector<float> found = centres.to_host();
  bool right = counts(0) == n / k;
  for (int i = 0; i < k * dimensions; ++i)
    right = right && std::abs(found[i] - 10.0F * float(i - i % dimensions) / dimensions) < 0.1F;
  return right;
}

int main() { return run(kmeans); }
