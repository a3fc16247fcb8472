// Each GPU's stream-ordered pool, which keeps what calls have freed for the calls to come.
#pragma once

#include <cb/core/runtime/cuda/block_cache.cuh>
#include <cb/core/runtime/cuda/device.cuh>

#include <mutex>

namespace CB_LOCAL cb {
namespace detail {

class device_pool {
 public:
  explicit device_pool(int device) : device_pool(device, supports_pools(device)) {}
  device_pool(int device, bool has_pools) : device_(device), has_pools_(has_pools) {}

  /// Null if the device is full. CUDA aligns all memory as scratch needs.
  void* allocate(native_stream stream, std::size_t bytes,
                 std::size_t /*alignment*/ = scratch_alignment) {
    const relaxed_capture relaxed;
    if (!has_pools_) {
      const std::scoped_lock lock(guard_);
      return cache_.allocate(stream, bytes);
    }
    void* data = nullptr;
    return allocated(cudaMallocFromPoolAsync(&data, bytes, handle(), stream), call) ? data
                                                                                    : nullptr;
  }

  void deallocate(native_stream stream, void* data, std::size_t /*bytes*/ = 0,
                  std::size_t /*alignment*/ = scratch_alignment) noexcept {
    const relaxed_capture relaxed;
    if (has_pools_) {
      cudaFreeAsync(data, stream);
    } else {
      const std::scoped_lock lock(guard_);
      cache_.deallocate(stream, data);
    }
  }

  /// CUDA's pool, which is made on first use.
  cudaMemPool_t handle() {
    const std::scoped_lock lock(guard_);
    if (pool_ != nullptr) return pool_;
    cudaMemPoolProps properties{};
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location.type = cudaMemLocationTypeDevice;
    properties.location.id = device_;
    check(cudaMemPoolCreate(&pool_, &properties), call);
    std::uint64_t keep_all = UINT64_MAX;
    check(cudaMemPoolSetAttribute(pool_, cudaMemPoolAttrReleaseThreshold, &keep_all), call);
    int never = 0;  // reusing memory must not make one stream wait for another
    check(cudaMemPoolSetAttribute(pool_, cudaMemPoolReuseAllowInternalDependencies, &never), call);
    return pool_;
  }

  /// The device must be idle.
  void release() {
    const std::scoped_lock lock(guard_);
    cache_.release();
    // What was allocated under capture belongs to no pool, and outlives its graph.
    if (has_pools_) check(cudaDeviceGraphMemTrim(device_), call);
    if (pool_ == nullptr) return;
    check(cudaMemPoolTrimTo(pool_, 0), call);
    check(cudaMemPoolDestroy(std::exchange(pool_, nullptr)), call);
  }

 private:
  static constexpr const char* call = "scratch";

  static bool supports_pools(int device) {
    int supported = 0;
    check(cudaDeviceGetAttribute(&supported, cudaDevAttrMemoryPoolsSupported, device), call);
    return supported != 0;
  }

  int device_;
  bool has_pools_;
  std::mutex guard_;
  cudaMemPool_t pool_ = nullptr;
  block_cache cache_;
};

inline device_pool& default_pool(const char* call) { return for_this_device<device_pool>(call); }

}  // namespace detail
}  // namespace cb
