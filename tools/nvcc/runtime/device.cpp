#include "device.cuh"

#include "memory.cuh"
#include "streams.cuh"

namespace cb::nvcc {
namespace {

/// CUDA's defaults, in the order of `cudaLimit`.
std::size_t limits[] = {1024, 1 << 20, 8 << 20, 2, 2048, 64, 0};

cudaError_t check_device(int device) {
  CB_REQUIRE_DEVICE();
  if (device == 0) return cudaSuccess;
  return refuse(cudaErrorInvalidDevice, concatenate("there is no device ", device, ", only 0"));
}

cudaError_t check_limit(cudaLimit limit) {
  CB_REQUIRE_DEVICE();
  if (static_cast<std::size_t>(limit) < std::size(limits)) return cudaSuccess;
  return refuse(cudaErrorInvalidValue, "there is no such limit");
}

template <class T>
cudaError_t answer(T* to, T value) {
  if (to == nullptr) return refuse(cudaErrorInvalidValue, "the pointer for the answer is null");
  *to = value;
  return cudaSuccess;
}

}  // namespace

const cudaDeviceProp& the_device() {
  static const cudaDeviceProp only{
      .name = "cb emulator",
      .uuid = {},
      .totalGlobalMem = total_memory(),
      .maxThreadsDim = {1024, 1024, 64},
      .maxGridSize = {0x7fffffff, 65535, 65535},
      .maxTexture2D = {1 << 17, 1 << 16},
      .maxTexture3D = {1 << 14, 1 << 14, 1 << 14},
      .maxTexture1DLayered = {1 << 15, 2048},
      .maxTexture2DLayered = {1 << 15, 1 << 15, 2048},
#define CB_PROPERTY(type, member, attribute, number, value) .member = (value),
#include <cb_nvcc/properties.h>
#undef CB_PROPERTY
  };
  return only;
}

std::size_t limit_of(cudaLimit limit) { return limits[limit]; }

int blocks_per_multiprocessor(int threads, std::size_t shared_bytes) {
  const cudaDeviceProp& device = the_device();
  if (threads < 1 || threads > device.maxThreadsPerBlock) return 0;
  return std::min({device.maxBlocksPerMultiProcessor,
                   device.maxThreadsPerMultiProcessor / detail::round_up(threads, warpSize),
                   static_cast<int>(device.sharedMemPerMultiprocessor /
                                    (shared_bytes + device.reservedSharedMemPerBlock))});
}

}  // namespace cb::nvcc

using namespace cb::nvcc;

cudaError_t cudaGetDeviceCount(int* count) { return answer(count, 1); }
cudaError_t cudaGetDevice(int* device) { return answer(device, 0); }
cudaError_t cudaChooseDevice(int* device, const cudaDeviceProp* /*wanted*/) {
  return answer(device, 0);
}
cudaError_t cudaSetDevice(int device) { return check_device(device); }
cudaError_t cudaDriverGetVersion(int* version) { return answer(version, CUDART_VERSION); }
cudaError_t cudaRuntimeGetVersion(int* version) { return answer(version, CUDART_VERSION); }

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  if (const cudaError_t failure = check_device(device)) return failure;
  return answer(properties, the_device());
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
  if (const cudaError_t failure = check_device(device)) return failure;
  if (attribute >= cudaDevAttrMaxBlockDimX && attribute <= cudaDevAttrMaxBlockDimZ)
    return answer(value, the_device().maxThreadsDim[attribute - cudaDevAttrMaxBlockDimX]);
  if (attribute >= cudaDevAttrMaxGridDimX && attribute <= cudaDevAttrMaxGridDimZ)
    return answer(value, the_device().maxGridSize[attribute - cudaDevAttrMaxGridDimX]);
#define CB_PROPERTY(type, member, name, number, given) \
  if (attribute == (number)) return answer(value, static_cast<int>(the_device().member));
#include <cb_nvcc/properties.h>
#undef CB_PROPERTY
  return refuse(cudaErrorInvalidValue, "there is no such attribute");
}

cudaError_t cudaDeviceCanAccessPeer(int* can, int device, int peer) {
  if (const cudaError_t failure = check_device(device != 0 ? device : peer)) return failure;
  return answer(can, 0);
}
cudaError_t cudaDeviceEnablePeerAccess(int /*peer*/, unsigned /*flags*/) {
  return refuse(cudaErrorInvalidDevice, "the one device has no peer");
}
cudaError_t cudaDeviceDisablePeerAccess(int peer) { return cudaDeviceEnablePeerAccess(peer, 0); }

cudaError_t cudaDeviceGetLimit(std::size_t* value, cudaLimit limit) {
  if (const cudaError_t failure = check_limit(limit)) return failure;
  return answer(value, limits[limit]);
}
cudaError_t cudaDeviceSetLimit(cudaLimit limit, std::size_t value) {
  if (const cudaError_t failure = check_limit(limit)) return failure;
  return answer(&limits[limit], value);
}

cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
  if (least != nullptr) *least = 0;
  if (greatest != nullptr) *greatest = -5;
  return device_status();
}

cudaError_t cudaDeviceSynchronize() { return finish_waiting(); }

cudaError_t cudaDeviceReset() {
  const cb::detail::unchecked_call dropped;  // a reset doesn't tell of a kernel's failure
  finish_waiting();
  forget_device_failure();
  return cudaSuccess;
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* /*kernel*/,
                                                          int threads, std::size_t shared_bytes) {
  CB_REQUIRE_DEVICE();
  if (threads < 1) return refuse(cudaErrorInvalidValue, "a block needs a thread");
  return answer(blocks, blocks_per_multiprocessor(threads, shared_bytes));
}
