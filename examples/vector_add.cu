// The first program of every GPU course, by the best kernel and by the simplest.
#include <cb/transform.cuh>

#include <thrust/device_vector.h>

#include "example.cuh"

bool vector_add() {
  constexpr int n = 10000;
  thrust::device_vector<float> x(n), y(n, 0.5F), z(n), again(n);
  cb::copy(cb::iota(n), x);

  cb::add(x, y, z);
  cb::add(cb::via::naive.threads(128), x, y, again);

  return z[n - 1] == n - 0.5F && z == again;
}

int main() { return run(vector_add); }
