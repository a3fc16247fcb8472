// A solution to `../reducer.cu`.
#include <cb/reduce.cuh>

struct is_sorted {
  struct stretch {
    int first, last;
    bool sorted;
  };

  __host__ __device__ static stretch lift(int x, cb::index_t /*index*/) { return {x, x, true}; }
  __host__ __device__ static bool finish(const stretch& all) { return all.sorted; }

  __host__ __device__ static stretch combine(const stretch& left, const stretch& right) {
    return {left.first, right.last, left.sorted && right.sorted && left.last <= right.first};
  }
};

#include "../checks/reducer.cuh"
