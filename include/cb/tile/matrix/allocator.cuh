// Matrix tiles are too large for `__shared__` variables, so they take dynamic shared memory.
#pragma once

#include <cb/tile/ptx/common.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// TMA and `wgmma` swizzle by address, and the pattern repeats after so many bytes.
inline constexpr int swizzle_period = 1024;

/// The most that is lost to align dynamic shared memory, which starts on 128 bytes.
inline constexpr int swizzle_padding = swizzle_period - 128;

/// The most that one pipeline or queue may take for its barriers.
inline constexpr int most_barrier_bytes = swizzle_period / 2;

template <class T>
inline constexpr int barrier_bytes_of = 0;
template <class T>
  requires(T::barrier_bytes > 0)
inline constexpr int barrier_bytes_of<T> = T::barrier_bytes;

/// Barriers share periods. A new one is begun only if the last is over half full.
constexpr int room_for_barriers(int bytes) {
  return swizzle_period *
         ceil_div(bytes, bytes <= swizzle_period ? swizzle_period : most_barrier_bytes);
}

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

  /// The same for barriers, which need no swizzle: a multiple of 8 bytes, up to 512.
  __device__ unsigned take_for_barriers(int bytes) {
    if (bytes > spare_bytes_) {
      spare_ = take(detail::swizzle_period);
      spare_bytes_ = detail::swizzle_period;
    }
    spare_bytes_ -= bytes;
    return spare_ + spare_bytes_;
  }

 private:
  unsigned next_, spare_ = 0;
  int spare_bytes_ = 0;
};

/// The `config::shared_bytes` of a kernel that allocates one of each of these: tiles, pipelines,
/// queues and writers.
template <class... Allocated>
inline constexpr std::size_t shared_bytes =
    (detail::swizzle_padding + ... + detail::round_up(Allocated::bytes, detail::swizzle_period)) +
    detail::room_for_barriers((0 + ... + detail::barrier_bytes_of<Allocated>));

}  // namespace tile
}  // namespace cb
