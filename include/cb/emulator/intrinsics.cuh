// CUDA's barriers, shuffles, votes and atomics, on the emulator.
#pragma once

#include <cb/emulator/thread_calls.cuh>

#include <type_traits>

namespace cb::detail {

template <class T>
CB_UNTRACED lane_bits bits_of_lane(const T& value) {
  static_assert(sizeof(T) <= sizeof(lane_bits), "CUDA's lanes trade at most 8 bytes");
  lane_bits bits = 0;
  __builtin_memcpy(&bits, &value, sizeof(T));
  return bits;
}

template <class T>
CB_UNTRACED T shuffle_value(const char* operation, unsigned mask, T value, shuffle_mode mode,
                            unsigned number, int width, const call_site& at) {
  const lane_bits bits =
      emulate_shuffle(operation, mask, detail::bits_of_lane(value), mode, number, width, at);
  __builtin_memcpy(static_cast<void*>(&value), &bits, sizeof(T));
  return value;
}

/// Replaces `*at` by `next(*at)`, and returns what it was.
template <class T, class Next>
[[gnu::noinline]] CB_UNTRACED T emulate_atomic(T* at, const Next& next) {
  observe_atomic(at, sizeof(T), __builtin_return_address(0));
  const T old = *at;
  *at = static_cast<T>(next(old));
  return old;
}

/// A T, for a parameter that takes no part in deducing it.
template <class T>
using non_deduced = std::remove_reference_t<T&>;

/// Integers wrap around, as a GPU's do.
template <class T>
using wrapping_t = typename std::conditional_t<std::is_integral_v<T>, std::make_unsigned<T>,
                                               std::remove_cv<T>>::type;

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
  return cb::detail::emulate_match("__match_any_sync", mask, cb::detail::bits_of_lane(value), at)
      .votes;
}

template <class T>
T __shfl_sync(unsigned mask, T value, int source, int width = warpSize,
              cb::detail::call_site at = {}) {
  return cb::detail::shuffle_value("__shfl_sync", mask, value, cb::detail::shuffle_mode::index,
                                   source, width, at);
}
template <class T>
T __shfl_down_sync(unsigned mask, T value, unsigned delta, int width = warpSize,
                   cb::detail::call_site at = {}) {
  return cb::detail::shuffle_value("__shfl_down_sync", mask, value, cb::detail::shuffle_mode::down,
                                   delta, width, at);
}
template <class T>
T __shfl_up_sync(unsigned mask, T value, unsigned delta, int width = warpSize,
                 cb::detail::call_site at = {}) {
  return cb::detail::shuffle_value("__shfl_up_sync", mask, value, cb::detail::shuffle_mode::up,
                                   delta, width, at);
}
template <class T>
T __shfl_xor_sync(unsigned mask, T value, int bits, int width = warpSize,
                  cb::detail::call_site at = {}) {
  return cb::detail::shuffle_value("__shfl_xor_sync", mask, value,
                                   cb::detail::shuffle_mode::butterfly, bits, width, at);
}

inline int __popc(unsigned bits) { return __builtin_popcount(bits); }
inline int __clz(int bits) { return bits == 0 ? 32 : __builtin_clz(static_cast<unsigned>(bits)); }
inline int __ffs(int bits) { return __builtin_ffs(bits); }

inline void __threadfence() { cb::detail::emulate_fence(); }
inline void __threadfence_block() { cb::detail::emulate_fence(); }
inline void __threadfence_system() { cb::detail::emulate_fence(); }
// NOLINTEND(bugprone-reserved-identifier)

template <class T>
T atomicCAS(T* at, cb::detail::non_deduced<T> expected, cb::detail::non_deduced<T> value) {
  return cb::detail::emulate_atomic(at, [&](T old) { return old == expected ? value : old; });
}
template <class T>
T atomicExch(T* at, cb::detail::non_deduced<T> value) {
  return cb::detail::emulate_atomic(at, [&](T /*old*/) { return value; });
}
template <class T>
T atomicAdd(T* at, cb::detail::non_deduced<T> value) {
  return cb::detail::emulate_atomic(at,
                                    [&](T old) { return cb::detail::wrapping_t<T>(old) + value; });
}
template <class T>
T atomicSub(T* at, cb::detail::non_deduced<T> value) {
  return cb::detail::emulate_atomic(at,
                                    [&](T old) { return cb::detail::wrapping_t<T>(old) - value; });
}
template <class T>
T atomicMin(T* at, cb::detail::non_deduced<T> value) {
  return cb::detail::emulate_atomic(at, [&](T old) { return value < old ? value : old; });
}
template <class T>
T atomicMax(T* at, cb::detail::non_deduced<T> value) {
  return cb::detail::emulate_atomic(at, [&](T old) { return old < value ? value : old; });
}
template <class T>
T atomicAnd(T* at, cb::detail::non_deduced<T> value) {
  return cb::detail::emulate_atomic(at, [&](T old) { return old & value; });
}
template <class T>
T atomicOr(T* at, cb::detail::non_deduced<T> value) {
  return cb::detail::emulate_atomic(at, [&](T old) { return old | value; });
}
template <class T>
T atomicXor(T* at, cb::detail::non_deduced<T> value) {
  return cb::detail::emulate_atomic(at, [&](T old) { return old ^ value; });
}
