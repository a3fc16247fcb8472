// What the hooks do in a build for `cb::profile`: they tell the tracer.
#pragma once

#if (CB_CUDA || defined(__clang__) || !defined(__SANITIZE_THREAD__)) && !defined(__clang_analyzer__)
#error "cb: CB_TRACING needs g++, the CPU back end, and the flags of the CMake target cb::tracing"
#endif

#include <cb/emulator/tracing/hooks.cuh>
#include <cb/emulator/tracing/tracer.cuh>

namespace cb::detail {

CB_UNTRACED inline tracer* listener() { return static_cast<tracer*>(access_observer); }

CB_UNTRACED inline void on_access(const volatile void* address, std::size_t bytes, access_kind kind,
                                  const void* code) {
  if (tracer* const who = listener())
    who->access(const_cast<const void*>(address), bytes, kind, code);
}

CB_UNTRACED inline bool wants_accesses() { return listener() != nullptr; }

CB_UNTRACED inline void on_call(const void* caller) {
  if (tracer* const who = listener()) who->calls().enter(caller);
}
CB_UNTRACED inline void on_return() {
  if (tracer* const who = listener()) who->calls().leave();
}

}  // namespace cb::detail

// A GPU's arrays start on a sector. The host's would start anywhere, and cost a sector too many.
// NOLINTBEGIN(misc-definitions-in-headers, misc-new-delete-overloads): `delete` frees these as it
// is
[[gnu::weak]] void* operator new(std::size_t bytes, std::align_val_t alignment) {
  void* data = nullptr;
  const std::size_t sector = cb::detail::warp_request::sector_bytes;
  if (posix_memalign(&data, std::max(static_cast<std::size_t>(alignment), sector), bytes) != 0)
    throw std::bad_alloc();
  return data;
}
[[gnu::weak]] void* operator new(std::size_t bytes) {
  return operator new(bytes, std::align_val_t{1});
}
// NOLINTEND(misc-definitions-in-headers, misc-new-delete-overloads)
