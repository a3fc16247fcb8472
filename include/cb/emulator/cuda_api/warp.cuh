// What a warp's lanes can do together, beyond the shuffles and votes of
// `emulator/intrinsics.cuh`.
#pragma once

#include <cb/emulator/intrinsics.cuh>

namespace cb::detail {

template <class T, class Op>
T emulate_reduce(const char* operation, unsigned mask, T value, const call_site& at, Op op) {
  T all[warpSize];
  unsigned rest = emulate_gather(operation, mask, &value, sizeof(T), all, at);
  T total = all[__builtin_ctz(rest)];
  while ((rest &= rest - 1) != 0) total = static_cast<T>(op(total, all[__builtin_ctz(rest)]));
  return total;
}

}  // namespace cb::detail

// NOLINTBEGIN(bugprone-reserved-identifier): the names are CUDA's

/// The lanes that reach this line together. A GPU may give fewer.
inline unsigned __activemask(cb::detail::call_site at = {}) {
  return cb::detail::emulate_convergence("__activemask", at);
}

template <class T>
unsigned __match_all_sync(unsigned mask, T value, int* all_match, cb::detail::call_site at = {}) {
  const cb::detail::meeting met =
      cb::detail::emulate_match("__match_all_sync", mask, cb::detail::bits_of_lane(value), at);
  *all_match = met.votes == met.present ? 1 : 0;
  return met.votes == met.present ? met.present : 0;
}

#define CB_REDUCE(name, T, result)                                                              \
  inline T name(unsigned mask, T value, cb::detail::call_site at = {}) {                        \
    return cb::detail::emulate_reduce(#name, mask, value, at, [](T a, T b) { return result; }); \
  }
CB_REDUCE(__reduce_add_sync, int, static_cast<unsigned>(a) + b)
CB_REDUCE(__reduce_add_sync, unsigned, a + b)
CB_REDUCE(__reduce_min_sync, int, b < a ? b : a)
CB_REDUCE(__reduce_min_sync, unsigned, b < a ? b : a)
CB_REDUCE(__reduce_max_sync, int, a < b ? b : a)
CB_REDUCE(__reduce_max_sync, unsigned, a < b ? b : a)
CB_REDUCE(__reduce_and_sync, unsigned, a bitand b)
CB_REDUCE(__reduce_or_sync, unsigned, a | b)
CB_REDUCE(__reduce_xor_sync, unsigned, a ^ b)
#undef CB_REDUCE
// NOLINTEND(bugprone-reserved-identifier)
