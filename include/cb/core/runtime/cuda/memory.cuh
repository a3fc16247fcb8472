// What cb keeps on each GPU from call to call, and how it is given back.
#pragma once

#include <cb/core/runtime/cuda/placement.cuh>
#include <cb/core/runtime/cuda/pool.cuh>

#include <mutex>
#include <vector>

namespace CB_LOCAL cb {
namespace detail {

struct device_memory {
  std::mutex guard;
  std::vector<workspace> idle;
  std::map<std::uint64_t, unsigned*> counters;  // by `stream_id`
  // Empties the cache of `cublas.cuh`, which only some programs link.
  void (*release_cublas)() = nullptr;

  explicit device_memory(int /*device*/) {}
};

inline void set_bytes(const context& ctx, void* data, int byte, std::size_t bytes) {
  check(cudaMemsetAsync(data, byte, bytes, ctx.stream), ctx.call);
}

inline void copy_bytes(const context& ctx, void* to, const void* from, std::size_t bytes) {
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, ctx.stream), ctx.call);
}

/// The same, but false for host memory that is only partly pinned, which CUDA refuses to copy.
inline bool try_copy_bytes(const context& ctx, void* to, const void* from, std::size_t bytes) {
  const cudaError_t status = cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, ctx.stream);
  if (status == cudaErrorInvalidValue) {
    forget_last_error();
    return false;
  }
  check(status, ctx.call);
  return true;
}

/// A zero in device memory, which a kernel on this stream may use if it leaves it zero. Null if
/// there is none to give: a graph may be replayed on any stream, and a program may make streams
/// without end.
inline unsigned* counter_of_stream(const context& ctx) {
  constexpr std::size_t most_streams = 256;
  if (ctx.scratch_source || is_capturing(ctx)) return nullptr;
  const std::uint64_t id = stream_id(ctx);
  auto& memory = for_this_device<device_memory>(ctx.call);
  const std::scoped_lock lock(memory.guard);
  if (const auto found = memory.counters.find(id); found != memory.counters.end())
    return found->second;
  if (memory.counters.size() == most_streams) return nullptr;
  auto* const counter =
      static_cast<unsigned*>(default_pool(ctx.call).allocate(ctx.stream, sizeof(unsigned)));
  if (counter == nullptr) return nullptr;
  set_bytes(ctx, counter, 0, sizeof(unsigned));
  return memory.counters[id] = counter;
}

/// A workspace that no other call has, for as long as this object lives.
class workspace_loan {
 public:
  explicit workspace_loan(const context& ctx) : owner_(for_this_device<device_memory>(ctx.call)) {
    if (!take_idle()) space_.result = allocate_pinned(ctx.call, workspace::result_bytes);
    if (space_.buffer != nullptr || ctx.scratch_source) return;
    space_.buffer = default_pool(ctx.call).allocate(ctx.stream, workspace::buffer_bytes);
    wait(ctx);  // the next borrower may be on another stream, even if this call throws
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

/// Waits for the current device, then gives back all that cb keeps there. Call it before
/// `cudaDeviceReset`. No other thread may be capturing, or in a call of cb's on that device.
inline void release_scratch() {
  using namespace detail;
  const char* const call = "release_scratch";
  require<unsupported_error>(!meets_capture({.call = call, .stream = {}}), call,
                             "a stream is being captured");
  auto& memory = for_this_device<device_memory>(call);
  device_pool& pool = default_pool(call);
  check(cudaDeviceSynchronize(), call);
  {
    const std::scoped_lock lock(memory.guard);
    for (const workspace& space : memory.idle) {
      if (space.buffer != nullptr) pool.deallocate({}, space.buffer);
      free_pinned(space.result);
    }
    for (const auto& [id, counter] : memory.counters) pool.deallocate({}, counter);
    memory.idle.clear();
    memory.counters.clear();
    if (memory.release_cublas != nullptr) memory.release_cublas();
  }
  check(cudaDeviceSynchronize(), call);
  pool.release();
  if (mailboxes::in_use) mailboxes::instance().expect_reset();
}

}  // namespace cb
