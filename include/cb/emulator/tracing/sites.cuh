// A site is an instruction together with the calls that led to it. A GPU's compiler inlines them
// all, so only lanes at one site can share a request.
#pragma once

#include <cb/emulator/observer.cuh>

#include <unordered_map>

namespace cb::detail {

/// The calls that a thread is in. It changes at every call, so it avoids all that is traced.
class call_stack {
 public:
  CB_UNTRACED void enter(const void* caller) {
    if (depth_ < deepest) frames_[depth_] = {caller, path_to(caller)};
    ++depth_;
  }
  CB_UNTRACED void leave() { --depth_; }

  /// A hash of the calls, and then of `code`.
  CB_UNTRACED std::uint64_t path_to(const void* code) const {
    const std::uint64_t so_far =
        depth_ > 0 ? frames_[(depth_ < deepest ? depth_ : deepest) - 1].path : 0;
    return (so_far ^ reinterpret_cast<std::uintptr_t>(code)) * 0x9e3779b97f4a7c15U;
  }

  /// `code` and its callers. Each is an address to return to, so the call itself is just before.
  std::vector<const void*> calls_from(const void* code) const {
    std::vector<const void*> calls{static_cast<const char*>(code) - 1};
    for (int level = lesser(depth_, deepest) - 1; level >= 0; --level)
      calls.push_back(static_cast<const char*>(frames_[level].caller) - 1);
    return calls;
  }

 private:
  static constexpr int deepest = 48;

  struct frame {
    const void* caller;
    std::uint64_t path;
  };
  frame frames_[deepest];
  int depth_ = 0;
};

/// Numbers a kernel's sites as they come.
class site_table {
 public:
  int site_of(const call_stack& stack, const void* code) {
    const auto [entry, is_new] =
        numbers_.try_emplace(stack.path_to(code), static_cast<int>(calls_.size()));
    if (is_new) calls_.push_back(stack.calls_from(code));
    return entry->second;
  }

  std::span<const void* const> calls_of(int site) const { return calls_[site]; }

 private:
  std::unordered_map<std::uint64_t, int> numbers_;
  std::vector<std::vector<const void*>> calls_;
};

}  // namespace cb::detail
