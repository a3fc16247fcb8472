// What the current GPU is, and how much of it a kernel fills.
#pragma once

#include <cb/core/runtime/arithmetic.cuh>
#include <cb/core/runtime/cuda/capture.cuh>

#include <map>
#include <mutex>

namespace CB_LOCAL cb {
namespace detail {

/// The current device's own `State`, made from the device's number on first use. It is never
/// destroyed: by the time statics die, CUDA may have shut down.
template <class State>
State& for_this_device(const char* call) {
  static auto& guard = *new std::mutex;
  static auto& states = *new std::map<int, void*>;  // one type of map is quicker to compile
  int device = 0;
  check(cudaGetDevice(&device), call);
  const std::scoped_lock lock(guard);
  void*& state = states[device];
  if (state == nullptr) state = new State(device);
  return *static_cast<State*>(state);
}

struct queried_properties : device_properties {
  explicit queried_properties(int device) {
    const relaxed_capture relaxed;
    cudaDeviceProp p{};
    check(cudaGetDeviceProperties(&p, device), "device_info");
    int memory_khz = 0;
    check(cudaDeviceGetAttribute(&memory_khz, cudaDevAttrMemoryClockRate, device), "device_info");
    name = p.name;
    compute_capability = 10 * p.major + p.minor;
    multiprocessors = p.multiProcessorCount;
    threads_per_multiprocessor = p.maxThreadsPerMultiProcessor;
    blocks_per_multiprocessor = p.maxBlocksPerMultiProcessor;
    registers_per_multiprocessor = p.regsPerMultiprocessor;
    memory_bytes = p.totalGlobalMem;
    l2_bytes = static_cast<std::size_t>(p.l2CacheSize);
    shared_bytes_per_multiprocessor = p.sharedMemPerMultiprocessor;
    shared_bytes_per_block = p.sharedMemPerBlockOptin;
    peak_bytes_per_second = 2e3 * memory_khz * p.memoryBusWidth / 8;  // two transfers a cycle
  }
};

inline cudaFuncAttributes attributes_of(const char* call, const void* kernel) {
  cudaFuncAttributes attributes{};
  check(cudaFuncGetAttributes(&attributes, kernel), call);
  return attributes;
}

/// A kernel gets more than 48 KiB of shared memory, static and dynamic, only by asking. It is
/// granted the device's whole limit, so that host threads which launch it with different sizes
/// don't undo each other.
inline void allow_shared(const char* call, const void* kernel, const cudaFuncAttributes& attributes,
                         std::size_t dynamic_bytes) {
  if (dynamic_bytes <= static_cast<std::size_t>(attributes.maxDynamicSharedSizeBytes)) return;
  const std::size_t limit =
      for_this_device<queried_properties>(call).shared_bytes_per_block - attributes.sharedSizeBytes;
  require<unsupported_error>(dynamic_bytes <= limit, call, "the kernel needs ", dynamic_bytes,
                             " bytes of dynamic shared memory, but this device has ", limit);
  check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                             static_cast<int>(limit)),
        call);
}

}  // namespace detail

inline const device_properties& device_info() {
  return detail::for_this_device<detail::queried_properties>("device_info");
}

/// How many blocks of `kernel` fit on one multiprocessor, and which resource runs out first.
template <class... Params>
kernel_occupancy occupancy(void (*kernel)(Params...), int threads, std::size_t shared_bytes = 0) {
  using namespace detail;
  require(threads >= 1 && threads <= max_block_threads, "occupancy", "a block of ", threads,
          " threads is outside CUDA's limits");
  const device_properties& device = device_info();
  const auto* entry = reinterpret_cast<const void*>(kernel);
  const cudaFuncAttributes attributes = attributes_of("occupancy", entry);
  allow_shared("occupancy", entry, attributes, shared_bytes);
  int blocks = 0;
  check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, entry, threads, shared_bytes),
        "occupancy");

  // What would one more block overflow? Registers come in eights, from four files that each serve
  // a quarter of the warps.
  const int warps = ceil_div(threads, warp_size);
  const int registers_per_warp = round_up(attributes.numRegs, 8) * warp_size;
  resource limit = resource::shared_memory;
  if ((blocks + 1) * warps * warp_size > device.threads_per_multiprocessor) {
    limit = resource::threads;
  } else if (blocks == device.blocks_per_multiprocessor) {
    limit = resource::blocks;
  } else if (round_up((blocks + 1) * warps, 4) * registers_per_warp >
             device.registers_per_multiprocessor) {
    limit = resource::registers;
  }
  return {.blocks_per_multiprocessor = blocks,
          .fraction = 1.0 * blocks * warps * warp_size / device.threads_per_multiprocessor,
          .limited_by = limit,
          .registers_per_thread = attributes.numRegs,
          .shared_bytes = attributes.sharedSizeBytes + shared_bytes};
}

}  // namespace cb
