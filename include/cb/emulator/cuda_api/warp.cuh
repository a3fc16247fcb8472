// What a warp's lanes can do together, beyond the shuffles and votes of
// `emulator/intrinsics.cuh`.
#pragma once

#include <cb/core/runtime/backend.cuh>

namespace cb::detail {

template <class T, class Op>
T emulate_reduce(std::string_view operation, unsigned mask, T value, const call_site& at, Op op) {
  return detail::meet_lanes(operation, mask, value, at, [&](emulator& machine, const meeting& met) {
    for (int lane = 0; lane < warp_size; ++lane)
      if (has_lane(met.present, lane) && lane != machine.lane())
        value = static_cast<T>(op(value, static_cast<T>(machine.value_of(lane))));
    return value;
  });
}

}  // namespace cb::detail

// NOLINTBEGIN(bugprone-reserved-identifier): the names are CUDA's

/// The lanes that reach this line together. A GPU may give fewer.
inline unsigned __activemask(cb::detail::call_site at = {}) {
  const cb::detail::unobserved quiet;
  return cb::detail::emulator::inside_kernel("__activemask", at)
      .meet_warp({"__activemask", at})
      .present;
}

template <class T>
unsigned __match_all_sync(unsigned mask, T value, int* all_match, cb::detail::call_site at = {}) {
  const auto [same, present] = cb::detail::emulate_match("__match_all_sync", mask, value, at);
  *all_match = same == present ? 1 : 0;
  return same == present ? present : 0;
}

#define CB_REDUCE(name, T, result)                                                              \
  inline T name(unsigned mask, T value, cb::detail::call_site at = {}) {                        \
    return cb::detail::emulate_reduce(#name, mask, value, at, [](T a, T b) { return result; }); \
  }
CB_REDUCE(__reduce_add_sync, int, static_cast<unsigned>(a) + b)
CB_REDUCE(__reduce_add_sync, unsigned, a + b)
CB_REDUCE(__reduce_min_sync, int, std::min(a, b))
CB_REDUCE(__reduce_min_sync, unsigned, std::min(a, b))
CB_REDUCE(__reduce_max_sync, int, std::max(a, b))
CB_REDUCE(__reduce_max_sync, unsigned, std::max(a, b))
CB_REDUCE(__reduce_and_sync, unsigned, a bitand b)
CB_REDUCE(__reduce_or_sync, unsigned, a | b)
CB_REDUCE(__reduce_xor_sync, unsigned, a ^ b)
#undef CB_REDUCE
// NOLINTEND(bugprone-reserved-identifier)
