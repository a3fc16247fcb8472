// Exercise 2. Write a reducer that tells whether the elements never fall. A state describes a
// stretch of elements, and `combine` is given neighbouring stretches, the left one first.
#include <cb/reduce.cuh>

struct is_sorted {
  struct stretch {
    int first, last;
    bool sorted;
  };

  __host__ __device__ static stretch lift(int x, cb::index_t /*index*/) { return {x, x, true}; }
  __host__ __device__ static bool finish(const stretch& all) { return all.sorted; }

  __host__ __device__ static stretch combine(const stretch& left, const stretch& right) {
    return {left.first, right.last, true};  // your code here
  }
};

#include "checks/reducer.cuh"
