// A radix search finds a floor that the wanted key is the least to reach. One more pass then picks
// out that key, and the next.
#pragma once

#include <cb/algorithms/common/sorting/row_search.cuh>
#include <cb/algorithms/quantile/algorithm.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// The two least of some keys, and the greatest of all.
template <class Key>
struct key_ends {
  Key least = ~Key{0}, next = ~Key{0}, greatest = 0;

  __device__ void add(Key key) {
    next = lesser(next, greater(least, key));
    least = lesser(least, key);
  }
  __device__ friend key_ends operator+(key_ends a, const key_ends& b) {
    a.add(b.least);
    a.add(b.next);
    a.greatest = greater(a.greatest, b.greatest);
    return a;
  }
};

/// The end of a search for the k-th greatest. Unless exactly k reach the floor, the search has
/// used up its digits, and the floor is the key itself, which comes more than once.
template <class Key>
class found_floor {
 public:
  template <class Search>
  __device__ found_floor(const Search& search, index_t k)
      : floor_(search.floor),
        is_key_(static_cast<index_t>(search.reach_floor) != k),
        next_is_equal_(static_cast<index_t>(search.above) < k - 1) {}

  __device__ void see(Key key, key_ends<Key>& ends) const {
    ends.greatest = greater(ends.greatest, key);
    ends.add(key > floor_ || (key == floor_ && !is_key_) ? key : ~Key{0});
  }

  template <class Rows>
  __device__ void store(const Rows& rows, index_t r, const key_ends<Key>& ends) const {
    if (!is_key_) return rows.store(r, ends.least, ends.next, ends.greatest);
    rows.store(r, floor_, next_is_equal_ ? floor_ : ends.least, ends.greatest);
  }

 private:
  Key floor_;
  bool is_key_, next_is_equal_;
};

inline constexpr int most_selecting_threads = 512;

/// A block keeps up to so many candidates for each thread in shared memory.
inline constexpr int candidates_for_thread = 8;

/// A block for each row, which it finds in the cache after the first pass, unless that is long.
/// Once few keys have the digits so far, it collects those, and goes on with them alone.
template <class Rows>
static __global__ void __launch_bounds__(most_selecting_threads) select_in_block(Rows rows) {
  using key = typename Rows::key;
  __shared__ shared_array<unsigned, digit_bins> bins;
  __shared__ int collected;
  key* const candidates = dynamic_shared<key>();
  const auto length = static_cast<int>(rows.length()), threads = static_cast<int>(blockDim.x);
  const auto k = static_cast<unsigned>(length - rows.rank);
  for (index_t r = block_x(); r < rows.count(); r += gridDim.x) {
    const auto row = rows(r);
    const auto in_row = [&](const auto& use) {
      detail::for_each_striped(thread_x(), length, threads, row, use);
    };
    const auto in_candidates = [&](const auto& use) {
      detail::for_each_striped<1>(
          thread_x(), collected, threads, [&](int i) { return candidates[i]; }, use);
    };
    auto search = detail::search_from_samples<unsigned>(row, length, Rows::key_bits);
    const auto take_digit = [&](const auto& keys) {
      for (int bin = thread_x(); bin < digit_bins; bin += threads) bins[bin] = 0;
      __syncthreads();
      search.count_all(keys, bins.data());
      __syncthreads();
      search.take_digit(bins.data(), k);
      __syncthreads();
    };
    if (thread_x() == 0) collected = 0;
    const auto room = static_cast<unsigned>(candidates_for_thread * threads);
    while (!search.is_done(k) && search.reach_floor - search.above > room) take_digit(in_row);

    key_ends<key> ends;
    const bool goes_on = !search.is_done(k);
    in_row([&, others = found_floor<key>(search, k)](key own) {
      if (goes_on && search.matches(own)) [[unlikely]] {
        candidates[atomicAdd(&collected, 1)] = own;
      } else {
        others.see(own, ends);
      }
    });
    __syncthreads();
    while (!search.is_done(k)) take_digit(in_candidates);

    const found_floor<key> found(search, k);
    in_candidates([&](key own) { found.see(own, ends); });
    ends = detail::reduce_threads(ends, plus{}, threads);
    if (thread_x() == 0) found.store(rows, r, ends);
    __syncthreads();
  }
}

template <class Rows, class Key>
static __global__ void find_key_ends(Rows rows, const row_search<Key>* searches, row_share share,
                                     key_ends<Key>* of_block) {
  const found_floor<Key> found(searches[share.row()].search, rows.length() - rows.rank);
  key_ends<Key> ends;
  detail::for_each_striped(share.first(), rows.length(), share.step(), rows(share.row()),
                           [&](Key own) { found.see(own, ends); });
  ends = detail::reduce_threads(ends, plus{}, radix_threads);
  if (thread_x() == 0) of_block[block_x()] = ends;
}

/// A block for each row.
template <class Rows, class Key>
static __global__ void store_quantiles(Rows rows, const row_search<Key>* searches, index_t blocks,
                                       key_ends<Key>* of_block) {
  key_ends<Key> ends;
  for (index_t block = thread_x(); block < blocks; block += radix_threads)
    ends = ends + of_block[block_x() * blocks + block];
  ends = detail::reduce_threads(ends, plus{}, radix_threads);
  if (thread_x() == 0)
    found_floor<Key>(searches[block_x()].search, rows.length() - rows.rank)
        .store(rows, block_x(), ends);
}

template <class Rows>
void select_by_whole_device(const context& ctx, const Rows& rows) {
  using key = typename Rows::key;
  const row_share share = row_share::of_rows(rows.count(), rows.length());
  const index_t blocks = share.blocks.value();
  const scratch<row_search<key>> memory(ctx, rows.count());
  const scratch<key_ends<key>> ends(ctx, rows.count() * blocks);
  const row_search<key>* const searches = memory.data();
  detail::search_rows</*Guesses=*/true>(ctx, rows, rows.count(), rows.length(),
                                        rows.length() - rows.rank, Rows::key_bits, memory.data());
  detail::enqueue(ctx, {"find_key_ends"}, {rows.count() * blocks, radix_threads}, find_key_ends,
                  rows, searches, share, ends.data());
  detail::enqueue(ctx, {"store_quantiles"}, {rows.count(), radix_threads}, store_quantiles, rows,
                  searches, blocks, ends.data());
}

/// Each warp works out every digit, so it should have many keys to count.
inline constexpr int keys_for_each_thread = 64;

/// Longer rows are shared among blocks, unless they are enough to keep the device busy.
inline constexpr index_t longest_for_one_block = 1 << 16;

template <class Rows>
void select_quantiles(const context& ctx, const Rows& rows) {
  if (rows.length() > longest_for_one_block &&
      (rows.count() < 8 * device_info().multiprocessors || rows.length() > INT32_MAX / 2))
    return detail::select_by_whole_device(ctx, rows);
  const auto threads = static_cast<int>(clamped<index_t>(
      power_of_two_above(rows.length() / keys_for_each_thread), warp_size, most_selecting_threads));
  detail::enqueue(ctx, {"select_in_block"},
                  {lesser(rows.count(), max_grid_x), threads,
                   threads * candidates_for_thread * sizeof(typename Rows::key)},
                  select_in_block, rows);
}

}  // namespace detail
}  // namespace cb
