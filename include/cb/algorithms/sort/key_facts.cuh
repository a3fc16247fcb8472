// A call that waits anyway can first ask which bits of its keys need sorting, since a radix sort
// makes a pass for each byte of those. Labels and small counts differ in few, and keys that are in
// order already need none.
#pragma once

#include <cb/algorithms/sort/by_key.cuh>

#include <bit>
#include <numeric>

namespace CB_LOCAL cb {
namespace detail {

struct key_facts {
  std::uint64_t differing = 0;
  bool are_unsorted = false;

  CB_HOST_DEVICE friend key_facts operator+(const key_facts& a, const key_facts& b) {
    return {a.differing | b.differing, a.are_unsorted || b.are_unsorted};
  }
};

/// Each block writes its own, straight to the host.
struct facts_of_blocks {
  static constexpr int blocks = 256, threads = 1024;
  key_facts of[blocks];
};

/// CUB turns a negative float's bits round, so with one of those all bits count.
template <class Key>
CB_HOST_DEVICE bool needs_all_bytes(std::uint64_t differing) {
  if (!std::integral<Key> && differing >= top_bit<Key>) return true;
  return (differing & UINT8_MAX) != 0 && differing >> 8 * (sizeof(Key) - 1) != 0;
}

/// A block stops once it has seen that nothing can be saved, which random keys show at once.
template <class Keys>
static __global__ void __launch_bounds__(facts_of_blocks::threads, 2)
    find_key_facts(Keys keys, facts_of_blocks* all) {
  using Key = value_t<Keys>;
  constexpr int batch = items_within(16, sizeof(Key));
  const auto first = detail::bits_of<Key>(keys(0));
  key_facts own{std::integral<Key> ? 0 : std::uint64_t{first} & top_bit<Key>};
  const index_t last = keys.size() - 1, in_block = index_t{batch} * blockDim.x;
  for (index_t start = block_x() * in_block; start <= last; start += gridDim.x * in_block) {
    CB_UNROLL
    for (int k = 0; k < batch; ++k) {
      const index_t i = lesser(start + thread_x() + k * index_t{blockDim.x}, last);
      const Key key = keys(i), next = keys(lesser(i + 1, last));
      own.differing |= detail::bits_of(key) ^ first;
      own.are_unsorted |= !compares<relation::less_equal>{}(key, next);  // or NaN
    }
    if (__syncthreads_or(own.are_unsorted && detail::needs_all_bytes<Key>(own.differing) ? 1 : 0) !=
        0)
      break;
  }
  own = cb::block_reduce(own, plus{});
  if (thread_x() == 0) all->of[block_x()] = own;
}

/// It waits, if the strategy will sort them by radix.
template <strategy_like S, class Keys>
bit_range bits_to_sort([[maybe_unused]] const context& ctx, [[maybe_unused]] const Keys& keys) {
  using Key = value_t<Keys>;
  if constexpr (may_use_radix_sort<S, natural_order<false>, Key> && sizeof(Key) > 1) {
    constexpr index_t least_to_pay = 1 << 20;
    if (keys.size() < least_to_pay) return {};
    const auto all = detail::await_value<facts_of_blocks>(ctx, [&](const context& own,
                                                                   facts_of_blocks* result) {
      detail::enqueue(own, {"find_key_facts"}, {facts_of_blocks::blocks, facts_of_blocks::threads},
                      find_key_facts, keys, result);
    });
    const auto [bits, are_unsorted] =
        std::accumulate(std::begin(all.of), std::end(all.of), key_facts{});
    if (!are_unsorted) return {0, 0};
    if (bits != 0 && !detail::needs_all_bytes<Key>(bits))
      return {std::countr_zero(bits), static_cast<int>(std::bit_width(bits))};
  }
  return {};
}

}  // namespace detail
}  // namespace cb
