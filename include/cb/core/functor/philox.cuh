// Philox 4x32-10, from Salmon, Moraes, Dror and Shaw's "Parallel random numbers: as easy as 1, 2,
// 3". It scrambles a counter under a key, as a cipher would, so it has no state for threads to
// share.
#pragma once

#include <cb/core/runtime/config.cuh>

namespace cb::detail {

struct philox_block {
  std::uint32_t words[4];
};

CB_HOST_DEVICE inline philox_block philox(philox_block counter, std::uint64_t key) {
  const auto high = [](std::uint64_t x) { return static_cast<std::uint32_t>(x >> 32); };
  const auto low = [](std::uint64_t x) { return static_cast<std::uint32_t>(x); };
  CB_UNROLL
  for (std::uint32_t round = 0; round < 10; ++round) {
    const auto& w = counter.words;
    const std::uint64_t first = std::uint64_t{0xd2511f53} * w[0],
                        second = std::uint64_t{0xcd9e8d57} * w[2];
    counter = {{high(second) ^ w[1] ^ (low(key) + round * 0x9e3779b9), low(second),
                high(first) ^ w[3] ^ (high(key) + round * 0xbb67ae85), low(first)}};
  }
  return counter;
}

}  // namespace cb::detail
