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
      : lane_(owner), host_(host), chunk_(chunk), device_(owner.ctx(), on_gpu ? chunk : 0) {}
  ferry(const ferry&) = delete;
  ferry& operator=(const ferry&) = delete;
  ~ferry() { lane_.drain(); }  // even after an error, no copy outlives its buffers

  /// Where the device has, or is to put, the chunk.
  tensor_view<T, 1> on_device(index_t first, index_t count) const {
    return detail::row_major<T*>(on_gpu ? device_.data() : host_ + first, coords<1>{count});
  }

  void upload(index_t first, index_t count) {
    if (!on_gpu || copied_directly(device_.data(), host_ + first, first, count)) return;
    std::memcpy(staging(), host_ + first, bytes(count));
    copy_bytes(lane_.ctx(), device_.data(), staging(), bytes(count));
  }

  /// Returns when the chunk is in the host array.
  void download(index_t first, index_t count) {
    if (!on_gpu || copied_directly(host_ + first, device_.data(), first, count))
      return wait(lane_.ctx());
    copy_bytes(lane_.ctx(), staging(), device_.data(), bytes(count));
    wait(lane_.ctx());
    std::memcpy(static_cast<void*>(host_ + first), staging(), bytes(count));
  }

 private:
  /// Asked for each chunk, since only some of an array may be pinned.
  bool copied_directly(void* to, const void* from, index_t first, index_t count) const {
    return kind_of(lane_.ctx().call, host_ + first) != memory_kind::pageable &&
           try_copy_bytes(lane_.ctx(), to, from, bytes(count));
  }

  void* staging() {
    if (!staging_) staging_.reset(allocate_pinned(lane_.ctx().call, bytes(chunk_)));
    return staging_.get();
  }

  static std::size_t bytes(index_t count) { return static_cast<std::size_t>(count) * sizeof(T); }

  const transfer_lane& lane_;
  T* host_;
  index_t chunk_;
  scratch<element> device_;
  std::unique_ptr<void, void (*)(void*)> staging_{nullptr, free_pinned};
};

}  // namespace detail
}  // namespace cb
