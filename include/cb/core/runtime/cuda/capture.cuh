// Living beside stream captures, this thread's and others'.
#pragma once

#include <cb/core/runtime/cuda/status.cuh>

#include <map>
#include <mutex>
#include <thread>

namespace CB_LOCAL cb {
namespace detail {

/// By default, to wait or to allocate invalidates a capture, even one on another thread. While this
/// object lives, it doesn't.
class relaxed_capture {
 public:
  relaxed_capture() { cudaThreadExchangeStreamCaptureMode(&mode_); }
  relaxed_capture(const relaxed_capture&) = delete;
  relaxed_capture& operator=(const relaxed_capture&) = delete;
  ~relaxed_capture() { cudaThreadExchangeStreamCaptureMode(&mode_); }

 private:
  cudaStreamCaptureMode mode_ = cudaStreamCaptureModeRelaxed;
};

/// The default stream counts as captured while any blocking stream is.
inline bool is_capturing(const char* call, native_stream stream) {
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  const cudaError_t answer = cudaStreamIsCapturing(stream, &status);
  if (answer == cudaErrorStreamCaptureImplicit) {
    forget_last_error();
    return true;
  }
  check(answer, call);
  return status != cudaStreamCaptureStatusNone;
}

}  // namespace detail
}  // namespace cb

namespace cb::detail {

/// CUDA can say whether a stream is being captured, but not whether a thread is capturing. A thread
/// needs a stream's handle to begin, so each `cb::stream` notes here who took its handle last.
/// Streams pass between shared libraries, so they all see the one list.
class stream_users {
 public:
  static stream_users& instance() {
    static auto& only = *new stream_users;  // streams may outlive other statics
    return only;
  }

  void note(native_stream stream) {
    const std::scoped_lock lock(guard_);
    last_user_[stream] = std::this_thread::get_id();
  }
  void forget(native_stream stream) {
    const std::scoped_lock lock(guard_);
    last_user_.erase(stream);
  }

  /// It forgets streams that turn out not to be captured, so that the next call has none to ask.
  bool this_thread_captures(const char* call) {
    const std::scoped_lock lock(guard_);
    bool found = false;
    std::erase_if(last_user_, [&](const auto& use) {
      if (use.second != std::this_thread::get_id()) return false;
      const bool captured = is_capturing(call, use.first);
      found = found || captured;
      return !captured;
    });
    return found;
  }

 private:
  std::mutex guard_;
  std::map<native_stream, std::thread::id> last_user_;
};

}  // namespace cb::detail
