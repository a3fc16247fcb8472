// Streams and events on the CPU back end, where every call has ended when it returns.
#pragma once

#include <cb/runtime/types.cuh>

#include <chrono>

namespace cb {
namespace detail {

inline void wait(const context& /*ctx*/) {}
inline bool meets_capture(const context& /*ctx*/) { return false; }
inline void forget_last_error() {}

/// Keeps code that builds here building on CUDA, where the handles have one owner.
struct move_only {
  move_only() = default;
  move_only(move_only&&) = default;
  move_only& operator=(move_only&&) = default;
  ~move_only() = default;
};

}  // namespace detail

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

class stream : detail::move_only {
 public:
  void synchronize() const {}
  void wait(const event& /*e*/) const {}
  void wait(stream_view /*other*/) const {}
  operator native_stream() const { return nullptr; }
};

}  // namespace cb
