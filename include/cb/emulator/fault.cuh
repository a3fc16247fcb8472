// Why an emulated thread was stopped, in words.
#pragma once

#include <cb/emulator/observer.cuh>
#include <cb/emulator/signals.cuh>
#include <cb/emulator/source_lines.cuh>

namespace cb::detail {

struct fault {
  std::string what;  // if empty, it was a signal, and the rest tells of that
  int signal = 0;
  const void* address = nullptr;
  backtrace trace;

  std::string describe(const emulated_launch& launch, const shared_memory& shared,
                       const guarded_memory& stack) const {
    if (!what.empty()) return what;
    const std::string line =
        line_to_blame(launch.kernel, std::span(trace.calls).first(trace.count));
    if (signal == SIGFPE) return "an integer division by zero at " + line;
    if (stack.guards(address) || !contains(stack.bytes(), trace.stack_pointer))
      return "a stack overflow, by deep recursion or a large local array, at " + line;
    if (shared.is_beside_dynamic(address))
      return concatenate(
          "an access outside dynamic shared memory, for which the launch's shared_bytes is ",
          launch.shape.shared_bytes, ", at ", line);
    return "an illegal or misaligned address at " + line;
  }
};

}  // namespace cb::detail
