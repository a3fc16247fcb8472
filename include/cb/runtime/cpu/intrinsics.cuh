// CUDA's barriers, shuffles, votes and atomics, on the emulator.
#pragma once

#include <cb/runtime/cpu/emulator.cuh>

#include <bit>
#include <cstring>
#include <type_traits>
#include <utility>

namespace cb::detail {

/// The value of the lane that `pick(lane within its group of width)` names; this lane's own if that
/// is outside the group.
template <class T, class Pick>
T emulate_shuffle(unsigned mask, T value, int width, Pick pick) {
  static_assert(sizeof(T) <= 8, "CUDA shuffles at most 8 bytes");
  emulator& machine = emulator::instance();
  const int own = machine.lane() % width;
  const int picked = pick(own);
  const int source = machine.lane() - own + (picked >= 0 && picked < width ? picked : own);
  std::uint64_t bits = 0;
  std::memcpy(&bits, &value, sizeof(T));
  bits = machine.meet_warp(mask, bits, source).value;
  std::memcpy(static_cast<void*>(&value), &bits, sizeof(T));
  return value;
}

}  // namespace cb::detail

// NOLINTBEGIN(bugprone-reserved-identifier): the names are CUDA's
inline int __syncthreads_count(int vote,
                               std::source_location at = std::source_location::current()) {
  return static_cast<int>(cb::detail::emulator::instance().meet_block(vote != 0, at).votes);
}
inline int __syncthreads_or(int vote, std::source_location at = std::source_location::current()) {
  return __syncthreads_count(vote, at) != 0 ? 1 : 0;
}
inline int __syncthreads_and(int vote, std::source_location at = std::source_location::current()) {
  return 1 - __syncthreads_or(vote == 0 ? 1 : 0, at);
}
inline void __syncthreads(std::source_location at = std::source_location::current()) {
  __syncthreads_count(0, at);
}

inline unsigned __ballot_sync(unsigned mask, int vote) {
  return cb::detail::emulator::instance().meet_warp(mask, vote != 0 ? 1 : 0, 0).votes;
}
inline int __any_sync(unsigned mask, int vote) { return __ballot_sync(mask, vote) != 0 ? 1 : 0; }
inline int __all_sync(unsigned mask, int vote) { return 1 - __any_sync(mask, vote == 0 ? 1 : 0); }
inline void __syncwarp(unsigned mask = ~0U) { __ballot_sync(mask, 0); }

template <class T>
T __shfl_sync(unsigned mask, T value, int source, int width = warpSize) {
  return cb::detail::emulate_shuffle(mask, value, width, [=](int) { return source & (width - 1); });
}
template <class T>
T __shfl_down_sync(unsigned mask, T value, unsigned delta, int width = warpSize) {
  return cb::detail::emulate_shuffle(mask, value, width, [=](int l) { return l + int(delta); });
}
template <class T>
T __shfl_up_sync(unsigned mask, T value, unsigned delta, int width = warpSize) {
  return cb::detail::emulate_shuffle(mask, value, width, [=](int l) { return l - int(delta); });
}
template <class T>
T __shfl_xor_sync(unsigned mask, T value, int bits, int width = warpSize) {
  return cb::detail::emulate_shuffle(mask, value, width, [=](int l) { return l ^ bits; });
}

inline int __popc(unsigned bits) { return std::popcount(bits); }
inline int __clz(int bits) { return std::countl_zero(static_cast<unsigned>(bits)); }
inline int __ffs(int bits) { return __builtin_ffs(bits); }

// One emulated thread runs at a time, so every access is already atomic and in order.
inline void __threadfence() {}
inline void __threadfence_block() {}
inline void __threadfence_system() {}
// NOLINTEND(bugprone-reserved-identifier)

template <class T>
T atomicExch(T* at, std::type_identity_t<T> value) {
  return std::exchange(*at, value);
}
template <class T>
T atomicCAS(T* at, std::type_identity_t<T> expected, std::type_identity_t<T> value) {
  return atomicExch(at, *at == expected ? value : *at);
}
template <class T>
T atomicAdd(T* at, std::type_identity_t<T> value) {
  return atomicExch(at, *at + value);
}
template <class T>
T atomicSub(T* at, std::type_identity_t<T> value) {
  return atomicExch(at, *at - value);
}
template <class T>
T atomicMin(T* at, std::type_identity_t<T> value) {
  return atomicExch(at, std::min(*at, value));
}
template <class T>
T atomicMax(T* at, std::type_identity_t<T> value) {
  return atomicExch(at, std::max(*at, value));
}
template <class T>
T atomicAnd(T* at, std::type_identity_t<T> value) {
  return atomicExch(at, *at & value);
}
template <class T>
T atomicOr(T* at, std::type_identity_t<T> value) {
  return atomicExch(at, *at | value);
}
template <class T>
T atomicXor(T* at, std::type_identity_t<T> value) {
  return atomicExch(at, *at ^ value);
}
