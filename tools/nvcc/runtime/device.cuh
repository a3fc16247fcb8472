// The one device that a program sees.
#pragma once

#include <cuda_runtime.h>

namespace cb::nvcc {

const cudaDeviceProp& the_device();
std::size_t limit_of(cudaLimit limit);

/// The emulator can't see a kernel's registers or static shared memory, and counts neither.
int blocks_per_multiprocessor(int threads, std::size_t shared_bytes);

}  // namespace cb::nvcc
