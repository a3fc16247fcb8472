// Seeing what ran. While `cb::explain` runs some calls, each launch tells that thread's recorder
// about itself. At other times there is no recorder, and a launch only pays for finding that out.
#pragma once

#include <cb/core/runtime/explanation.cuh>

#include <algorithm>
#include <mutex>

namespace cb {
namespace detail {

class recorder;

struct recording {
  recorder* to = nullptr;
  std::size_t scratch_bytes = 0;  // since this thread's last launch
};

/// Visible outside its library, so that a program can explain the calls that its libraries make.
__attribute__((visibility("default"))) inline thread_local recording this_threads_recording;

/// While it lives, this thread's launches go to that recorder.
class recording_scope {
 public:
  explicit recording_scope(recorder* to)
      : before_(std::exchange(this_threads_recording, {.to = to})) {}
  recording_scope(const recording_scope&) = delete;
  recording_scope& operator=(const recording_scope&) = delete;
  ~recording_scope() { this_threads_recording = before_; }

 private:
  recording before_;
};

/// It takes a lock, since a pipeline's workers share their caller's.
class recorder {
 public:
  void add(const explanation::kernel& kernel) {
    if (outer_ != nullptr) outer_->add(kernel);
    const std::scoped_lock lock(guard_);
    seen_.kernels.push_back(kernel);
  }

  void hint(const std::string& text) {
    if (outer_ != nullptr) outer_->hint(text);
    const std::scoped_lock lock(guard_);
    if (std::count(seen_.hints.begin(), seen_.hints.end(), text) == 0) seen_.hints.push_back(text);
  }

  explanation take() { return std::move(seen_); }

 private:
  recorder* outer_ = this_threads_recording.to;  // of an `explain` around this one
  std::mutex guard_;
  explanation seen_;
};

inline bool is_recording() { return this_threads_recording.to != nullptr; }

inline void record_scratch(std::size_t bytes) { this_threads_recording.scratch_bytes += bytes; }

/// Work that isn't a kernel of cb's launching has no `shape`.
inline void record_launch(const context& ctx, const launch_options& options,
                          const config& shape = {.grid = 0, .block = 0}) {
  if (!is_recording()) return;
  std::string tile;
  for (const index_t extent : options.tile)
    if (extent > 0) tile.append(tile.empty() ? "" : "x").append(std::to_string(extent));
  this_threads_recording.to->add(
      {.call = ctx.call,
       .strategy = ctx.strategy,
       .name = options.name,
       .tile = tile,
       .slices = options.slices,
       .grid = shape.grid,
       .block = shape.block,
       .scratch_bytes = std::exchange(this_threads_recording.scratch_bytes, 0)});
}

inline void record_host_work(const context& ctx) { record_launch(ctx, {"host code"}); }

inline constexpr const char* unvectorized_hint =
    "elements were moved one at a time, since an operand is strided, or isn't aligned to 16 bytes";

inline void record_hint(const char* text) {
  if (is_recording()) this_threads_recording.to->hint(text);
}

}  // namespace detail

/// Runs `calls()`, and returns what cb launched for them on this thread.
///
/// ```cpp
/// const cb::explanation seen = cb::explain([&] { cb::add(cb::via::naive, x, y, z); });
/// assert(seen.kernels[0].name == "transform_naive");
/// ```
template <std::invocable Calls>
explanation explain(Calls&& calls) {
  detail::recorder recorder;
  const detail::recording_scope scope(&recorder);
  static_cast<void>(std::forward<Calls>(calls)());
  return recorder.take();
}

}  // namespace cb
