// Calls that change only how fast a GPU runs a program, and so do nothing here.
#pragma once

#include <driver_types.h>

namespace cb::detail {

/// `cudaSuccess`, unless a kernel has failed.
cudaError_t take_hint();
/// The same, but the bytes must be managed memory.
cudaError_t take_hint_for_managed(const char* call, const void* data, std::size_t bytes);

}  // namespace cb::detail

inline constexpr unsigned cudaDeviceScheduleAuto = 0, cudaDeviceScheduleSpin = 1,
                          cudaDeviceScheduleYield = 2, cudaDeviceScheduleBlockingSync = 4,
                          cudaDeviceBlockingSync = 4, cudaDeviceMapHost = 8;

enum cudaFuncCache {
  cudaFuncCachePreferNone,
  cudaFuncCachePreferShared,
  cudaFuncCachePreferL1,
  cudaFuncCachePreferEqual
};
enum cudaSharedMemConfig {
  cudaSharedMemBankSizeDefault,
  cudaSharedMemBankSizeFourByte,
  cudaSharedMemBankSizeEightByte
};
enum cudaSharedCarveout {
  cudaSharedmemCarveoutDefault = -1,
  cudaSharedmemCarveoutMaxL1 = 0,
  cudaSharedmemCarveoutMaxShared = 100
};

enum cudaAccessProperty {
  cudaAccessPropertyNormal,
  cudaAccessPropertyStreaming,
  cudaAccessPropertyPersisting
};
struct cudaAccessPolicyWindow {
  void* base_ptr;
  std::size_t num_bytes;
  float hitRatio;
  cudaAccessProperty hitProp, missProp;
};
enum cudaStreamAttrID { cudaStreamAttributeAccessPolicyWindow = 1 };
union cudaStreamAttrValue {
  cudaAccessPolicyWindow accessPolicyWindow;
};

#define CB_HINT(...) \
  inline cudaError_t __VA_ARGS__ { return cb::detail::take_hint(); }
CB_HINT(cudaSetDeviceFlags(unsigned))
CB_HINT(cudaDeviceSetCacheConfig(cudaFuncCache))
CB_HINT(cudaDeviceSetSharedMemConfig(cudaSharedMemConfig))
CB_HINT(cudaCtxResetPersistingL2Cache())
CB_HINT(cudaStreamSetAttribute(cudaStream_t, cudaStreamAttrID, const cudaStreamAttrValue*))
CB_HINT(cudaStreamAttachMemAsync(cudaStream_t, void*, std::size_t = 0, unsigned = 0))
CB_HINT(cudaProfilerStart())
CB_HINT(cudaProfilerStop())
template <class Kernel>
CB_HINT(cudaFuncSetCacheConfig(Kernel*, cudaFuncCache))
template <class Kernel>
CB_HINT(cudaFuncSetSharedMemConfig(Kernel*, cudaSharedMemConfig))
#undef CB_HINT

inline cudaError_t cudaDeviceGetCacheConfig(cudaFuncCache* preference) {
  *preference = cudaFuncCachePreferNone;
  return cb::detail::take_hint();
}
inline cudaError_t cudaDeviceGetSharedMemConfig(cudaSharedMemConfig* banks) {
  *banks = cudaSharedMemBankSizeFourByte;
  return cb::detail::take_hint();
}

// CUDA 13 names a place by a `cudaMemLocation`, and earlier versions by a device's number.

inline cudaError_t cudaMemPrefetchAsync(const void* data, std::size_t bytes, int /*device*/,
                                        cudaStream_t /*stream*/ = nullptr) {
  return cb::detail::take_hint_for_managed("cudaMemPrefetchAsync", data, bytes);
}
inline cudaError_t cudaMemPrefetchAsync(const void* data, std::size_t bytes, cudaMemLocation to,
                                        unsigned /*flags*/, cudaStream_t stream = nullptr) {
  return cudaMemPrefetchAsync(data, bytes, to.id, stream);
}
inline cudaError_t cudaMemAdvise(const void* data, std::size_t bytes, cudaMemoryAdvise /*advice*/,
                                 int /*device*/) {
  return cb::detail::take_hint_for_managed("cudaMemAdvise", data, bytes);
}
inline cudaError_t cudaMemAdvise(const void* data, std::size_t bytes, cudaMemoryAdvise advice,
                                 cudaMemLocation where) {
  return cudaMemAdvise(data, bytes, advice, where.id);
}
