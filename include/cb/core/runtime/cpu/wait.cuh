// On the CPU back end, every call has ended when it returns.
#pragma once

#include <cb/core/runtime/bad_value.cuh>
#include <cb/emulator/observer.cuh>

#include <mutex>

namespace cb::detail {

inline void wait(const context& /*ctx*/) {}

/// That of the `cb::graph` which this thread is capturing, if there is one.
inline thread_local native_stream captured_stream = nullptr;

inline bool is_capturing(const context& ctx) {
  return captured_stream != nullptr && native_stream{ctx.stream} == captured_stream;
}

inline std::uint64_t stream_id(const context& ctx) {
  return reinterpret_cast<std::uintptr_t>(native_stream{ctx.stream});
}

inline void* share_with_device(const char* /*call*/, void* data, std::size_t /*bytes*/) {
  return data;
}

[[gnu::noinline]] inline void post(mailbox* to, const mailbox& letter) {
  const unobserved quiet;
  static std::mutex guard;
  const std::scoped_lock lock(guard);
  *to = letter;
}

}  // namespace cb::detail
