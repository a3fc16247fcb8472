// All-pairs shortest paths. Squaring the distances over (min, +) doubles the length of the paths
// that they cover.
#include <cb/matmul.cuh>
#include <cb/tensor.cuh>

#include <climits>

#include "example.cuh"

constexpr int n = 100, no_road = INT_MAX;

/// A one-way street: town i leads to town i + 1, in 3 minutes.
struct street {
  __device__ int operator()(cb::index_t from, cb::index_t to) const {
    return to == from ? 0 : to == from + 1 ? 3 : no_road;
  }
};

bool shortest_paths() {
  cb::tensor<int, 2> distances = cb::evaluate(cb::generate(street{}, n, n)), next(n, n);
  for (int roads = 1; roads < n; roads *= 2) {
    cb::matmul(distances, distances, next, cb::min_plus{});
    distances.swap(next);
  }

  const std::vector<int> found = distances.to_host();
  bool right = true;
  for (int from = 0; from < n; ++from)
    for (int to = 0; to < n; ++to)
      right = right && found[from * n + to] == (to < from ? no_road : 3 * (to - from));
  return right;
}

int main() { return run(shortest_paths); }
