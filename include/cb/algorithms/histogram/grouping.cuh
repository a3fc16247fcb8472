// A counting sort brings together the numbers of each key's values, and cuts each such group into
// chunks. It takes the same time however the keys are spread.
//
//   keys     b a b c b b       groups   a: 1   b: 0 2 4 5   c: 3
//
// The groups, and the numbers within each, come in no particular order.
#pragma once

#include <cb/algorithms/common/each_index.cuh>
#include <cb/algorithms/histogram/algorithm.cuh>
#include <cb/algorithms/histogram/key_slots.cuh>
#include <cb/tile/warp_scan.cuh>

namespace CB_LOCAL cb {
namespace detail {

inline constexpr unsigned chunk_length = 32;

/// Places in the three lists of a `grouping`, or amounts of them. A short group is one chunk.
struct list_places {
  unsigned values = 0, short_chunks = 0, long_chunks = 0;

  CB_HOST_DEVICE static list_places for_group_of(unsigned count) {
    const bool is_long = count > chunk_length;
    return {count, count > 0 && !is_long ? 1U : 0U, is_long ? ceil_div(count, chunk_length) : 0};
  }
  CB_HOST_DEVICE friend list_places operator+(const list_places& a, const list_places& b) {
    return {a.values + b.values, a.short_chunks + b.short_chunks, a.long_chunks + b.long_chunks};
  }
};

/// Where a group lies in `grouping::order` and in `grouping::chunks`.
struct group_place {
  unsigned first, first_chunk;
};

/// A value's slot, and its rank among that slot's values.
struct alignas(8) value_ticket {
  static constexpr unsigned no_slot = ~0U;
  unsigned slot = no_slot, rank = 0;
};

/// The `part`-th of a group that has `count` values, from `first` in the order.
struct alignas(16) group_chunk {
  unsigned slot, first, count, part;
};

struct grouping {
  key_slots slots;
  list_places* used;
  unsigned* counts;       // for each slot
  group_place* places;    // for each slot
  value_ticket* tickets;  // for each value
  unsigned* order;
  group_chunk* chunks;  // those of long groups, and from `long_room` on, the short groups
  unsigned long_room;

  CB_HOST_DEVICE void place_group(index_t slot, const list_places& at) const {
    places[slot] = {at.values,
                    counts[slot] > chunk_length ? at.long_chunks : long_room + at.short_chunks};
  }

  /// The sort's last step, for value i.
  CB_HOST_DEVICE void operator()(index_t i) const {
    const auto [slot, rank] = tickets[i];
    if (slot == value_ticket::no_slot) return;
    const group_place place = places[slot];
    order[place.first + rank] = static_cast<unsigned>(i);
    if (rank % chunk_length == 0)
      chunks[place.first_chunk + rank / chunk_length] = {slot, place.first, counts[slot],
                                                         rank / chunk_length};
  }
};

/// The scratch of a `grouping` of up to so many values, in one allocation.
class grouping_memory {
 public:
  grouping_memory(const context& ctx, index_t keys, index_t values)
      : keys_(keys), values_(values), storage_(ctx, lay_out(nullptr).bytes) {}

  /// Enqueues emptying it.
  grouping cleared(const context& ctx) const {
    const layout all = lay_out(storage_.data());
    set_bytes(ctx, storage_.data(), 0, all.zeroed_bytes);
    return all.groups;
  }

  /// A long group has under twice as many chunks as it would fill.
  index_t long_room() const { return 2 * values_ / chunk_length; }

 private:
  struct layout {
    grouping groups{};
    index_t zeroed_bytes = 0, bytes = 0;
  };

  layout lay_out(std::byte* memory) const {
    layout all;
    const auto take = [&]<class T>(T*& array, index_t count) {
      array = memory != nullptr && count > 0 ? reinterpret_cast<T*>(memory + all.bytes) : nullptr;
      all.bytes += round_up(count * index_t{sizeof(T)}, cache_line_bytes);
    };
    grouping& groups = all.groups;
    const index_t slots = groups.slots.count = key_slots::needed(keys_, values_);
    groups.long_room = static_cast<unsigned>(long_room());
    take(groups.slots.tags, slots < keys_ ? slots : 0);
    take(groups.used, 1);
    take(groups.counts, slots);
    all.zeroed_bytes = all.bytes;
    take(groups.places, slots);
    take(groups.tickets, values_);
    take(groups.order, values_);
    take(groups.chunks, long_room() + lesser(values_, slots));
    return all;
  }

  index_t keys_, values_;
  scratch<std::byte> storage_;
};

/// Which of `rows` value i goes to, or `no_bin`.
template <class Keys>
CB_HOST_DEVICE index_t row_for(const Keys& keys, index_t i, index_t rows) {
  const value_t<Keys> key = keys(i, 0);
  // NOLINTNEXTLINE(bugprone-signed-char-misuse): an int8_t is a number here
  return detail::is_index_below(key, rows) ? static_cast<index_t>(key) : no_bin;
}

inline constexpr int grouping_threads = 512;

/// A block counts its keys in a hash table of its own, so that a common key costs it just one
/// update in global memory.
template <class Keys>
static __global__ void __launch_bounds__(grouping_threads)
    count_keys(Keys keys, index_t rows, grouping groups) {
  constexpr int room = 2 * grouping_threads;
  __shared__ key_slots::tag tags[room];
  __shared__ shared_array<value_ticket, room> of_block;
  for (int slot = thread_x(); slot < room; slot += grouping_threads) {
    tags[slot] = 0;
    of_block[slot].rank = 0;
  }
  wait_for_previous_kernel();
  let_next_kernel_start();
  const index_t i = thread_in_grid();
  const index_t row = i < keys.extent(0) ? detail::row_for(keys, i, rows) : no_bin;
  __syncthreads();
  value_ticket* const shared =
      row >= 0 ? of_block.data() + key_slots{room, tags}.slot_of(row) : nullptr;
  const unsigned rank_in_block = row >= 0 ? atomicAdd(&shared->rank, 1U) : 0;
  __syncthreads();
  if (row >= 0 && rank_in_block == 0) {
    const index_t slot = groups.slots.slot_of(row);
    *shared = {static_cast<unsigned>(slot), atomicAdd(groups.counts + slot, shared->rank)};
  }
  __syncthreads();
  if (i < keys.extent(0))
    groups.tickets[i] =
        row >= 0 ? value_ticket{shared->slot, shared->rank + rank_in_block} : value_ticket{};
}

/// Groups needn't be in order, so in place of a scan of all the counts, each block takes room for
/// its own.
template <int Threads>
static __global__ void __launch_bounds__(Threads) place_groups(grouping groups) {
  __shared__ shared_array<list_places, 1> of_block;
  wait_for_previous_kernel();
  let_next_kernel_start();
  const index_t slot = thread_in_grid();
  const unsigned count = slot < groups.slots.count ? groups.counts[slot] : 0;
  const auto [before, all] =
      detail::exclusive_block_scan<Threads>(list_places::for_group_of(count), {}, plus{});
  if (thread_x() == Threads - 1)
    of_block[0] = {atomicAdd(&groups.used->values, all.values),
                   atomicAdd(&groups.used->short_chunks, all.short_chunks),
                   atomicAdd(&groups.used->long_chunks, all.long_chunks)};
  __syncthreads();
  if (count > 0) groups.place_group(slot, of_block[0] + before);
}

/// `keys` is (n, d), and its first column counts. Keys outside [0, rows) join no group.
template <bool ByKernels, class Keys>
void group_keys(const context& ctx, const Keys& keys, index_t rows, const grouping& groups) {
  const index_t n = keys.extent(0);
  if constexpr (ByKernels) {
    constexpr int threads = grouping_threads;
    detail::enqueue(ctx, {.name = "count_keys", .dependent_launch = true},
                    {ceil_div(n, threads), threads}, count_keys, keys, rows, groups);
    detail::enqueue(ctx, {.name = "place_groups", .dependent_launch = true},
                    {ceil_div(groups.slots.count, threads), threads}, place_groups<threads>,
                    groups);
  } else {
    for (index_t i = 0; i < n; ++i) {
      const index_t row = detail::row_for(keys, i, rows);
      const index_t slot = row >= 0 ? groups.slots.slot_of(row) : no_bin;
      groups.tickets[i] = row >= 0
                              ? value_ticket{static_cast<unsigned>(slot), groups.counts[slot]++}
                              : value_ticket{};
    }
    for (index_t slot = 0; slot < groups.slots.count; ++slot) {
      groups.place_group(slot, *groups.used);
      *groups.used = *groups.used + list_places::for_group_of(groups.counts[slot]);
    }
  }
  detail::each_index(ctx, "order_values", n, groups);
}

}  // namespace detail
}  // namespace cb
