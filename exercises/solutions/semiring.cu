// A solution to `../semiring.cu`.
#include <cb/matmul.cuh>

struct likeliest {
  __host__ __device__ static float add(float a, float b) { return cb::maximum{}(a, b); }
  __host__ __device__ static float multiply(float a, float b) { return a * b; }
  template <class T>
  __host__ __device__ T zero() const {
    return 0;
  }
};

#include "../checks/semiring.cuh"
