// How a running thread waits for others, and what it learns from them: the calls of
// `thread_calls.cuh`.
#pragma once

#include <cb/emulator/emulator.cuh>
#include <cb/emulator/thread_calls.cuh>

#include <bit>
#include <cstring>

namespace cb::detail {

inline void require_kernel(const char* what, const call_site& at) {
  const unobserved quiet;
  emulator::inside_kernel(what, at);
}

inline void require_in_kernel(bool holds, const char* complaint, const call_site& at) {
  if (holds) return;
  const unobserved quiet;
  emulator::inside_kernel(complaint, at).fail(detail::concatenate(complaint, ", at ", at));
}

inline int emulate_barrier(const char* operation, bool vote, const call_site& at) {
  const unobserved quiet;
  return static_cast<int>(
      emulator::inside_kernel(operation, at).meet_block({operation, at, 0, vote ? 1U : 0U}).votes);
}

/// To a function's own barriers, all its callers look alike. This tells them apart.
inline void require_whole_block(const char* function, const call_site& at) {
  emulate_barrier(function, false, at);
}

inline void emulate_grid_barrier(const call_site& at) {
  const unobserved quiet;
  emulator::inside_kernel("grid.sync", at).meet_grid(at);
}

/// Waits for the lanes of `mask`, and returns `result(emulator, meeting)`.
template <class Result>
auto meet_lanes(const char* operation, unsigned mask, lane_bits bits, const call_site& at,
                const Result& result) {
  const unobserved quiet;
  emulator& machine = emulator::inside_kernel(operation, at);
  if (!has_lane(mask, machine.lane()))
    machine.fail(detail::concatenate("the mask of ", operation, " at ", at,
                                     " leaves out the lane that calls"));
  return result(machine, machine.meet_warp({operation, at, mask, bits}));
}

inline meeting emulate_vote(const char* operation, unsigned mask, bool vote, const call_site& at) {
  return detail::meet_lanes(operation, mask, vote ? 1 : 0, at,
                            [](const emulator& /*machine*/, const meeting& met) { return met; });
}

inline meeting emulate_match(const char* operation, unsigned mask, lane_bits bits,
                             const call_site& at) {
  return detail::meet_lanes(operation, mask, bits, at, [&](emulator& machine, meeting met) {
    met.votes = 0;
    for (int lane = 0; lane < warp_size; ++lane)
      if (has_lane(met.present, lane) && machine.value_of(lane) == bits) met.votes |= 1U << lane;
    return met;
  });
}

/// The lane that `lane` reads. That is itself, if the one named is past its group of `width`.
inline int shuffle_source(int lane, shuffle_mode mode, unsigned number, int width) {
  const int first = lane & -width, within_warp = static_cast<int>(number % warp_size);
  int named = first + within_warp % width;
  if (mode == shuffle_mode::down) named = lane + within_warp;
  if (mode == shuffle_mode::up) named = lane - within_warp >= first ? lane - within_warp : lane;
  if (mode == shuffle_mode::butterfly) named = lane ^ within_warp;
  return named < first + width ? named : lane;
}

/// CUDA leaves the value of a lane outside the mask undefined.
inline lane_bits emulate_shuffle(const char* operation, unsigned mask, lane_bits bits,
                                 shuffle_mode mode, unsigned number, int width,
                                 const call_site& at) {
  return detail::meet_lanes(operation, mask, bits, at, [&](emulator& machine, const meeting& met) {
    if (width < 1 || width > warp_size || !std::has_single_bit(unsigned(width)))
      machine.fail(detail::concatenate("the width of ", operation, " at ", at, " is ", width,
                                       ", but must be a power of two up to 32"));
    const int source = shuffle_source(machine.lane(), mode, number, width);
    if (has_lane(met.returned, source))
      machine.fail(detail::concatenate(operation, " at ", at, " reads lane ", source,
                                       ", which has returned"));
    return has_lane(met.present, source) ? lane_bits{machine.value_of(source)} : ~lane_bits{0};
  });
}

inline unsigned emulate_gather(const char* operation, unsigned mask, const void* own,
                               std::size_t bytes, void* all, const call_site& at) {
  const auto copy = [&](emulator& machine, const meeting& met) {
    for (int lane = 0; lane < warp_size; ++lane)
      if (has_lane(met.present, lane))
        std::memcpy(static_cast<char*>(all) + lane * bytes,
                    std::bit_cast<const void*>(machine.value_of(lane)), bytes);
    return met.present;
  };
  const unsigned present =
      detail::meet_lanes(operation, mask, std::bit_cast<lane_bits>(own), at, copy);
  emulate_vote(operation, mask, false, at);  // no lane may change its bytes until all have them
  return present;
}

inline unsigned emulate_convergence(const char* operation, const call_site& at) {
  const unobserved quiet;
  return emulator::inside_kernel(operation, at).meet_warp({operation, at}).present;
}

CB_UNTRACED inline void emulate_fence() {
  observer* const who = access_observer;
  const unobserved quiet;
  if (who != nullptr) who->fence();
}

CB_UNTRACED inline void observe_atomic(const void* address, std::size_t bytes, const void* code) {
  if (access_observer != nullptr)
    access_observer->access(address, bytes, access_kind::atomic_write, code);
}

/// For a read whose unused bytes may change meanwhile. An observer counts it, but takes it for no
/// race.
template <class T>
[[gnu::noinline]] CB_UNTRACED T read_partly_unused(const T* at) {
  if (access_observer != nullptr)
    access_observer->access(at, sizeof(T), access_kind::partly_unused_read,
                            __builtin_return_address(0));
  return *at;
}

}  // namespace cb::detail
