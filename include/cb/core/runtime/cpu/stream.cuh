// Streams and events on the CPU back end, where every call has ended when it returns.
#pragma once

#include <cb/core/runtime/reporter.cuh>

#include <atomic>
#include <chrono>

namespace cb {
namespace detail {

/// Whether the call is on a captured stream, or was likely meant to be.
inline bool meets_capture(const context& ctx) {
  return is_capturing(ctx) || (native_stream{ctx.stream} == nullptr && captured_stream != nullptr);
}

inline void forget_last_error() {}

/// Keeps code that builds here building on CUDA, where the handles have one owner.
struct move_only {
  move_only() = default;
  move_only(move_only&&) = default;
  move_only& operator=(move_only&&) = default;
  ~move_only() = default;
};

}  // namespace detail

/// A CUDA event, with one owner. `record` marks a point in a stream, and `synchronize` waits for
/// it. `seconds_since` waits too, and gives the time from an earlier event.
///
/// ```cpp
/// cb::event start, stop;
/// start.record();
/// cb::add(x, y, z);
/// stop.record();
/// assert(stop.seconds_since(start) >= 0);
/// ```
class event : detail::move_only {
 public:
  void record(stream_view /*stream*/ = {}) { time_ = std::chrono::steady_clock::now(); }
  void synchronize() const {}
  double seconds_since(const event& start) const {
    return std::chrono::duration<double>(time_ - start.time_).count();
  }

 private:
  std::chrono::steady_clock::time_point time_;
};

/// A non-blocking CUDA stream, with one owner. `synchronize` makes the host wait for its work, and
/// throws `argument_error` if that met a bad index. `wait` makes its later work wait for an event,
/// or for another stream.
///
/// ```cpp
/// const cb::stream stream;
/// cb::add(cb::on(stream), x, y, z);
/// stream.synchronize();
/// assert(z[0] == 4);
/// ```
class stream : detail::move_only {
 public:
  void synchronize() const { detail::wait_and_throw({.call = "stream", .stream = *this}); }
  void wait(const event& /*e*/) const {}
  void wait(stream_view /*other*/) const {}
  // NOLINTNEXTLINE(performance-no-int-to-ptr): a handle only tells streams apart here
  operator native_stream() const { return reinterpret_cast<native_stream>(number_); }

 private:
  static inline std::atomic<std::uintptr_t> made = 0;
  std::uintptr_t number_ = ++made;
};

}  // namespace cb
