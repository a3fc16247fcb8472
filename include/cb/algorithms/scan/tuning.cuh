// The sizes that `lookback` runs best with, as measured on Hopper.
#pragma once

#include <cb/core/runtime/backend.cuh>

namespace CB_LOCAL cb {
namespace detail {

inline constexpr int scan_warps = 8, scan_threads = scan_warps * warp_size;

/// Narrow elements take more instructions for each byte, so they need more blocks to hide them.
template <int Width>
inline constexpr int scan_blocks_at_once = Width > 4 ? 4 : 3;

/// How many packs a thread has. Each element may take a register, and each pack a state.
template <int Width, class T, class State>
inline constexpr int scan_packs =
    lesser(32 / greater(Width, 2), items_within(192, Width * sizeof(T) + sizeof(State)));

/// By how many tiles the scan follows the totals: as many as the L2 cache surely holds, beside what
/// is being written. If the device takes nearly all tiles at once, each block just scans its own.
inline index_t scan_lag(index_t tiles, index_t tile_bytes) {
  const device_properties& device = device_info();
  if (tiles <= 4 * device.multiprocessors) return 0;
  return clamped(static_cast<index_t>(device.l2_bytes / 8) / tile_bytes, 2, tiles / 2);
}

}  // namespace detail
}  // namespace cb
