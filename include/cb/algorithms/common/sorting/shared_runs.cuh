// A block's merge sort. Each thread sorts a few neighbours, and then threads in teams of 2, 4, 8...
// merge their sorted runs, by the merge path. Lines of any lengths can share the block. Plain
// numbers with no indices go a quicker way: see `key_runs.cuh`.
#pragma once

#include <cb/algorithms/common/sorting/key_runs.cuh>
#include <cb/core/operand/output.cuh>
#include <cb/tile/striped.cuh>
#include <cb/tile/warp.cuh>

namespace CB_LOCAL cb {
namespace detail {

inline constexpr int most_sorting_threads = 512;

/// For each thread. They are odd, so that neighbouring threads' fall on different banks, and over a
/// power of two, so that a line of such a length needs no extra merge.
template <class T>
inline constexpr int items_to_sort = sizeof(T) <= 4    ? 17
                                     : sizeof(T) <= 16 ? 9
                                     : sizeof(T) <= 64 ? 3
                                                       : 1;

/// Values in shared memory. Each has an `Index` that moves with it, unless that is `ignored`.
template <class T, class Index>
class shared_runs {
  static_assert(sizeof(T) <= 1024, "cb: an element to sort or merge must fit in 1 KiB");

 public:
  static constexpr int items = items_to_sort<T>;
  static constexpr bool has_indices = !std::same_as<Index, ignored>;

  static std::size_t bytes_for(int room) {
    return indices_from(room) + (has_indices ? room * sizeof(Index) : 0);
  }

  /// The most that can have `items` each, and leave room for a second block.
  static int most_threads() {
    const std::size_t bytes = device_info().shared_bytes_per_multiprocessor * 3 / 8;
    return clamped<int>(static_cast<int>(bytes / bytes_for(items * warp_size)) * warp_size,
                        warp_size, most_sorting_threads);
  }

  __device__ explicit shared_runs(int room)
      : values(dynamic_shared<T>()),
        indices(reinterpret_cast<Index*>(dynamic_shared<char>() + indices_from(room))) {}

  /// The value in a slot, with its index plus `first_index`.
  __device__ indexed<T> at(int slot, index_t first_index = 0) const {
    if constexpr (has_indices) first_index += indices[slot];
    return {values[slot], first_index};
  }

  template <class Order>
  static constexpr bool needs_only_keys = orders_by_key<Order, T> && !has_indices;

  /// The longest line that a thread had best sort alone. In a team of two, the second thread would
  /// have little to do, and keys leave registers for more.
  template <class Order>
  static constexpr int longest_alone = needs_only_keys<Order> ? items * 3 / 2 : items;

  /// For every thread of the block. Each helps to sort the line of its `team`, and in each of so
  /// many `rounds` sorts the line `alone(round)` by itself, which has up to the `Longest` length.
  /// It ends with a barrier.
  template <int Longest = items, class Alone, class Order>
  __device__ __forceinline__ void sort(const line_share& team, int rounds, const Alone& alone,
                                       const Order& order) const {
    bool is_team_done = false;
    if constexpr (needs_only_keys<Order>)
      is_team_done = detail::sort_as_keys<items, Order>(values, team);
    // One loop serves both, since each copy of `sort_own` is long.
    CB_UNROLL_BY(1)
    for (int round = is_team_done ? 0 : -1; round < rounds; ++round)
      sort_own<Longest>(round < 0 ? team : alone(round), round < 0 ? items : Longest, order);
    if (!is_team_done) return merge_lines(team, order);
    if (rounds > 0) __syncthreads();
  }

  /// The same for one line.
  template <class Order>
  __device__ __forceinline__ void sort(const line_share& team, const Order& order) const {
    sort(team, 0, [](int /*round*/) { return line_share{}; }, order);
  }

  /// For every thread of the block, between two barriers. Merges the runs on either side of
  /// `middle`, of whose results this thread makes those from `own` on.
  template <class Order>
  __device__ __forceinline__ void merge(int first, int middle, int last, int own,
                                        const Order& order) const {
    const int count = first < middle && middle < last ? lesser(last - own, items) : 0;
    auto merged = detail::zero_bits<register_array<T, items>>();
    auto sources = detail::zero_bits<register_array<int, items>>();
    int start = 0, i = 0;
    if (count > 0) {
      start = i = first + detail::merge_path([&](int k) -> const T& { return values[first + k]; },
                                             middle - first,
                                             [&](int k) -> const T& { return values[middle + k]; },
                                             last - middle, own - first, order);
      int j = middle + own - i;
      T a = values[lesser(i, last - 1)], b = values[lesser(j, last - 1)];
      CB_UNROLL
      for (int k = 0; k < items; ++k) {
        const bool has_a = i < middle, has_b = j < last, b_is_first = order(b, a),
                   takes_b = has_b && (!has_a || b_is_first);
        merged.set(k, takes_b ? b : a);
        sources[k] = takes_b ? j : i;
        (takes_b ? j : i) = sources[k] + 1;
        const T next = values[lesser(sources[k] + 1, last - 1)];
        detail::construct(&a, takes_b ? a : next);
        detail::construct(&b, takes_b ? next : b);
      }
      if constexpr (has_indices) {
        CB_UNROLL
        for (int k = 0; k < items; ++k)
          sources[k] = static_cast<int>(indices[lesser(sources[k], last - 1)]);
      }
    }
    if constexpr (is_consistent<Order, T>) {
      __syncthreads();
    } else if (leaves_gaps(start, i, count > 0 && own + items < last)) {
      return;
    }
    CB_UNROLL
    for (int k = 0; k < items; ++k)
      if (k < count) put(own + k, merged[k], sources[k]);
  }

  T* values;
  Index* indices;

 private:
  CB_HOST_DEVICE static std::size_t indices_from(int room) {
    return round_up(room * sizeof(T), widest_access);
  }

  /// For every lane of a warp: sorts this thread's part of the line, of up to the `most` elements,
  /// and gives it its indices.
  template <int Longest, class Order>
  __device__ __forceinline__ void sort_own(const line_share& line, int most,
                                           const Order& order) const {
    const int skipped = line.rank * items, count = clamped(line.length - skipped, 0, most);
    const auto fits = [&](int size) { return __all_sync(all_lanes, count <= size ? 1 : 0) != 0; };
    if constexpr (items > 8) {
      if (fits(4)) return sort_few<4>(line.first + skipped, count, skipped, order);
    }
    if constexpr (items > 16) {
      if (fits(10)) return sort_few<10>(line.first + skipped, count, skipped, order);
    }
    if constexpr (Longest > items) {
      if (!fits(items)) return sort_few<Longest>(line.first + skipped, count, skipped, order);
    }
    sort_few<items>(line.first + skipped, count, skipped, order);
  }

  /// For every thread of the block, after `sort_own`. It starts and ends with a barrier.
  template <class Order>
  __device__ __forceinline__ void merge_lines(const line_share& line, const Order& order) const {
    const int end = line.first + line.length;
    CB_UNROLL_BY(1)
    for (int team = 1; __syncthreads_or(team * items < line.length ? 1 : 0) != 0; team *= 2) {
      const int first = line.first + (line.rank & (-2 * team)) * items;
      merge(first, lesser(first + team * items, end), lesser(first + 2 * team * items, end),
            line.first + line.rank * items, order);
    }
  }

  /// Whether some thread ended elsewhere in the first run than the next one started.
  __device__ static bool leaves_gaps(int start, int end, bool has_next) {
    __shared__ int starts[most_sorting_threads];
    starts[thread_x()] = start;
    __syncthreads();
    return __syncthreads_or(has_next && starts[thread_x() + 1] != end ? 1 : 0) != 0;
  }

  __device__ void put(int slot, const T& value, [[maybe_unused]] int index) const {
    detail::construct(values + slot, value);
    if constexpr (has_indices) indices[slot] = static_cast<Index>(index);
  }

  template <int N, class Order>
  __device__ __forceinline__ void sort_few(int first, int count, int first_index,
                                           const Order& order) const {
    if (count == 0) return;
    if constexpr (needs_only_keys<Order>) {
      bool are_exact = true;
      auto keys = thread_keys<T, N, Order>::of_numbers(values + first, count, are_exact);
      if (are_exact) {
        keys.sort();
        return keys.store(values + first, 0, count, /*as_numbers=*/true);
      }
    }
    const auto load = [&](int from) {
      return detail::make_array<T, N>([&](int k) { return values[from + lesser(k, count - 1)]; });
    };
    auto own = load(first);
    auto places = detail::make_array<int, N>([&](int k) { return first_index + k; });
    if constexpr (orders_by_key<Order, T>) {
      using key = unsigned_of<greater<std::size_t>(sizeof(T), 4)>;
      const auto ranks = detail::stable_ranks(
          detail::make_array<key, N>([&](int k) { return Order::key_of(own[k]); }), count);
      own = load(detail::opaque(first));  // again, so that they took no registers meanwhile
      CB_UNROLL
      for (int k = 0; k < N; ++k)
        if (k < count) put(first + ranks[k], own[k], places[k]);
    } else {
      detail::sort_stably(own, places, count, order);
      CB_UNROLL
      for (int k = 0; k < N; ++k)
        if (k < count) put(first + k, own[k], places[k]);
    }
  }
};

}  // namespace detail
}  // namespace cb
