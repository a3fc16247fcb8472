// CUDA's barriers, shuffles, votes and atomics, on the emulator.
#pragma once

#include <cb/emulator/emulator.cuh>

#include <bit>
#include <cstring>
#include <type_traits>
#include <utility>

namespace cb::detail {

/// Waits for the lanes of `mask`, and returns `result(emulator, meeting)`.
template <class T, class Result>
auto meet_lanes(std::string_view operation, unsigned mask, const T& value, const call_site& at,
                const Result& result) {
  static_assert(sizeof(T) <= 8, "CUDA's lanes trade at most 8 bytes");
  const unobserved quiet;
  emulator& machine = emulator::inside_kernel(operation, at);
  if (!has_lane(mask, machine.lane()))
    machine.fail(detail::concatenate("the mask of ", operation, " at ", at,
                                     " leaves out the lane that calls"));
  std::uint64_t bits = 0;
  std::memcpy(&bits, &value, sizeof(T));
  return result(machine, machine.meet_warp({operation, at, mask, bits}));
}

/// The value of the lane that `pick(lane, first lane of its group of width)` names; this lane's own
/// if that is past the group. CUDA leaves it undefined for a lane outside the mask.
template <class T, class Pick>
T emulate_shuffle(std::string_view operation, unsigned mask, T value, int width,
                  const call_site& at, Pick pick) {
  return detail::meet_lanes(operation, mask, value, at, [&](emulator& machine, const meeting& met) {
    if (width < 1 || width > warp_size || !std::has_single_bit(unsigned(width)))
      machine.fail(detail::concatenate("the width of ", operation, " at ", at, " is ", width,
                                       ", but must be a power of two up to 32"));
    const int first = machine.lane() & -width, picked = pick(machine.lane(), first);
    const int source = picked < first + width ? picked : machine.lane();
    if (has_lane(met.returned, source))
      machine.fail(detail::concatenate(operation, " at ", at, " reads lane ", source,
                                       ", which has returned"));
    const std::uint64_t bits = has_lane(met.present, source) ? machine.value_of(source) : ~0ULL;
    std::memcpy(static_cast<void*>(&value), &bits, sizeof(T));
    return value;
  });
}

/// The lanes that brought the same bits as this one, and all that came.
template <class T>
std::pair<unsigned, unsigned> emulate_match(std::string_view operation, unsigned mask, T value,
                                            const call_site& at) {
  return detail::meet_lanes(operation, mask, value, at, [](emulator& machine, const meeting& met) {
    unsigned same = 0;
    for (int lane = 0; lane < warp_size; ++lane)
      if (machine.value_of(lane) == machine.value_of(machine.lane())) same |= 1U << lane;
    return std::pair(same & met.present, met.present);
  });
}

inline meeting emulate_vote(std::string_view operation, unsigned mask, bool vote,
                            const call_site& at) {
  return detail::meet_lanes(operation, mask, vote, at,
                            [](const emulator& /*machine*/, const meeting& met) { return met; });
}

/// Returns how many threads voted.
inline int emulate_barrier(std::string_view operation, bool vote, const call_site& at) {
  const unobserved quiet;
  return static_cast<int>(
      emulator::inside_kernel(operation, at).meet_block({operation, at, 0, vote ? 1U : 0U}).votes);
}

/// To a function's own barriers, all its callers look alike. This tells them apart.
inline void require_whole_block(const char* function, const call_site& at) {
  emulate_barrier(function, false, at);
}

// One emulated thread runs at a time, so every access is already atomic and in order. Only an
// observer cares which of them a GPU would keep so.

CB_UNTRACED inline void emulate_fence() {
  observer* const who = access_observer;
  const unobserved quiet;
  if (who != nullptr) who->fence();
}

/// Replaces `*at` by `next(*at)`, and returns what it was.
template <class T, class Next>
[[gnu::noinline]] CB_UNTRACED T emulate_atomic(T* at, const Next& next) {
  observer* const who = access_observer;
  const unobserved quiet;
  if (who != nullptr)
    who->access(at, sizeof(T), access_kind::atomic_write, __builtin_return_address(0));
  return std::exchange(*at, static_cast<T>(next(*at)));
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

/// Integers wrap around, as a GPU's do.
template <class T>
using wrapping_t = typename std::conditional_t<std::is_integral_v<T>, std::make_unsigned<T>,
                                               std::type_identity<T>>::type;

}  // namespace cb::detail

// NOLINTBEGIN(bugprone-reserved-identifier): the names are CUDA's
inline void __syncthreads(cb::detail::call_site at = {}) {
  cb::detail::emulate_barrier("__syncthreads", false, at);
}
inline int __syncthreads_count(int vote, cb::detail::call_site at = {}) {
  return cb::detail::emulate_barrier("__syncthreads_count", vote != 0, at);
}
inline int __syncthreads_or(int vote, cb::detail::call_site at = {}) {
  return cb::detail::emulate_barrier("__syncthreads_or", vote != 0, at) != 0 ? 1 : 0;
}
inline int __syncthreads_and(int vote, cb::detail::call_site at = {}) {
  return cb::detail::emulate_barrier("__syncthreads_and", vote == 0, at) == 0 ? 1 : 0;
}

inline void __syncwarp(unsigned mask = ~0U, cb::detail::call_site at = {}) {
  cb::detail::emulate_vote("__syncwarp", mask, false, at);
}
inline unsigned __ballot_sync(unsigned mask, int vote, cb::detail::call_site at = {}) {
  return cb::detail::emulate_vote("__ballot_sync", mask, vote != 0, at).votes;
}
inline int __any_sync(unsigned mask, int vote, cb::detail::call_site at = {}) {
  return cb::detail::emulate_vote("__any_sync", mask, vote != 0, at).votes != 0 ? 1 : 0;
}
inline int __all_sync(unsigned mask, int vote, cb::detail::call_site at = {}) {
  return cb::detail::emulate_vote("__all_sync", mask, vote == 0, at).votes == 0 ? 1 : 0;
}

template <class T>
unsigned __match_any_sync(unsigned mask, T value, cb::detail::call_site at = {}) {
  return cb::detail::emulate_match("__match_any_sync", mask, value, at).first;
}

template <class T>
T __shfl_sync(unsigned mask, T value, int source, int width = warpSize,
              cb::detail::call_site at = {}) {
  return cb::detail::emulate_shuffle(
      "__shfl_sync", mask, value, width, at,
      [=](int /*lane*/, int first) { return first + (source & (width - 1)); });
}
template <class T>
T __shfl_down_sync(unsigned mask, T value, unsigned delta, int width = warpSize,
                   cb::detail::call_site at = {}) {
  return cb::detail::emulate_shuffle(
      "__shfl_down_sync", mask, value, width, at,
      [=](int lane, int /*first*/) { return lane + int(delta % 32); });
}
template <class T>
T __shfl_up_sync(unsigned mask, T value, unsigned delta, int width = warpSize,
                 cb::detail::call_site at = {}) {
  return cb::detail::emulate_shuffle(
      "__shfl_up_sync", mask, value, width, at, [=](int lane, int first) {
        return lane - int(delta % 32) >= first ? lane - int(delta % 32) : lane;
      });
}
template <class T>
T __shfl_xor_sync(unsigned mask, T value, int bits, int width = warpSize,
                  cb::detail::call_site at = {}) {
  return cb::detail::emulate_shuffle("__shfl_xor_sync", mask, value, width, at,
                                     [=](int lane, int /*first*/) { return lane ^ (bits & 31); });
}

inline int __popc(unsigned bits) { return std::popcount(bits); }
inline int __clz(int bits) { return std::countl_zero(static_cast<unsigned>(bits)); }
inline int __ffs(int bits) { return __builtin_ffs(bits); }

inline void __threadfence() { cb::detail::emulate_fence(); }
inline void __threadfence_block() { cb::detail::emulate_fence(); }
inline void __threadfence_system() { cb::detail::emulate_fence(); }
// NOLINTEND(bugprone-reserved-identifier)

template <class T>
T atomicCAS(T* at, std::type_identity_t<T> expected, std::type_identity_t<T> value) {
  return cb::detail::emulate_atomic(at, [&](T old) { return old == expected ? value : old; });
}
template <class T>
T atomicExch(T* at, std::type_identity_t<T> value) {
  return cb::detail::emulate_atomic(at, [&](T /*old*/) { return value; });
}
template <class T>
T atomicAdd(T* at, std::type_identity_t<T> value) {
  return cb::detail::emulate_atomic(at,
                                    [&](T old) { return cb::detail::wrapping_t<T>(old) + value; });
}
template <class T>
T atomicSub(T* at, std::type_identity_t<T> value) {
  return cb::detail::emulate_atomic(at,
                                    [&](T old) { return cb::detail::wrapping_t<T>(old) - value; });
}
template <class T>
T atomicMin(T* at, std::type_identity_t<T> value) {
  return cb::detail::emulate_atomic(at, [&](T old) { return std::min(old, value); });
}
template <class T>
T atomicMax(T* at, std::type_identity_t<T> value) {
  return cb::detail::emulate_atomic(at, [&](T old) { return std::max(old, value); });
}
template <class T>
T atomicAnd(T* at, std::type_identity_t<T> value) {
  return cb::detail::emulate_atomic(at, [&](T old) { return old & value; });
}
template <class T>
T atomicOr(T* at, std::type_identity_t<T> value) {
  return cb::detail::emulate_atomic(at, [&](T old) { return old | value; });
}
template <class T>
T atomicXor(T* at, std::type_identity_t<T> value) {
  return cb::detail::emulate_atomic(at, [&](T old) { return old ^ value; });
}
