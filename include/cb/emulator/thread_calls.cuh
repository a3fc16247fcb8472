// All that a kernel's thread knows of the emulator. `meetings.cuh` defines these calls.
//
// `cb-nvcc` shows a program this file, and those built on it, in place of the toolkit's headers. So
// they are C++17, and include no standard header that nvcc wouldn't.
#pragma once

#include <cb/emulator/dim3.cuh>

#include <cstddef>

#ifndef __CB_NVCC__
#include <source_location>
#endif

// Such a function never reaches the hooks of `tracing/hooks.cuh`.
#define CB_UNTRACED __attribute__((no_sanitize("thread", "alignment")))

#if defined(__CB_NVCC__) && !defined(CB_NVCC_RUNTIME)
// They never change within a thread, and reads of constants need no check.
extern const uint3 threadIdx, blockIdx;
extern const dim3 blockDim, gridDim;
#else
inline uint3 threadIdx;
inline uint3 blockIdx;
inline dim3 blockDim;
inline dim3 gridDim;
#endif
inline constexpr int warpSize = 32;

namespace cb::detail {

#ifdef __CB_NVCC__
/// As much of `std::source_location` as C++17 can have.
struct source_location {
  const char* file;
  unsigned number;

  static source_location current(const char* in_file = __builtin_FILE(),
                                 unsigned at_line = __builtin_LINE()) {
    return {in_file, at_line};
  }
  const char* file_name() const { return file; }
  unsigned line() const { return number; }
  static unsigned column() { return 0; }
};
#else
using std::source_location;
#endif

/// The line that called a function, if its last parameter is `call_site at = {}`.
struct call_site {
  source_location place;

  call_site(source_location caller = source_location::current()) : place(caller) {}
};

/// What a thread learns where it meets others.
struct meeting {
  unsigned present = 0;   // lanes
  unsigned returned = 0;  // lanes in the mask that have ended
  unsigned votes = 0;     // values that weren't 0: a bit for each lane, or a count for a block
};

using lane_bits = unsigned long long;

/// What a shuffle's number means: a lane, a distance, or the bits in which two lanes differ.
enum class shuffle_mode : unsigned char { index, down, up, butterfly };

/// Stops a kernel that was called as a function.
void require_kernel(const char* what, const call_site& at = {});
void require_in_kernel(bool holds, const char* complaint, const call_site& at);

/// Returns how many threads voted.
int emulate_barrier(const char* operation, bool vote, const call_site& at);
void emulate_grid_barrier(const call_site& at);

meeting emulate_vote(const char* operation, unsigned mask, bool vote, const call_site& at);
/// The votes are the lanes that brought the same bits as this one.
meeting emulate_match(const char* operation, unsigned mask, lane_bits bits, const call_site& at);
lane_bits emulate_shuffle(const char* operation, unsigned mask, lane_bits bits, shuffle_mode mode,
                          unsigned number, int width, const call_site& at);
/// Copies what each lane has at `own` to its place in `all`, and returns the lanes that came.
unsigned emulate_gather(const char* operation, unsigned mask, const void* own, std::size_t bytes,
                        void* all, const call_site& at);
/// Waits until no lane of the warp can run, and returns those that are then at the same line.
unsigned emulate_convergence(const char* operation, const call_site& at);

// One emulated thread runs at a time, so every access is already atomic and in order. Only an
// observer cares which of them a GPU would keep so.

void emulate_fence();
/// `code` is where the atomic is in the program.
void observe_atomic(const void* address, std::size_t bytes, const void* code);

}  // namespace cb::detail
