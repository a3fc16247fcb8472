// Streams and events that own their CUDA handles.
#pragma once

#include <cb/core/runtime/reporter.cuh>

#include <memory>

namespace CB_LOCAL cb {
namespace detail {

/// Whether the call is on a captured stream, or was likely meant to be: it names none, on a thread
/// that is capturing.
inline bool meets_capture(const context& ctx) {
  return is_capturing(ctx) || (native_stream{ctx.stream} == nullptr &&
                               stream_users::instance().this_thread_captures(ctx.call));
}

}  // namespace detail
}  // namespace cb

namespace cb {

/// A point in a stream's work, to wait for or to time.
class event {
 public:
  event() {
    cudaEvent_t created = nullptr;
    detail::check(cudaEventCreate(&created), "event");
    handle_.reset(created);
  }

  void record(stream_view stream = {}) { detail::check(cudaEventRecord(*this, stream), "event"); }
  void synchronize() const {
    const detail::relaxed_capture relaxed;
    detail::check(cudaEventSynchronize(*this), "event");
  }

  /// Waits for this event, and returns the time since an earlier one.
  double seconds_since(const event& start) const {
    synchronize();
    float milliseconds = 0;
    detail::check(cudaEventElapsedTime(&milliseconds, start, *this), "event");
    return milliseconds * 1e-3;
  }

  operator cudaEvent_t() const { return handle_.get(); }

 private:
  struct destroy {
    void operator()(cudaEvent_t handle) const { cudaEventDestroy(handle); }
  };
  std::unique_ptr<CUevent_st, destroy> handle_;
};

/// A non-blocking stream: it doesn't wait for the default stream, nor that for it.
class stream {
 public:
  stream() {
    cudaStream_t created = nullptr;
    detail::check(cudaStreamCreateWithFlags(&created, cudaStreamNonBlocking), "stream");
    handle_.reset(created);
  }

  void synchronize() const { detail::wait_and_throw({.call = "stream", .stream = *this}); }

  /// Makes later work on this stream wait for the event. The host goes on.
  void wait(const event& e) const { detail::check(cudaStreamWaitEvent(*this, e), "stream"); }

  /// Makes later work on this stream wait for all that is now on the other.
  void wait(stream_view other) const {
    event reached;
    reached.record(other);
    wait(reached);
  }

  operator native_stream() const {
    if (handle_) detail::stream_users::instance().note(handle_.get());
    return handle_.get();
  }

 private:
  struct destroy {
    void operator()(cudaStream_t handle) const {
      detail::stream_users::instance().forget(handle);
      cudaStreamDestroy(handle);
    }
  };
  std::unique_ptr<CUstream_st, destroy> handle_;
};

}  // namespace cb
