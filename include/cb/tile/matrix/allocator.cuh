// Matrix tiles are too large for `__shared__` variables, so they take dynamic shared memory.
#pragma once

#include <cb/tile/ptx/common.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// TMA and `wgmma` swizzle by address, and the pattern repeats after so many bytes.
inline constexpr int swizzle_period = 1024;

/// The most that is lost to align dynamic shared memory, which starts on 128 bytes.
inline constexpr int swizzle_padding = swizzle_period - 128;

}  // namespace detail

namespace tile {

/// Hands out a block's dynamic shared memory, from its start. Every thread has its own, and gives
/// it to the same constructors in the same order.
class allocator {
 public:
  __device__ allocator() : next_(detail::shared_address(dynamic_shared<unsigned char>())) {
    next_ += (0U - next_) % detail::swizzle_period;
  }

  /// The shared address of so many bytes.
  __device__ unsigned take(int bytes) {
    const unsigned taken = next_;
    next_ += detail::round_up(bytes, detail::swizzle_period);
    return taken;
  }

 private:
  unsigned next_;
};

/// The `config::shared_bytes` of a kernel that allocates one of each of these: tiles, pipelines and
/// writers.
template <class... Allocated>
inline constexpr std::size_t shared_bytes =
    (detail::swizzle_padding + ... + detail::round_up(Allocated::bytes, detail::swizzle_period));

}  // namespace tile
}  // namespace cb
