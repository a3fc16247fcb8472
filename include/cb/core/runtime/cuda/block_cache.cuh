// Stream-ordered memory for devices that have no memory pools, as under some virtual machines.
#pragma once

#include <cb/core/runtime/cuda/stream.cuh>

#include <algorithm>
#include <vector>

namespace CB_LOCAL cb {
namespace detail {

/// Keeps what `cudaMalloc` gave. A freed block can serve its own stream at once, and any other when
/// its last work has ended. The owner does the locking.
class block_cache {
 public:
  /// Null if the device is full.
  void* allocate(native_stream stream, std::size_t bytes) {
    require<unsupported_error>(
        !is_capturing(call, stream), call,
        "this device has no memory pools, so a captured call needs an arena");
    unsigned long long id = 0;
    check(cudaStreamGetId(stream, &id), call);
    // NOLINTNEXTLINE(modernize-use-ranges): that would slow the compiling of every file
    auto found = std::find_if(blocks_.begin(), blocks_.end(), [&](const block& b) {
      return !b.in_use && bytes <= b.bytes && b.bytes <= 2 * bytes &&
             (b.stream_id == id || cudaEventQuery(b.freed) == cudaSuccess);
    });
    if (found == blocks_.end()) {
      block fresh{.bytes = bytes};
      if (!allocated(cudaMalloc(&fresh.data, bytes), call)) return nullptr;
      blocks_.push_back(std::move(fresh));
      found = blocks_.end() - 1;
    }
    found->in_use = true;
    found->stream_id = id;
    return found->data;
  }

  void deallocate(native_stream stream, void* data) noexcept {
    for (block& b : blocks_)
      if (b.data == data) b.in_use = cudaEventRecord(b.freed, stream) != cudaSuccess;
  }

  void release() {
    for (const block& b : blocks_)
      if (!b.in_use) cudaFree(b.data);
    std::erase_if(blocks_, [](const block& b) { return !b.in_use; });
  }

 private:
  static constexpr const char* call = "scratch";

  struct block {
    void* data = nullptr;
    std::size_t bytes = 0;
    bool in_use = false;
    unsigned long long stream_id = 0;
    event freed{};
  };
  std::vector<block> blocks_;
};

}  // namespace detail
}  // namespace cb
