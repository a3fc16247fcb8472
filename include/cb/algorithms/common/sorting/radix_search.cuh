// Finds the k-th greatest entry with no sorting, a digit at a time from the top. A histogram of the
// next digit, over the entries that match the digits so far, shows which bin holds it.
#pragma once

#include <cb/core/functor/elementwise.cuh>
#include <cb/tile/warp_scan.cuh>

#include <cuda/std/bit>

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
  int bits_if_missed = 0;  // not 0 while the floor is only a guess

  /// For a whole warp. Entries often share their first digits, or crowd into a few. So this guesses
  /// that the k-th lies within the range of one sample from each lane, and spreads the bins over
  /// that. If it doesn't, the search starts again, on all so many `bits`.
  __device__ static radix_search among(Entry sample, int bits) {
    const Entry least = cb::warp_reduce(sample, minimum{}),
                greatest = cb::warp_reduce(sample, maximum{});
    // The last bin is for all that are greater, and rounding the floor down may take one more.
    const auto shift =
        static_cast<int>(cuda::std::bit_width(Entry((greatest - least) / (digit_bins - 2))));
    return {
        .floor = least >> shift << shift, .unknown = shift + digit_bits, .bits_if_missed = bits};
  }

  __device__ bool is_guess() const { return bits_if_missed != 0; }
  __device__ bool is_done(Count k) const { return unknown == 0 || reach_floor == k; }
  /// Whether the entry has the digits so far.
  __device__ bool matches(Entry entry) const { return entry - floor < Entry{1} << unknown; }

  __device__ int shift() const { return greater(unknown - digit_bits, 0); }

  __device__ void count(Entry entry, unsigned* bins) const {
    const Entry digit = (entry - floor) >> shift();  // an entry below the floor wraps around
    if (digit < 1U << (unknown - shift())) atomicAdd(bins + static_cast<int>(digit), 1U);
  }

  /// Counts the entries that `for_each(f)` gives.
  template <class ForEach>
  __device__ __forceinline__ void count_all(const ForEach& for_each, unsigned* bins) const {
    if (!is_guess()) return for_each([&](Entry entry) { count(entry, bins); });
    for_each([&](Entry entry) {
      const auto digit =
          static_cast<int>(lesser<Entry>((entry - floor) >> shift(), digit_bins - 1));
      if (entry >= floor) atomicAdd(bins + digit, 1U);
    });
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

    if (is_guess() && (found.digit == digit_bins - 1 || found.above + found.within < k)) {
      *this = {.unknown = bits_if_missed};
      return;
    }
    bits_if_missed = 0;
    floor += static_cast<Entry>(found.digit) << shift();
    unknown = shift();
    above = found.above;
    reach_floor = found.above + found.within;
  }
};

}  // namespace detail
}  // namespace cb
