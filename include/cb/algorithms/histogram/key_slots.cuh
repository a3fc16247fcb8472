// A scatter keeps something for each key. If there are far more keys than values, clearing a place
// for each would take longer than the scatter, so the keys that do occur share a hash table.
#pragma once

#include <cb/algorithms/histogram/binning.cuh>

#include <cuda/atomic>

namespace cb::detail {

struct key_slots {
  using tag = std::uint64_t;  // a key plus 1, or 0 in a free slot

  index_t count;
  tag* tags = nullptr;  // null if each key is its own slot

  /// How many slots so many values need. If that is fewer than the keys, they need tags too.
  static index_t needed(index_t keys, index_t values) {
    return lesser(keys, power_of_two_above(2 * values));
  }

  /// Takes a free slot for a new key. Any number of threads may call it at once.
  CB_HOST_DEVICE index_t slot_of(index_t key) const {
    if (tags == nullptr) return key;
    const tag mine = static_cast<tag>(key) + 1;
    // Fibonacci hashing, with its high bits folded down, and then linear probing.
    const tag hash = mine * 0x9e3779b97f4a7c15;
    for (auto slot = static_cast<index_t>((hash ^ hash >> 32) * 0x9e3779b97f4a7c15 >> 24);;
         ++slot) {
      slot &= count - 1;
      tag found = 0;
      cuda::atomic_ref<tag, cuda::thread_scope_device>(tags[slot])
          .compare_exchange_strong(found, mine, cuda::std::memory_order_relaxed);
      if (found == 0 || found == mine) return slot;
    }
  }

  /// `no_bin` if the slot is free.
  CB_HOST_DEVICE index_t key_of(index_t slot) const {
    return tags == nullptr ? slot : static_cast<index_t>(tags[slot]) - 1;
  }
};

}  // namespace cb::detail
