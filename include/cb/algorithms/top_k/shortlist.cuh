// A block's best entries so far, in shared memory. Every thread must make each call.
#pragma once

#include <cb/algorithms/common/sorting/radix_search.cuh>
#include <cb/algorithms/top_k/algorithm.cuh>
#include <cb/algorithms/top_k/bitonic.cuh>
#include <cb/algorithms/top_k/bucket_sort.cuh>
#include <cb/core/functor/elementwise.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// Beyond so many entries, buckets sort sooner.
inline constexpr int most_for_bitonic = 256;

template <class Entry>
class shortlist {
 public:
  /// The entries take the block's dynamic shared memory.
  __device__ shortlist() {
    if (thread_x() == 0) next_place() = 0;
    __syncthreads();
  }

  __device__ int size() const { return size_; }
  __device__ Entry operator[](int place) const { return entries_[place]; }

  /// Adds those of `entry(0)` to `entry(count - 1)` that may yet be among the best. There must be
  /// room.
  template <int Most, class Get>
  __device__ void offer(int count, const Get& entry) {
    unsigned chosen = 0;
    CB_UNROLL
    for (int e = 0; e < Most; ++e)
      if (entry(e) >= threshold_) chosen |= 1U << e;
    chosen &= (1U << clamped(count, 0, Most)) - 1;
    // The barrier also parts this call from the reads of the one before.
    if (__syncthreads_or(chosen != 0 ? 1 : 0) == 0) return;
    if (__any_sync(all_lanes, chosen != 0 ? 1 : 0) != 0) {
      const int mine = __popc(chosen), up_to_mine = detail::scan_lanes(mine, plus{}, warp_size);
      const int first = lane() == warp_size - 1 ? atomicAdd(&next_place(), up_to_mine) : 0;
      // Runs of one length might all start in one bank, so then the lanes take turns.
      const bool in_turn = __all_sync(all_lanes, up_to_mine == (lane() + 1) * mine ? 1 : 0) != 0;
      Entry* to = entries_ + detail::shuffle_from(first, warp_size - 1) +
                  (in_turn ? lane() : up_to_mine - mine);
      CB_UNROLL
      for (int e = 0; e < Most; ++e) {
        if ((chosen >> e & 1) == 0) continue;
        *to = entry(e);
        to += in_turn ? warp_size : 1;
      }
    }
    __syncthreads();
    size_ = next_place();
  }

  /// A first threshold, from some `keys` of each thread. Each warp finds, bit by bit, a key that
  /// its share of k reaches. It counts only the greatest key of each of a few groups, which is
  /// quicker.
  template <class Key, int N>
  __device__ void start_from(const register_array<Key, N>& keys, int k) {
    const int share = ceil_div(k, threads_in_block() / warp_size);
    constexpr int groups = 4;
    if (share > groups * warp_size / 2) return;
    auto greatest = detail::make_array<Key, groups>([&](int g) { return keys[g]; });
    CB_UNROLL
    for (int e = groups; e < N; ++e) greatest[e % groups] = greater(greatest[e % groups], keys[e]);

    Key floor = 0;
    for (Key bit = Key{1} << (8 * sizeof(Key) - 1); bit != 0; bit >>= 1) {
      int count = 0;
      CB_UNROLL
      for (int g = 0; g < groups; ++g)
        count += __popc(__ballot_sync(all_lanes, greatest[g] >= (floor | bit) ? 1 : 0));
      if (count >= share) floor |= bit;
      if (count >= share && count <= share + share / 8 + 1) break;
    }
    if (threads_in_block() > warp_size) floor = cb::block_reduce(floor, minimum{});
    threshold_ = ranking::entry_of<Entry>(floor, -2);  // as if at an index beyond all others
  }

  /// Raises the threshold until at least k entries are left, and at most `most`.
  __device__ void prune(int k, int most) {
    __shared__ shared_array<unsigned, digit_bins> all_bins;
    unsigned* const bins = detail::opaque_shared(all_bins.data());
    const int threads = threads_in_block(), before = size_;
    auto search = past_common_bits();
    while (search.reach_floor > static_cast<unsigned>(most)) {
      for (int bin = 4 * thread_x(); bin < digit_bins; bin += 4 * threads)
        detail::store_array(bins + bin,
                            detail::make_array<unsigned, 4>([](int /*e*/) { return 0U; }));
      __syncthreads();
      CB_UNROLL_BY(4)
      for (int i = thread_x(); i < before; i += threads) search.count(entries_[i], bins);
      __syncthreads();
      search.take_digit(bins, k);  // in every warp, which spares a broadcast
      __syncthreads();
    }
    threshold_ = greater(threshold_, search.floor);

    // Those that stay go to the front, where all have been read.
    constexpr int batch = 4;
    size_ = 0;
    if (thread_x() == 0) next_place() = 0;
    for (int i = thread_x(); i - thread_x() < before; i += batch * threads) {
      const auto mine = detail::make_array<Entry, batch>(
          [&](int e) { return i + e * threads < before ? entries_[i + e * threads] : 0; });
      offer<batch>(batch, [&](int e) { return mine[e]; });
    }
  }

  /// There may be 8 entries for each thread. The memory past them is spare.
  __device__ void sort() const {
    const int room = 1 << (warp_size - __clz(size_ - 1));  // a power of two
    if (size_ > most_for_bitonic &&
        detail::sort_by_buckets(entries_, size_, reinterpret_cast<int*>(entries_ + room)))
      return;
    const int each = room / threads_in_block();
    if (each <= 2) return detail::sort_in_block<2>(entries_, size_, room);
    if (each == 4) return detail::sort_in_block<4>(entries_, size_, room);
    detail::sort_in_block<8>(entries_, size_, room);
  }

 private:
  /// The best entries are much alike, so a search starts at the first bit in which any differ.
  __device__ radix_search<Entry, unsigned> past_common_bits() const {
    const Entry first = entries_[0];
    Entry differ = 0;
    CB_UNROLL_BY(4)
    for (int i = thread_x(); i < size_; i += threads_in_block()) differ |= entries_[i] ^ first;
    int unknown = 0;
    CB_UNROLL
    for (int bit = 0; bit < int{8 * sizeof(Entry)}; bit += 32)
      if (const auto word = static_cast<int>(differ >> bit); word != 0)
        unknown = bit + 32 - __clz(word);
    unknown = threads_in_block() > warp_size ? cb::block_reduce(unknown, maximum{})
                                             : cb::warp_reduce(unknown, maximum{});
    // In two steps, since a shift by all the bits is undefined.
    return {.floor = first >> (unknown - 1) >> 1 << (unknown - 1) << 1, .unknown = unknown};
  }

  __device__ static int& next_place() {
    __shared__ int place;
    return place;
  }

  Entry* entries_ = detail::opaque_shared(dynamic_shared<Entry>());
  Entry threshold_ = 1;  // nothing less can win, and 0 is no entry
  int size_ = 0;
};

}  // namespace detail
}  // namespace cb
