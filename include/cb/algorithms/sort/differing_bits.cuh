// A call that waits anyway can first ask in which bits its keys differ. Labels and small counts
// differ in few, and a radix sort makes a pass for each byte of them.
#pragma once

#include <cb/algorithms/common/sorting/row_search.cuh>
#include <cb/algorithms/sort/by_key.cuh>

#include <bit>

namespace CB_LOCAL cb {
namespace detail {

template <class Keys>
static __global__ void find_differing_bits(Keys keys, unsigned long long* all) {
  using Key = value_t<Keys>;
  const auto first = detail::bits_of<Key>(keys(0));
  // CUB turns a negative float's bits round, so then all of them count.
  unsigned long long own = std::integral<Key> ? 0 : first & top_bit<Key>;
  detail::for_each_entry(
      thread_in_grid(), keys.size(), threads_in_grid(),
      [&](index_t i) { return detail::bits_of<Key>(keys(i)); },
      [&](auto bits) { own |= bits ^ first; });
  own = cb::block_reduce(own, [](unsigned long long a, unsigned long long b) { return a | b; });
  if (thread_x() == 0) atomicOr(all, own);
}

/// It waits, if the strategy will sort them by radix.
template <strategy_like S, class Keys>
bit_range differing_bits([[maybe_unused]] const context& ctx, [[maybe_unused]] const Keys& keys) {
  using Key = value_t<Keys>;
  if constexpr (may_use_radix_sort<S, natural_order<false>, Key> && sizeof(Key) > 1) {
    constexpr index_t least_to_pay = 1 << 20;
    if (keys.size() < least_to_pay) return {};
    constexpr int threads = 256;
    const scratch<unsigned long long> memory(ctx, 1);
    memory.clear(ctx);
    detail::enqueue(ctx, {"find_differing_bits"}, {blocks_to_fill(keys.size(), threads), threads},
                    find_differing_bits, keys, memory.data());
    unsigned long long bits = 0;
    copy_bytes(ctx, &bits, memory.data(), sizeof(bits));
    wait(ctx);
    if (bits == 0) return {0, 1};
    if (std::integral<Key> || bits < top_bit<Key>)
      return {std::countr_zero(bits), static_cast<int>(std::bit_width(bits))};
  }
  return {};
}

}  // namespace detail
}  // namespace cb
