// How `wgmma` is told where an operand lies in shared memory. It counts in units of 16 bytes.
#pragma once

#include <cb/core/runtime/config.cuh>

namespace cb::detail::ptx {

/// The low half of a tile's descriptor. If its lines run along m or n, they go on in the next
/// panel, `panel_bytes` further.
__device__ inline unsigned descriptor_start(unsigned address, unsigned panel_bytes) {
  return (address & 0x3ffffU) >> 4 | panel_bytes >> 4 << 16;
}

/// For the matrix that starts `offset` bytes into that tile, whose lines have `swizzle` bytes.
__device__ inline std::uint64_t matrix_descriptor(unsigned start, unsigned offset,
                                                  unsigned swizzle) {
  const unsigned mode = swizzle == 128 ? 1 : swizzle == 64 ? 2 : 3, group_bytes = 8 * swizzle;
  return std::uint64_t{group_bytes >> 4 | mode << 30} << 32 | (start + (offset >> 4));
}

}  // namespace cb::detail::ptx
