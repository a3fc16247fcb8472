// What the rest of the runtime asks about a pointer.
#pragma once

#include "arena.cuh"
#include "mistakes.cuh"

namespace cb::nvcc {

/// The allocation, variable or registered range that holds the address. For any other address, its
/// space is `pageable`.
allocation allocation_at(const volatile void* address);

/// Empty if the device may use all those bytes. Otherwise it ends the sentence "the pointer ...".
std::string objection_to_device_use(const void* data, std::size_t bytes);

std::size_t total_memory();

}  // namespace cb::nvcc
