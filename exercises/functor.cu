// Exercise 1. Write a functor that limits x to [low, high], for any type that has `<`.
#include <cb/transform.cuh>

template <class T>
struct clamp_to {
  T low, high;

  __host__ __device__ T operator()(const T& x) const {
    return x;  // your code here
  }
};

#include "checks/functor.cuh"
