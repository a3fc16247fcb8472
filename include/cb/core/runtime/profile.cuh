// Seeing why a kernel is slow, or wrong, with no GPU. `emulator/tracing/hooks.cuh` says how it
// works.
#pragma once

#include <cb/core/runtime/backend.cuh>
#include <cb/core/runtime/profile_result.cuh>

#ifdef CB_TRACING
#include <cb/emulator/tracing/profile_hooks.cuh>
#endif

namespace cb {

/// Runs `launches()`, and returns what each kernel that this thread launched did with memory.
/// \throws unsupported_error unless the build traces: see the CMake target `cb::tracing`.
///
/// ```cpp traced
/// thrust::device_vector<float> ones(64);
/// const cb::profile_result seen = cb::profile([&] { cb::fill(cb::via::naive, ones, 1.0F); });
/// assert(seen.kernels[0].races.empty());
/// ```
template <std::invocable Launches>
profile_result profile([[maybe_unused]] Launches&& launches) {
#ifdef CB_TRACING
  detail::tracer tracer;
  static_cast<void>(std::forward<Launches>(launches)());
  return tracer.take();
#else
  throw unsupported_error(detail::message(
      "profile",
      on_gpu ? "it runs on the emulator, so build for the CPU" : "this build doesn't trace",
      ": link the CMake target cb::tracing, or add to g++ -DCB_TRACING -O1 -g "
      "-Wp,-fsanitize=thread,-fsanitize=alignment -fno-tree-sra -fno-thread-jumps"));
#endif
}

}  // namespace cb
