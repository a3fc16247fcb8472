// How a program hears of its mistakes. One that a GPU would report becomes that CUDA error. Any
// other ends the program with a message.
#pragma once

#include <cb/core/runtime/error.cuh>
#include <cb/emulator/observer.cuh>

#include <cuda_runtime.h>

#include <string>

namespace cb::nvcc {

using detail::concatenate;

/// The program's own line among this call's callers, as "file:line".
std::string calling_line();

/// Where the kernel that is being launched goes on. An error of the launch is its caller's.
inline thread_local const void* launching_kernel = nullptr;

/// Prints a line on standard error, unless it has been printed before.
void say_once(const std::string& text);
/// The same, and the program's status won't be 0.
void complain(const std::string& text);
[[noreturn]] void stop_program(const std::string& text);

/// What the failure of a call costs a program that doesn't notice it.
enum class loss : std::uint8_t {
  nothing,
  work,   // a copy or a launch is left undone
  device  // a kernel has failed, and so will every later call
};

/// Makes `code` the last error, and returns it. A call that loses work says `why` at once.
cudaError_t refuse(cudaError_t code, const std::string& why, loss lost = loss::nothing);

/// The error of a kernel that has failed, if one has.
cudaError_t device_status();
void forget_device_failure();

/// Most calls start with this. A kernel may make them too, and what they do isn't its own work.
#define CB_REQUIRE_DEVICE()           \
  const cb::detail::unobserved quiet; \
  if (const cudaError_t failure = cb::nvcc::device_status()) return failure

}  // namespace cb::nvcc
