// Exercise 11. Merge two sorted lists, with a thread for each result. Result d comes from `a[i]` or
// from `b[d - i]`, where i is how many of the results before it came from a. Find i by a binary
// search, and let a win ties.
#include <cb/kernel.cuh>

__device__ int taken_from_a(const int* a, int a_count, const int* b, int b_count, int d) {
  // Your code here. This is right only if one list ends before the other starts.
  if (a[0] <= b[0]) return d < a_count ? d : a_count;
  return d > b_count ? d - b_count : 0;
}

#include "checks/merge.cuh"
