// What `--trace` prints at exit.
#pragma once

#include <cb/emulator/tracing/tracer.cuh>

namespace cb::nvcc {

/// `code` is any address in the program.
void add_to_trace_report(const void* code, const profile_result::kernel& seen,
                         const detail::kernel_trace& trace);

}  // namespace cb::nvcc
