// A lane carries one chunk at a time to the device and back, on a stream of its own. Several lanes
// at once keep the bus busy in both directions, and the device between them.
#pragma once

#include <cb/operand/leaf.cuh>
#include <cb/runtime/scratch.cuh>

#include <memory>

namespace CB_LOCAL cb {
namespace detail {

/// A stream, and the context for work on it.
class transfer_lane {
 public:
  explicit transfer_lane(const char* call) : ctx_{.call = call, .stream = stream_} {}

  const context& ctx() const { return ctx_; }

  void drain() const noexcept {
    try {
      wait(ctx_);
    } catch (const error&) {  // NOLINT(bugprone-empty-catch): the error that led here is already on
                              // its way
    }
  }

 private:
  stream stream_;
  context ctx_;
};

/// A lane's device buffer for one host array. The copy engines can't reach pageable memory, so that
/// goes by way of a pinned buffer. With no GPU, the array is used where it is.
template <class T>
class ferry {
  using element = std::remove_const_t<T>;

 public:
  ferry(const transfer_lane& owner, T* host, index_t chunk)
      : lane_(owner), host_(host), device_(owner.ctx(), on_gpu ? chunk : 0) {
    if (kind_of(owner.ctx().call, host) == memory_kind::pageable)
      staging_.reset(allocate_pinned(owner.ctx().call, bytes(chunk)));
  }
  ferry(const ferry&) = delete;
  ferry& operator=(const ferry&) = delete;
  ~ferry() { lane_.drain(); }  // even after an error, no copy outlives its buffers

  /// Where the device has, or is to put, the chunk.
  tensor_view<T, 1> on_device(index_t first, index_t count) const {
    return row_major<T*>(on_gpu ? device_.data() : host_ + first, coords<1>{count});
  }

  void upload(index_t first, index_t count) const {
    if (staging_) std::memcpy(staging_.get(), host_ + first, bytes(count));
    if (on_gpu)
      copy_bytes(lane_.ctx(), device_.data(),
                 staging_ ? staging_.get() : static_cast<const void*>(host_ + first), bytes(count));
  }

  /// Returns when the chunk is in the host array.
  void download(index_t first, index_t count) const {
    if (on_gpu)
      copy_bytes(lane_.ctx(), staging_ ? staging_.get() : host_ + first, device_.data(),
                 bytes(count));
    wait(lane_.ctx());
    if (staging_) std::memcpy(static_cast<void*>(host_ + first), staging_.get(), bytes(count));
  }

 private:
  static std::size_t bytes(index_t count) { return static_cast<std::size_t>(count) * sizeof(T); }

  const transfer_lane& lane_;
  T* host_;
  scratch<element> device_;
  std::unique_ptr<void, void (*)(void*)> staging_{nullptr, free_pinned};
};

}  // namespace detail
}  // namespace cb
