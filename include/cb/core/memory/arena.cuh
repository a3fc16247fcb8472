// Scratch from one buffer that is made beforehand. A call that is captured with it adds no
// allocation to its graph, which can then be cloned, or nested in another.
#pragma once

#include <cb/core/operand/view.cuh>
#include <cb/core/runtime/backend.cuh>

#include <map>
#include <memory>
#include <mutex>

namespace cb {

/// A resource for `via.scratch_from(...)`. Memory that one call frees goes straight to the next, so
/// an arena serves one stream at a time. It must outlive the work, and any graph, that uses it.
/// \throws argument_error if the buffer is null or has gaps, or two streams use the arena at once.
///
/// ```cpp
/// cb::arena arena(1 << 20);
/// assert(cb::sum(cb::via::best.scratch_from(arena), x) == n);
/// assert(arena.peak() <= 1 << 20);
/// ```
class arena {
 public:
  /// Owns `bytes` of the current device's memory.
  explicit arena(std::size_t bytes)
      : owned_(detail::allocate_device(call, detail::checked_bytes<char>(call, bytes)),
               detail::free_device),
        first_(static_cast<char*>(owned_.get())),
        capacity_(bytes) {}

  /// Uses memory of yours that the device can reach.
  arena(void* buffer, std::size_t bytes)
      : first_(static_cast<char*>(buffer)), capacity_(detail::checked_bytes<char>(call, bytes)) {
    detail::require(buffer != nullptr || bytes == 0, call, "the pointer to ", bytes,
                    " bytes is null");
  }

  /// The same, for all of a contiguous container, span or view.
  template <class Storage>
    requires detail::sized_storage<std::remove_reference_t<Storage>>
  explicit arena(Storage&& buffer) {
    const auto all = cb::view(std::forward<Storage>(buffer));
    static_assert(all.writable, "cb::arena: the buffer is const");
    detail::require(detail::is_row_major(all), call, "a buffer of shape ", all.shape(),
                    " and strides ", all.strides(), " isn't contiguous");
    first_ = reinterpret_cast<char*>(all.data());
    capacity_ = static_cast<std::size_t>(all.size()) * sizeof(*all.data());
  }

  /// Takes the first gap that is large enough. If there is none, throws `cuda_error`.
  void* allocate(stream_view stream, std::size_t bytes, std::size_t alignment) {
    detail::require(std::has_single_bit(alignment), call, "an alignment of ", alignment,
                    " isn't a power of two");
    bytes = detail::greater(detail::checked_bytes<char>(call, bytes), 1);
    const std::scoped_lock lock(guard_);
    detail::require(in_use_.empty() || native_stream{stream} == stream_, call,
                    "two streams are using it at once");
    const auto aligned = [&](std::size_t offset) {
      return offset + (0 - reinterpret_cast<std::uintptr_t>(first_) - offset) % alignment;
    };
    std::size_t start = aligned(0);
    for (const auto& [begin, end] : in_use_) {
      if (start + bytes <= begin) break;
      start = aligned(end);
    }
    if (start + bytes > capacity_)
      throw cuda_error(detail::out_of_memory,
                       detail::message(call, "out of memory: it has ", capacity_,
                                       " bytes, but needs ", start + bytes));
    in_use_[start] = start + bytes;
    peak_ = detail::greater(peak_, start + bytes);
    stream_ = stream;
    return first_ + start;
  }

  /// Frees what `allocate` returned, for the next work on that stream.
  void deallocate(stream_view /*stream*/, void* data, std::size_t /*bytes*/,
                  std::size_t /*alignment*/) noexcept {
    const std::scoped_lock lock(guard_);
    in_use_.erase(static_cast<std::size_t>(static_cast<char*>(data) - first_));
  }

  /// The most bytes that it has needed. An arena of that size serves the same calls.
  std::size_t peak() const {
    const std::scoped_lock lock(guard_);
    return peak_;
  }

 private:
  static constexpr const char* call = "arena";

  std::unique_ptr<void, void (*)(void*)> owned_{nullptr, nullptr};
  char* first_ = nullptr;
  std::size_t capacity_ = 0, peak_ = 0;
  std::map<std::size_t, std::size_t> in_use_;  // from each block's offset to that of its end
  native_stream stream_ = nullptr;
  mutable std::mutex guard_;  // host threads may share the stream
};

}  // namespace cb
