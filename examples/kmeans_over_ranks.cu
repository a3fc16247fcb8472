// `kmeans.cu`, with the points cut among MPI's ranks. Each rank labels its own points, and all keep
// the same centres. Run it as `mpirun -n 3 kmeans_over_ranks`.
#include <cb/mpi.cuh>
#include <cb/tensor.cuh>

#include "example.cuh"

constexpr int n = 3000, dimensions = 4, k = 3;  // n points on each rank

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
  const cb::mpi_group group(MPI_COMM_WORLD);
  cb::tensor<float, 1> norms(k);
  cb::tensor<int, 1> labels(n), counts(k);
  const cb::index_t share = n, first = share * group.rank();
  const auto all_points = cb::generate(scattered{}, share * group.size(), dimensions);
  const auto points = cb::evaluate(cb::slice(all_points, 0, first, first + share));
  auto centres = cb::evaluate(cb::slice(all_points, 0, 0, k) * 0.8F + 3.0F);

  for (int round = 0; round < 5; ++round) {
    cb::reduce_axis(cb::map(cb::square{}, centres), 1, norms, cb::sum);
    cb::matmul_reduce(points, cb::transposed(centres), cb::zip(cb::discard, labels), cb::argmax,
                      cb::epilogue(closeness{norms.data()}));

    cb::fill(centres, 0);
    cb::distributed::scatter_reduce(group, points, labels, centres, cb::plus{});
    cb::distributed::histogram(group, labels, counts, 0, k);
    cb::copy(centres / cb::view(counts, k, 1), centres);
  }

  const std::vector<float> found = centres.to_host();
  bool right = counts(0) == n * group.size() / k;
  for (int i = 0; i < k * dimensions; ++i)
    right = right && std::abs(found[i] - 10.0F * float(i - i % dimensions) / dimensions) < 0.1F;
  return right;
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  const int status = run(kmeans);
  MPI_Finalize();
  return status;
}
