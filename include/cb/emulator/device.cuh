// The device that the emulator stands for: a very small GPU, so that little data fills it.
#pragma once

#include <cb/core/runtime/arithmetic.cuh>
#include <cb/core/runtime/types.cuh>

#include <unistd.h>

namespace cb {
namespace detail {

inline generation emulated_generation = generation::hopper;

inline device_properties emulated_device(std::size_t shared_kibibytes, std::size_t of_one_block) {
  return {.name = "CPU",
          .multiprocessors = 2,
          .threads_per_multiprocessor = 1024,
          .blocks_per_multiprocessor = 16,
          .memory_bytes = static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE)),
          .shared_bytes_per_multiprocessor = shared_kibibytes << 10,
          .shared_bytes_per_block = of_one_block << 10};
}

}  // namespace detail

/// Makes the emulator stand for a GPU of compute capability 75, 80 or 90. It starts as 90. This
/// decides how much shared memory it has, and which instructions matrix tiles use. Only the CPU
/// back end has it, and no other thread may be in a call meanwhile.
/// \throws argument_error for any other number.
///
/// ```cpp
/// #if !CB_CUDA
/// cb::emulate_architecture(75);
/// assert(cb::device_info().shared_bytes_per_block == 64 << 10);
/// #endif
/// ```
inline void emulate_architecture(int compute_capability) {
  using detail::generation;
  detail::require(compute_capability == 75 || compute_capability == 80 || compute_capability == 90,
                  "emulate_architecture", "it takes 75, 80 or 90, and not ", compute_capability);
  detail::emulated_generation = compute_capability == 75   ? generation::turing
                                : compute_capability == 80 ? generation::ampere
                                                           : generation::hopper;
}

/// The current GPU. With none, it is the very small one that the emulator stands for.
///
/// ```cpp
/// const cb::device_properties& device = cb::device_info();
/// assert(device.multiprocessors > 0);
/// ```
inline const device_properties& device_info() {
  static const device_properties turing = detail::emulated_device(64, 64),
                                 ampere = detail::emulated_device(164, 163),
                                 hopper = detail::emulated_device(228, 227);
  return detail::emulated_generation == detail::generation::turing   ? turing
         : detail::emulated_generation == detail::generation::ampere ? ampere
                                                                     : hopper;
}

/// How many blocks of a kernel fit on one multiprocessor, and what limits them. The emulator can't
/// see a kernel's registers or static shared memory, and counts neither.
/// \throws argument_error if the block's size is outside CUDA's limits.
///
/// ```cpp
/// const cb::kernel_occupancy fit = cb::occupancy(fill_with_sum, 256);
/// assert(fit.fraction > 0 && fit.limited_by != cb::resource::shared_memory);
/// ```
template <class... Params>
kernel_occupancy occupancy(void (* /*kernel*/)(Params...), int threads,
                           std::size_t shared_bytes = 0) {
  detail::require(threads >= 1 && threads <= detail::max_block_threads, "occupancy", "a block of ",
                  threads, " threads is outside CUDA's limits");
  const device_properties& device = device_info();
  const int padded = detail::round_up(threads, warp_size);
  kernel_occupancy result{.blocks_per_multiprocessor = device.threads_per_multiprocessor / padded,
                          .shared_bytes = shared_bytes};
  const auto limit = [&](resource by, int blocks) {
    if (blocks >= result.blocks_per_multiprocessor) return;
    result.blocks_per_multiprocessor = blocks;
    result.limited_by = by;
  };
  limit(resource::blocks, device.blocks_per_multiprocessor);
  if (shared_bytes > 0)
    limit(resource::shared_memory,
          static_cast<int>(device.shared_bytes_per_multiprocessor / shared_bytes));
  result.fraction =
      1.0 * result.blocks_per_multiprocessor * padded / device.threads_per_multiprocessor;
  return result;
}

}  // namespace cb
