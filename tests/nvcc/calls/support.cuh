// These suites are plain CUDA. `cb-nvcc` builds them for the emulator, and nvcc for a GPU, which
// holds the one to the other.
#pragma once

#include <cuda_runtime.h>
#include <doctest/doctest.h>

#include <numeric>
#include <vector>

#define OK(...) REQUIRE((__VA_ARGS__) == cudaSuccess)

template <class T>
class on_device {
 public:
  explicit on_device(const std::vector<T>& values) : count_(values.size()) {
    OK(cudaMalloc(&data_, count_ * sizeof(T)));
    OK(cudaMemcpy(data_, static_cast<const void*>(values.data()), count_ * sizeof(T),
                  cudaMemcpyHostToDevice));
  }
  explicit on_device(std::size_t count) : on_device(std::vector<T>(count)) {}
  on_device(const on_device&) = delete;
  on_device& operator=(const on_device&) = delete;
  ~on_device() { cudaFree(data_); }

  T* get() const { return static_cast<T*>(data_); }

  /// Also checks that no launch has failed.
  std::vector<T> read() const {
    OK(cudaGetLastError());
    std::vector<T> values(count_);
    OK(cudaMemcpy(values.data(), data_, count_ * sizeof(T), cudaMemcpyDeviceToHost));
    return values;
  }

 private:
  void* data_ = nullptr;
  std::size_t count_;
};

template <class T = int>
std::vector<T> counting(std::size_t count, int first = 0) {
  std::vector<T> values;
  for (std::size_t i = 0; i < count; ++i) values.push_back(static_cast<T>(first + int(i)));
  return values;
}

using ints = std::vector<int>;
using floats = std::vector<float>;
