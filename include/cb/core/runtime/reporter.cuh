// How a kernel's `bad_value` reaches the right caller: the one that waits for the call, or else the
// next to wait on its stream. A good call writes nothing, and adds no launch and no copy.
#pragma once

#include <cb/core/runtime/bad_value.cuh>
#include <cb/core/runtime/types.cuh>

#if CB_CUDA
#include <cb/core/runtime/cuda/wait.cuh>
#else
#include <cb/core/runtime/cpu/wait.cuh>
#endif

#include <atomic>
#include <mutex>
#include <utility>

namespace cb::detail {

/// Visible outside its library, since one library may wait for another's calls.
class mailboxes {
 public:
  /// Each recipient is a number: a host thread, a stream, or any who waits after a graph.
  static std::uint64_t this_thread() {
    static std::atomic<std::uint64_t> threads = 0;
    static thread_local const std::uint64_t number = threads++;
    return kinds * number + 1;
  }
  static std::uint64_t of_stream(const context& ctx) { return kinds * stream_id(ctx) + 2; }
  /// A graph may be launched on any stream, and cb can't see which.
  static constexpr std::uint64_t anyone = 3;

  static mailboxes& instance() {
    static auto& only = *new mailboxes;  // a kernel may still write while the program exits
    return only;
  }

  /// Whether any call has asked for a mailbox.
  static inline std::atomic<bool> in_use = false;

  /// As kernels address it.
  mailbox* address_for(const char* call, std::uint64_t recipient) {
    const std::scoped_lock lock(guard_);
    if (on_device_ == nullptr)
      on_device_ = static_cast<mailbox*>(share_with_device(call, boxes_, sizeof(boxes_)));
    in_use = true;
    return on_device_ + place_of(recipient);
  }

  /// Empties the recipient's mailbox, and adds its message to `text`.
  void collect(std::uint64_t recipient, std::string& text) {
    const std::scoped_lock lock(guard_);
    mailbox& box = boxes_[place_of(recipient)];
    if (box.envelope.recipient != recipient || box.found.what == 0) return;
    const auto [found, envelope] = std::exchange(box, {});
    const bad_value bad{static_cast<defect>(found.what), found.is_unsigned != 0, found.value,
                        static_cast<index_t>(found.limit)};
    text += concatenate(text.empty() ? "" : "; ", message(envelope.call, bad),
                        recipient == anyone ? " (in a graph)" : "");
  }

  /// `cudaDeviceReset` would undo the sharing, so the next call looks at it again.
  void expect_reset() {
    const std::scoped_lock lock(guard_);
    on_device_ = nullptr;
  }

 private:
  static constexpr std::uint64_t kinds = 3;

  /// Streams come and go unseen, so they share a fixed number of mailboxes. A report is lost only
  /// if a stream with the same one makes another, before the first is collected.
  static constexpr std::size_t count = kinds * 1024;
  static std::size_t place_of(std::uint64_t recipient) { return recipient % count; }

  alignas(4096) mailbox boxes_[count] = {};
  mailbox* on_device_ = nullptr;
  std::mutex guard_;
};

/// What a kernel is given, to report with.
class reporter {
 public:
  /// Of a call that can find nothing wrong.
  reporter() = default;

  explicit reporter(const context& ctx)
      : call_(ctx.call),
        recipient_(ctx.waits           ? mailboxes::this_thread()
                   : is_capturing(ctx) ? mailboxes::anyone
                                       : mailboxes::of_stream(ctx)),
        box_(mailboxes::instance().address_for(ctx.call, recipient_)) {}

  /// Does nothing if nothing is wrong.
  CB_HOST_DEVICE void operator()(const bad_value& bad) const {
    if (bad) [[unlikely]]
      detail::post(box_, mailbox{{bad.value, static_cast<std::uint64_t>(bad.limit),
                                  static_cast<std::uint64_t>(bad.is_unsigned),
                                  static_cast<std::uint64_t>(bad.what)},
                                 {call_, recipient_}});
  }

 private:
  const char* call_ = nullptr;
  std::uint64_t recipient_ = 0;
  mailbox* box_ = nullptr;
};

/// Waits for the call's stream, and throws what kernels have reported.
inline void wait_and_throw(const context& ctx) {
  wait(ctx);
  if (!mailboxes::in_use) return;
  std::string text;
  for (const std::uint64_t recipient :
       {mailboxes::of_stream(ctx), mailboxes::anyone, mailboxes::this_thread()})
    mailboxes::instance().collect(recipient, text);
  if (!text.empty()) throw argument_error(text);
}

}  // namespace cb::detail
