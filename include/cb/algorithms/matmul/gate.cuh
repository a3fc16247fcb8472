// Lets the device decide which of two enqueued kernels runs, so that the host never waits to find
// out: see `split_precision.cuh`.
#pragma once

#include <cb/tile/warp.cuh>

namespace cb::detail {

/// Open if any of some flags is set, or else only if none is. Each flag is one block's of an
/// earlier kernel, so nothing need clear them first.
struct gate {
  static constexpr int flags_in_word = widest_access;

  const std::uint8_t* flags = nullptr;
  int count = 0;  // a multiple of `flags_in_word`
  bool when_set = false;

  /// For a whole warp.
  __device__ bool is_open() const {
    if (count == 0) return true;
    unsigned any = 0;
    for (int i = lane() * flags_in_word; i < count; i += warp_size * flags_in_word)
      for (const unsigned part :
           reinterpret_cast<const aligned_word<flags_in_word>*>(flags + i)->parts)
        any |= part;
    return (__any_sync(all_lanes, any != 0 ? 1 : 0) != 0) == when_set;
  }
};

}  // namespace cb::detail
