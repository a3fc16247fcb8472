// What each kernel's check starts from.
#pragma once

#include <cb/cuda_api.cuh>
#include <cb/tensor.cuh>

#include <vector>

/// Whole numbers below `limit`, in no simple order. Sums of a few are exact, even as floats.
template <class T>
std::vector<T> sample(int count, int limit = 10) {
  std::vector<T> values(count);
  for (int i = 0; i < count; ++i) values[i] = static_cast<T>((i * 2654435761U >> 9) % limit);
  return values;
}
