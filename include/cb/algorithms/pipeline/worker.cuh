// A worker carries one chunk at a time to the device and back, on a stream of its own. Several
// workers at once keep the bus busy in both directions, and the device between them.
#pragma once

#include <cb/core/operand/leaf.cuh>
#include <cb/core/runtime/scratch.cuh>

#include <memory>

namespace CB_LOCAL cb {
namespace detail {

/// A stream, and the context for work on it.
class worker {
 public:
  explicit worker(const char* call) : ctx_{.call = call, .stream = stream_} {}

  const context& ctx() const { return ctx_; }

  void drain() const noexcept {
    try {
      wait(ctx_);
    } catch (const error&) {  // NOLINT(bugprone-empty-catch): an earlier error is on its way
    }
  }

 private:
  stream stream_;
  context ctx_;
};

/// A worker's device buffer for one host array. DMA can't reach pageable memory, so that
/// goes by way of a pinned buffer. With no GPU, the array is used where it is.
template <class T>
class transfer_buffer {
  using element = std::remove_const_t<T>;

 public:
  transfer_buffer(const worker& owner, T* host, index_t chunk)
      : worker_(owner), host_(host), chunk_(chunk), device_(owner.ctx(), on_gpu ? chunk : 0) {}
  transfer_buffer(const transfer_buffer&) = delete;
  transfer_buffer& operator=(const transfer_buffer&) = delete;
  ~transfer_buffer() { worker_.drain(); }  // even after an error, no copy outlives its buffers

  /// Where the device has, or is to put, the chunk.
  tensor_view<T, 1> on_device(index_t first, index_t count) const {
    return detail::row_major<T*>(on_gpu ? device_.data() : host_ + first, coords<1>{count});
  }

  void upload(index_t first, index_t count) {
    if (!on_gpu || copied_directly(device_.data(), host_ + first, first, count)) return;
    std::memcpy(staging(), host_ + first, bytes(count));
    copy_bytes(worker_.ctx(), device_.data(), staging(), bytes(count));
  }

  /// Returns when the chunk is in the host array.
  void download(index_t first, index_t count) {
    if (!on_gpu || copied_directly(host_ + first, device_.data(), first, count))
      return wait(worker_.ctx());
    copy_bytes(worker_.ctx(), staging(), device_.data(), bytes(count));
    wait(worker_.ctx());
    std::memcpy(static_cast<void*>(host_ + first), staging(), bytes(count));
  }

 private:
  /// Asked for each chunk, since only some of an array may be pinned.
  bool copied_directly(void* to, const void* from, index_t first, index_t count) const {
    return kind_of(worker_.ctx().call, host_ + first) != memory_kind::pageable &&
           try_copy_bytes(worker_.ctx(), to, from, bytes(count));
  }

  void* staging() {
    if (!staging_) staging_.reset(allocate_pinned(worker_.ctx().call, bytes(chunk_)));
    return staging_.get();
  }

  static std::size_t bytes(index_t count) { return static_cast<std::size_t>(count) * sizeof(T); }

  const worker& worker_;
  T* host_;
  index_t chunk_;
  scratch<element> device_;
  std::unique_ptr<void, void (*)(void*)> staging_{nullptr, free_pinned};
};

}  // namespace detail
}  // namespace cb
