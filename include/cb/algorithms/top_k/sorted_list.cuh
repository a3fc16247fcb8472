// A thread's few best entries, in registers.
#pragma once

#include <cb/core/runtime/arithmetic.cuh>

namespace cb::detail {

/// A list's length is fixed at compile time, so k is rounded up to one of these.
inline constexpr int shortest_list = 2, longest_list = 8;

/// The greatest first. Zeros fill the places that have no entry yet.
template <int K, class Entry>
struct sorted_list {
  Entry entries[K] = {};

  CB_HOST_DEVICE Entry least() const { return entries[K - 1]; }

  CB_HOST_DEVICE void insert(Entry next) {
    CB_UNROLL
    for (int i = 0; i < K; ++i) order_pair(entries[i], next);
  }

  /// The better of each pair, with one list backwards, are the best K. They fall and then rise, so
  /// the last steps of a bitonic sort put them in order.
  CB_HOST_DEVICE void merge(const sorted_list& other) {
    CB_UNROLL
    for (int i = 0; i < K; ++i) entries[i] = greater(entries[i], other.entries[K - 1 - i]);
    CB_UNROLL
    for (int stride = K / 2; stride > 0; stride /= 2) {
      CB_UNROLL
      for (int i = 0; i < K; ++i)
        if ((i & stride) == 0) order_pair(entries[i], entries[i + stride]);
    }
  }

 private:
  CB_HOST_DEVICE static void order_pair(Entry& first, Entry& second) {
    const Entry a = first, b = second;
    first = greater(a, b);
    second = lesser(a, b);
  }
};

}  // namespace cb::detail
