// A solution to `../functor.cu`.
#include <cb/transform.cuh>

template <class T>
struct clamp_to {
  T low, high;

  __host__ __device__ T operator()(const T& x) const { return x < low ? low : high < x ? high : x; }
};

#include "../checks/functor.cuh"
