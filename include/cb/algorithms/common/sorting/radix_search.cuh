// Finds the k-th greatest entry with no sorting, a digit at a time from the top. A histogram of the
// next digit, over the entries that match the digits so far, shows which bin holds it.
#pragma once

#include <cb/core/functor/elementwise.cuh>
#include <cb/tile/warp_scan.cuh>

namespace CB_LOCAL cb {
namespace detail {

inline constexpr int digit_bits = 8, digit_bins = 1 << digit_bits;

/// A `Count` is an unsigned type that holds the number of entries.
template <class Entry, class Count>
struct radix_search {
  Entry floor = 0;                  // the digits so far, and then zeros
  int unknown = 8 * sizeof(Entry);  // how many bits are left
  Count above = 0;                  // how many entries have greater digits
  Count reach_floor = ~Count{0};

  __device__ int shift() const { return greater(unknown - digit_bits, 0); }

  __device__ void count(Entry entry, unsigned* bins) const {
    const Entry digit = (entry - floor) >> shift();  // an entry below the floor wraps around
    if (digit < 1U << (unknown - shift())) atomicAdd(bins + static_cast<int>(digit), 1U);
  }

  /// For a whole warp, once all entries are counted. The bins must be aligned for vectors.
  __device__ void take_digit(const Count* bins, Count k) {
    constexpr int each = digit_bins / warp_size;
    const int lowest = digit_bins - (lane() + 1) * each;
    const auto mine = detail::load_array<each>(bins + lowest);
    Count sum = 0;
    CB_UNROLL
    for (int b = 0; b < each; ++b) sum += mine[b];

    struct {
      Count above, within;
      int digit;
    } found{};
    Count greater = above + detail::scan_lanes(sum, plus{}, warp_size) - sum;
    const int owner =
        warp_size - 1 - __clz(static_cast<int>(__ballot_sync(all_lanes, greater < k ? 1 : 0)));
    CB_UNROLL
    for (int b = each - 1; b >= 0; greater += mine[b--])
      if (greater < k) found = {greater, mine[b], lowest + b};
    found = detail::shuffle_from(found, owner);

    floor |= static_cast<Entry>(found.digit) << shift();
    unknown = shift();
    above = found.above;
    reach_floor = found.above + found.within;
  }
};

}  // namespace detail
}  // namespace cb
