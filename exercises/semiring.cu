// Exercise 3. Each edge of a network works with some probability. Write the semiring whose matrix
// product gives the chance that the likeliest route of two edges works.
#include <cb/matmul.cuh>

struct likeliest {
  // Your code here: how two routes compare, how two edges make a route, and the chance of no route.
  __host__ __device__ static float add(float a, float b) { return a + b; }
  __host__ __device__ static float multiply(float a, float b) { return a + b; }
  template <class T>
  __host__ __device__ T zero() const {
    return 1;
  }
};

#include "checks/semiring.cuh"
