// CUB orders NaNs by their bits, so those of one sign come first, and the others last. These two
// kernels bring them together at the largest end, in their order in the input. With no NaN, both
// return at once.
#pragma once

#include <cb/algorithms/sort/algorithm.cuh>
#include <cb/tile/dependent_launch.cuh>
#include <cb/tile/warp_scan.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// Keys, and the values that go with them, unless those are `ignored`.
template <class Key, class Value>
struct key_arrays {
  Key* keys;
  Value* values;

  template <class From>
  __device__ void copy(index_t i, const From& from, index_t source) const {
    keys[i] = from.keys[source];
    if constexpr (!std::same_as<Value, ignored>) values[i] = from.values[source];
  }
};

template <class Key, class Value>
struct nan_mending {
  static constexpr int threads = 256;
  key_arrays<const Key, const Value> input;
  key_arrays<Key, Value> sorted, spare;
  index_t count, chunk;  // a block looks for NaNs in one chunk of the input
  index_t* at_ends;      // how many NaNs CUB has put first, and last
  index_t* in_chunk;

  __device__ stepping own_chunk() const {
    return {block_x() * chunk + thread_x(), lesser((block_x() + 1) * chunk, count), threads};
  }

  /// How many NaNs of that sign there are at one end.
  __device__ index_t nans_at(bool is_back, bool is_negative) const {
    const auto is_one = [&](index_t i) {
      const Key key = sorted.keys[is_back ? count - 1 - i : i];
      return detail::is_nan(key) && (detail::bits_of(key) >= top_bit<Key>) == is_negative;
    };
    return detail::partition_point<index_t>(0, is_one(0) ? count : 0, is_one);
  }
};

/// Negative NaNs are at the wrong end, so if there are any, the numbers must move.
template <bool Descending, class Mending>
static __global__ void __launch_bounds__(Mending::threads) count_nans(Mending m) {
  wait_for_previous_kernel();
  let_next_kernel_start();
  const index_t front = m.nans_at(false, !Descending), back = m.nans_at(true, Descending);
  if (thread_in_grid() < 2) m.at_ends[thread_x()] = thread_x() == 0 ? front : back;
  if (front + back == 0) return;
  if ((Descending ? back : front) > 0)
    for (const index_t i : grid_stride(m.count - front - back))
      m.spare.copy(i, m.sorted, front + i);
  index_t own = 0;
  for (const index_t i : m.own_chunk()) own += detail::is_nan(m.input.keys[i]) ? 1 : 0;
  const index_t all = cb::block_reduce(own, plus{});
  if (thread_x() == 0) m.in_chunk[block_x()] = all;
}

template <bool Descending, class Mending>
static __global__ void __launch_bounds__(Mending::threads) place_nans(Mending m) {
  wait_for_previous_kernel();
  let_next_kernel_start();
  const index_t front = m.at_ends[0], back = m.at_ends[1], nans = front + back;
  if (nans == 0) return;
  if ((Descending ? back : front) > 0)
    for (const index_t i : grid_stride(m.count - nans))
      m.sorted.copy((Descending ? nans : 0) + i, m.spare, i);

  index_t earlier = 0;
  for (int block = thread_x(); block < block_x(); block += m.threads) earlier += m.in_chunk[block];
  index_t place = (Descending ? 0 : m.count - nans) + cb::block_reduce(earlier, plus{});
  const index_t end = place + m.in_chunk[block_x()];
  for (index_t i = block_x() * m.chunk + thread_x(); place < end; i += m.threads) {
    const int is_one = i < m.count && detail::is_nan(m.input.keys[i]) ? 1 : 0,
              found = __syncthreads_count(is_one);
    if (found == 0) continue;
    const int rank = cb::block_scan(is_one, plus{}) - 1;
    if (is_one != 0) m.sorted.copy(place + rank, m.input, i);
    place += found;
  }
}

template <bool Descending, class Key, class Value>
void mend_nans(const context& ctx, const key_arrays<const Key, const Value>& input,
               const key_arrays<Key, Value>& sorted, index_t count) {
  using mending = nan_mending<Key, Value>;
  const index_t blocks = blocks_to_fill(count, mending::threads);
  const scratch<Key> keys(ctx, count);
  const scratch<Value> values(ctx, std::same_as<Value, ignored> ? 0 : count);
  const scratch<index_t> counts(ctx, blocks + 2);
  const mending m{input,
                  sorted,
                  {keys.data(), values.data()},
                  count,
                  round_up<index_t>(ceil_div(count, blocks), mending::threads),
                  counts.data(),
                  counts.data() + 2};
  detail::enqueue(ctx, {.name = "count_nans", .dependent_launch = true}, {blocks, m.threads},
                  count_nans<Descending, mending>, m);
  detail::enqueue(ctx, {.name = "place_nans", .dependent_launch = true}, {blocks, m.threads},
                  place_nans<Descending, mending>, m);
}

}  // namespace detail
}  // namespace cb
