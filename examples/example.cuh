// Each example is a function that says whether its results were right.
#pragma once

#include <cb/kernel.cuh>

#include <cstdio>

inline int run(bool (*example)()) {
  constexpr int skipped = 77;
  try {
    std::printf("On %s\n", cb::device_info().name.c_str());
  } catch (const cb::cuda_error& failure) {
    std::printf("skipped: %s\n", failure.what());
    return skipped;
  }
  const bool right = example();
  std::puts(right ? "right" : "WRONG");
  return right ? 0 : 1;
}
