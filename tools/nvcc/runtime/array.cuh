// What textures and surfaces read. A `cudaArray` owns its texels, in rows with no gaps.
#pragma once

#include <cuda_runtime.h>

struct cudaArray {
  char* data;
  cudaChannelFormatDesc format;
  std::size_t extents[3];  // along x, y and z, in texels
  std::size_t pitch;

  std::size_t texel_bytes() const { return (format.x + format.y + format.z + format.w) / 8; }
  char* at(std::size_t x_bytes, std::size_t y, std::size_t z) const {
    return data + (z * extents[1] + y) * pitch + x_bytes;
  }
};
