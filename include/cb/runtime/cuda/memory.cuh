// cb's own memory on each GPU: a stream-ordered pool, and workspaces for calls that wait.
#pragma once

#include <cb/runtime/cuda/device.cuh>
#include <cb/runtime/cuda/stream.cuh>

#include <mutex>
#include <vector>

namespace CB_LOCAL cb {
namespace detail {

struct device_memory {
  cudaMemPool_t pool = nullptr;
  std::mutex guard;
  std::vector<workspace> idle;
  // By the stream's id, which is never used again.
  std::map<unsigned long long, unsigned*> counters;

  explicit device_memory(int device) {
    const relaxed_capture relaxed;
    cudaMemPoolProps properties{};
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location.type = cudaMemLocationTypeDevice;
    properties.location.id = device;
    check(cudaMemPoolCreate(&pool, &properties), "scratch");
    std::uint64_t keep_all = UINT64_MAX;
    check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keep_all), "scratch");
    int never = 0;  // reusing memory must not make one stream wait for another
    check(cudaMemPoolSetAttribute(pool, cudaMemPoolReuseAllowInternalDependencies, &never),
          "scratch");
  }
};

inline void* allocate(const context& ctx, std::size_t bytes) {
  void* data = nullptr;
  const relaxed_capture relaxed;  // another thread may be capturing
  const cudaError_t status = cudaMallocFromPoolAsync(
      &data, bytes, for_this_device<device_memory>(ctx.call).pool, ctx.stream);
  if (status == cudaErrorMemoryAllocation) {
    forget_last_error();
    throw cuda_error(status, message(ctx.call, "out of memory for ", bytes, " bytes of scratch"));
  }
  check(status, ctx.call);
  return data;
}

inline void deallocate(stream_view stream, void* data) noexcept {
  const relaxed_capture relaxed;
  cudaFreeAsync(data, stream);
}

inline void set_bytes(const context& ctx, void* data, int byte, std::size_t bytes) {
  check(cudaMemsetAsync(data, byte, bytes, ctx.stream), ctx.call);
}

inline void copy_bytes(const context& ctx, void* to, const void* from, std::size_t bytes) {
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, ctx.stream), ctx.call);
}

/// A zero in device memory, which a kernel on this stream may use if it leaves it zero. Null if
/// there is none to give: a graph may be replayed on any stream, and a program may make streams
/// without end.
inline unsigned* counter_of_stream(const context& ctx) {
  constexpr std::size_t most_streams = 256;
  if (is_capturing(ctx)) return nullptr;
  unsigned long long id = 0;
  check(cudaStreamGetId(ctx.stream, &id), ctx.call);
  auto& memory = for_this_device<device_memory>(ctx.call);
  const std::scoped_lock lock(memory.guard);
  if (const auto found = memory.counters.find(id); found != memory.counters.end())
    return found->second;
  if (memory.counters.size() == most_streams) return nullptr;
  auto* const counter = static_cast<unsigned*>(allocate(ctx, sizeof(unsigned)));
  set_bytes(ctx, counter, 0, sizeof(unsigned));
  return memory.counters[id] = counter;
}

/// A workspace that no other call has, for as long as this object lives.
class workspace_loan {
 public:
  explicit workspace_loan(const context& ctx) : owner_(for_this_device<device_memory>(ctx.call)) {
    if (take_idle()) return;
    const relaxed_capture relaxed;
    space_.buffer = allocate(ctx, workspace::buffer_bytes);
    const cudaError_t status = cudaMallocHost(&space_.result, workspace::result_bytes);
    if (status != cudaSuccess) deallocate(ctx.stream, space_.buffer);
    check(status, ctx.call);

    // The next borrower may be on another stream, even if this call throws.
    check(cudaStreamSynchronize(ctx.stream), ctx.call);
  }
  workspace_loan(const workspace_loan&) = delete;
  workspace_loan& operator=(const workspace_loan&) = delete;
  ~workspace_loan() {
    const std::scoped_lock lock(owner_.guard);
    owner_.idle.push_back(space_);
  }

  const workspace& get() const { return space_; }

 private:
  bool take_idle() {
    const std::scoped_lock lock(owner_.guard);
    if (owner_.idle.empty()) return false;
    space_ = owner_.idle.back();
    owner_.idle.pop_back();
    return true;
  }

  device_memory& owner_;
  workspace space_;
};

}  // namespace detail

/// Waits for the current device, then returns cb's scratch memory to the system. No other thread
/// may be in a call of cb's on that device.
inline void release_scratch() {
  using namespace detail;
  const char* const call = "release_scratch";
  auto& memory = for_this_device<device_memory>(call);
  check(cudaDeviceSynchronize(), call);
  {
    const std::scoped_lock lock(memory.guard);
    for (const workspace& space : memory.idle) {
      deallocate({}, space.buffer);
      cudaFreeHost(space.result);
    }
    for (const auto& [id, counter] : memory.counters) deallocate({}, counter);
    memory.idle.clear();
    memory.counters.clear();
  }
  check(cudaDeviceSynchronize(), call);
  check(cudaMemPoolTrimTo(memory.pool, 0), call);
}

}  // namespace cb
