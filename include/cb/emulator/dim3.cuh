// CUDA's two types for a place in a grid, and its size.
#pragma once

// The toolkit's headers define these names too, so where they exist they go first. `cb-nvcc` has
// headers of those names, which lead here.
#if __has_include(<vector_types.h>) && !defined(__CB_NVCC__)
#define CB_HAS_TOOLKIT
#include <cuda_runtime_api.h>
#else
struct uint3 {
  unsigned x, y, z;
};
struct dim3 {
  unsigned x, y, z;
  constexpr dim3(unsigned nx = 1, unsigned ny = 1, unsigned nz = 1) : x(nx), y(ny), z(nz) {}
  constexpr dim3(uint3 v) : x(v.x), y(v.y), z(v.z) {}
  constexpr operator uint3() const { return {x, y, z}; }
};
#endif
