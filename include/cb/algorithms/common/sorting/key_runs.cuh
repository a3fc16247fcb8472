// A block's merge sort of plain numbers, where equal ones can't be told apart. It then needn't be
// stable, and can be made of minima and maxima, which are far quicker than comparing and choosing.
// A thread's results of a merge are a stretch of each run. With
// the first of those turned round they fall and then rise, and a bitonic network sorts that.
#pragma once

#include <cb/algorithms/common/sorting/merge_path.cuh>
#include <cb/algorithms/common/sorting/thread_sort.cuh>
#include <cb/tile/warp.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// A line in shared memory, and this thread's rank among those that sort it.
struct line_share {
  int first = 0, length = 0, rank = 0;
};

/// One thread's N numbers, as integers that are in the same order. In shared memory such a key has
/// the place and the type of its number.
template <class T, int N, class Order>
class thread_keys {
  static constexpr bool is_float = !std::integral<T>;
  using bits = std::conditional_t<is_float, std::make_signed_t<order_key_t<T>>, T>;

 public:
  using key = decltype(+bits{});

  __device__ static key key_in(const T& slot) { return detail::from_bits<bits>(slot); }

  __device__ static bool comes_before(key a, key b) { return Order::is_descending ? b < a : a < b; }

  /// From up to N numbers. It says whether they `are_exact`: with a NaN or a negative zero, only a
  /// stable sort will do.
  __device__ static thread_keys of_numbers(const T* from, int count, bool& are_exact) {
    constexpr key last = Order::is_descending ? cuda::std::numeric_limits<bits>::lowest()
                                              : cuda::std::numeric_limits<bits>::max();
    return of([&](int k) {
      if (k >= count) return last;
      are_exact &= detail::has_exact_key(from[k]);
      return flipped(key_in(from[k]));
    });
  }

  template <class KeyAt>
  __device__ static thread_keys of(const KeyAt& key_at) {
    return thread_keys(detail::make_array<key, N>(key_at));
  }

  __device__ void sort() { detail::apply_network<merge_exchange<N>, Order::is_descending>(keys_); }

  /// For keys that first go against the order, and then with it.
  __device__ void sort_bitonic() {
    detail::apply_network<bitonic_merge<N>, Order::is_descending>(keys_);
  }

  /// Stores those from `begin` to below `end`, as numbers again or still as keys.
  __device__ void store(T* to, int begin, int end, bool as_numbers) {
    if (is_float && as_numbers)
      keys_ = detail::make_array<key, N>([&](int k) { return flipped(keys_[k]); });
    CB_UNROLL
    for (int k = 0; k < N; ++k)
      if (k >= begin && k < end) to[k] = detail::from_bits<T>(static_cast<bits>(keys_[k]));
  }

 private:
  __device__ explicit thread_keys(const register_array<key, N>& keys) : keys_(keys) {}

  /// A negative float's bits fall as it rises, so all but its sign are flipped. Twice is no change.
  __device__ static key flipped(key x) {
    if constexpr (is_float)
      x ^= x >> (8 * sizeof(key) - 1) & cuda::std::numeric_limits<bits>::max();
    return x;
  }

  register_array<key, N> keys_;
};

/// For every thread of the block. As `shared_runs::merge`, for keys. The first run has `Items` of
/// them at least.
template <int Items, class Order, class T>
__device__ __forceinline__ void merge_keys(T* slots, int first, int middle, int last, int own,
                                           bool as_numbers) {
  using keys = thread_keys<T, Items, Order>;
  const auto key_at = [&](int slot) { return keys::key_in(slots[slot]); };
  const auto order = [](auto a, auto b) { return keys::comes_before(a, b); };
  const bool has_any = middle < last && own < last, has_next = has_any && own + Items < last;
  int start = 0;
  if (has_any)
    start = first + detail::merge_path([&](int k) { return key_at(first + k); }, middle - first,
                                       [&](int k) { return key_at(middle + k); }, last - middle,
                                       own - first, order);

  // A thread ends in the first run where the next one starts. The warp's last has no next lane, so
  // all lanes work that out for it, each by one step of its path.
  struct path_start {
    int in_a, a_left, in_b, b_left;
  };
  const int in_b = middle + own - start, step = lane(), other = Items - 1 - step;
  const auto of_last = detail::shuffle_from(
      path_start{start, has_next ? middle - start : 0, in_b, last - in_b}, warp_size - 1);
  const bool takes_a = step < lesser(of_last.a_left, Items) &&
                       (other >= of_last.b_left ||
                        !order(key_at(of_last.in_b + other), key_at(of_last.in_a + step)));
  const int taken = __popc(__ballot_sync(all_lanes, takes_a ? 1 : 0)),
            next = detail::shuffle_down(start, 1),
            end = !has_next                 ? middle
                  : lane() == warp_size - 1 ? start + taken
                                            : next;

  // The last thread may have too few. It makes up the number from earlier in the first run.
  const int extra = greater(own + Items - last, 0), from_a = end - start + extra;
  auto merged = keys::of([](int /*k*/) { return 0; });
  if (has_any) {
    merged = keys::of([&](int k) { return key_at(k < from_a ? end - 1 - k : in_b - from_a + k); });
    merged.sort_bitonic();
  }
  __syncthreads();
  if (has_any) merged.store(slots + (own - extra), extra, Items, as_numbers);
}

/// For every thread of the block. Returns
/// false, and does nothing, unless all the block's numbers are exact. Otherwise it ends with a
/// barrier.
template <int Items, class Order, class T>
__device__ __forceinline__ bool sort_as_keys(T* slots, const line_share& line) {
  const int own = line.first + line.rank * Items, end = line.first + line.length;
  bool are_exact = true;
  auto keys = thread_keys<T, Items, Order>::of([](int /*k*/) { return 0; });
  if (own < end) keys = thread_keys<T, Items, Order>::of_numbers(slots + own, end - own, are_exact);
  if constexpr (!std::integral<T>) {
    if (__syncthreads_and(are_exact ? 1 : 0) == 0) return false;
  }
  if (own < end) {
    keys.sort();
    keys.store(slots + own, 0, end - own, /*as_numbers=*/line.length <= Items);
  }
  CB_UNROLL_BY(1)
  for (int team = 1; __syncthreads_or(team * Items < line.length ? 1 : 0) != 0; team *= 2) {
    const int first = line.first + (line.rank & (-2 * team)) * Items;
    detail::merge_keys<Items, Order>(slots, first, lesser(first + team * Items, end),
                                     lesser(first + 2 * team * Items, end), own,
                                     /*as_numbers=*/2 * team * Items >= line.length);
  }
  return true;
}

}  // namespace detail
}  // namespace cb
