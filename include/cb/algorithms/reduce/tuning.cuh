// The sizes that the reduction kernels run best with, as measured on an H200.
#pragma once

#include <cb/core/runtime/arithmetic.cuh>

namespace cb::detail {

struct reduce_tuning {
  int threads;
  int bytes_in_flight;  // for each thread
  int waves;            // blocks, as a multiple of those that the device holds at once
};

inline constexpr reduce_tuning reduce_any_order{.threads = 512, .bytes_in_flight = 64, .waves = 1};
inline constexpr reduce_tuning reduce_in_order{.threads = 256, .bytes_in_flight = 64, .waves = 8};

/// Loads of `width` elements that a thread makes at once. Large states leave no room for many.
constexpr int loads_for(reduce_tuning tuning, int width, std::size_t element_bytes,
                        std::size_t state_bytes) {
  if (state_bytes > 64) return 1;
  return lesser(
      16, items_within(static_cast<std::size_t>(tuning.bytes_in_flight),
                       greater<std::size_t>(element_bytes, 1) * static_cast<std::size_t>(width)));
}

}  // namespace cb::detail
