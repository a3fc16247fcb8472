// The few calls of a kernel that the runtime serves, and not the emulator.
#pragma once

#include <cb/emulator/thread_calls.cuh>

namespace cb::detail {

/// For `cuda::barrier`.
void wait_for_next_phase(const unsigned* phase, unsigned old, const call_site& at);

}  // namespace cb::detail

long long clock64();
/// Lets other threads run.
void __nanosleep(unsigned nanoseconds);
[[noreturn]] void __trap();
