// One thread sorts a few elements in its registers. Which pairs meet is fixed, so nothing is
// indexed at run time, and any order at all leaves a permutation.
#pragma once

#include <cb/algorithms/common/sorting/order.cuh>
#include <cb/tile/thread.cuh>

#include <utility>

namespace cb::detail {

/// The pairs of places that a network orders, one after another.
template <int N>
struct network {
  int size = 0, first[N * N] = {}, second[N * N] = {};

  /// Of the places whose `bit` is as `wanted`, each meets the one at that `distance`.
  constexpr void add(int bit, int wanted, int distance) {
    for (int i = 0; i + distance < N; ++i) {
      if ((i & bit) != wanted) continue;
      first[size] = i;
      second[size++] = i + distance;
    }
  }
};

/// Batcher's sort, as in Knuth's Algorithm 5.2.2M, for any N.
template <int N>
struct merge_exchange {
  static constexpr network<N> pairs = [] {
    network<N> all;
    const auto half = static_cast<int>(power_of_two_above(N) / 2);
    for (int bit = half; bit > 0; bit /= 2) {
      all.add(bit, 0, bit);
      for (int span = half; span > bit; span /= 2) all.add(bit, bit, span - bit);
    }
    return all;
  }();
};

/// Batcher's too, for keys that fall and then rise. It works for any N, as if they went on rising.
template <int N>
struct bitonic_merge {
  static constexpr network<N> pairs = [] {
    network<N> all;
    for (auto bit = static_cast<int>(power_of_two_above(N) / 2); bit > 0; bit /= 2)
      all.add(bit, 0, bit);
    return all;
  }();
};

/// A kernel can read only scalar constants of the host's.
template <class Network>
struct network_pairs {
  static constexpr int size = Network::pairs.size;
  template <int Pair>
  static constexpr int first = Network::pairs.first[Pair];
  template <int Pair>
  static constexpr int second = Network::pairs.second[Pair];
};

/// It isn't stable, but equal integers can't be told apart.
template <class Network, bool Descending, std::integral Key, int N>
__device__ __forceinline__ void apply_network(register_array<Key, N>& keys) {
  using pairs = network_pairs<Network>;
  [[maybe_unused]] const auto order_pair = [&](int first, int second) {
    const Key least = lesser(keys[first], keys[second]),
              greatest = greater(keys[first], keys[second]);
    keys[first] = Descending ? greatest : least;
    keys[second] = Descending ? least : greatest;
  };
  [&]<int... Pair>(std::integer_sequence<int, Pair...> /*all*/) {
    (order_pair(pairs::template first<Pair>, pairs::template second<Pair>), ...);
  }(std::make_integer_sequence<int, pairs::size>{});
}

/// Where each of the first `count` keys goes in a stable sort. It compares every pair, but moves
/// nothing.
template <class Key, int N>
__device__ __forceinline__ register_array<int, N> stable_ranks(const register_array<Key, N>& keys,
                                                               int count) {
  auto ranks = detail::make_array<int, N>([](int k) { return k; });
  CB_UNROLL
  for (int later = 1; later < N; ++later) {
    if (later >= count) break;
    CB_UNROLL
    for (int earlier = 0; earlier < later; ++earlier) {
      const int passes = keys[later] < keys[earlier] ? 1 : 0;
      ranks[later] -= passes;
      ranks[earlier] = detail::opaque(ranks[earlier] + passes);  // or all the tests would be kept
    }
  }
  return ranks;
}

/// The first `count` values, whose `places` move with them. In this odd-even transposition sort
/// only neighbours swap, so it is stable.
template <class T, int N, class Order>
__device__ __forceinline__ void sort_stably(register_array<T, N>& values,
                                            register_array<int, N>& places, int count,
                                            const Order& order) {
  CB_UNROLL_BY(1)
  for (int round = 0; round < count; round += 2) {
    CB_UNROLL
    for (int parity = 0; parity < 2; ++parity) {
      CB_UNROLL
      for (int e = parity; e + 1 < N; e += 2) {
        const T a = values[e], b = values[e + 1];
        const int place_a = places[e], place_b = places[e + 1];
        const bool swaps = e + 1 < count && order(b, a);
        values.set(e, swaps ? b : a);
        values.set(e + 1, swaps ? a : b);
        places[e] = swaps ? place_b : place_a;
        places[e + 1] = swaps ? place_a : place_b;
      }
    }
  }
}

}  // namespace cb::detail
