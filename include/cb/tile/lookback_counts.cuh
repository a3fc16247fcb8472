// Look-back for counts, in the same tree as `lookback.cuh` has. Integers add up in any order, so a
// tile adds its count straight to all its ancestors, and no parent waits for a last child to sum
// it.
#pragma once

#include <cb/core/functor/elementwise.cuh>
#include <cb/tile/lookback.cuh>

namespace CB_LOCAL cb {
namespace detail {

class counts_tree {
  // A node's upper bits say how many of its tiles have come. The top level has any number of nodes.
  static constexpr int levels = 4, count_bits = 40;
  static constexpr auto relaxed = cuda::std::memory_order_relaxed;

 public:
  static index_t size(index_t tiles) {
    return tiles > 1 ? (1 + nodes_in_tree(tiles)) * words_in_line : 0;
  }
  counts_tree(cleared_words& memory, index_t tiles)
      : memory_(memory.take(size(tiles))), tiles_(tiles) {}

  __device__ index_t take_ticket() const { return detail::take_ticket(memory_); }

  /// For a whole block.
  __device__ void publish(index_t tile, int count) const {
    const int level = threads_in_block() - 1 - thread_x();
    if (level >= levels || tiles_ == 1 || ancestor(tile, level) == ancestor(tiles_, level)) return;
    shared_word(node(level, ancestor(tile, level)))
        .fetch_add((std::uint64_t{1} << count_bits) + count, relaxed);
  }

  /// For a whole block, whose last warps take a level each. Every thread gets the count.
  __device__ index_t count_before(index_t tile) const {
    __shared__ index_t of_level[levels];
    __syncwarp();  // this block's own count is on its way before any lane waits
    const int warps = threads_in_block() / warp_size;
    for (int level = warps - 1 - thread_x() / warp_size; level < levels; level += warps) {
      const index_t own = ancestor(tile, level),
                    eldest = level < levels - 1 ? own - own % warp_size : 0;
      index_t sum = 0;
      for (index_t elder = eldest + lane(); elder < own; elder += warp_size)
        sum += await(level, elder);
      __syncwarp();
      sum = detail::reduce_lanes(sum, plus{}, warp_size);
      if (lane() == 0) of_level[level] = sum;
    }
    __syncthreads();
    return of_level[0] + of_level[1] + of_level[2] + of_level[3];
  }

 private:
  __device__ std::uint64_t& node(int level, index_t number) const {
    return memory_[(1 + first_node_of(level, tiles_) + number) * words_in_line];
  }

  __device__ index_t await(int level, index_t number) const {
    const shared_word word(node(level, number));
    std::uint64_t seen = 0;
    while (seen >> count_bits != 1U << level * bits_per_level) seen = word.load(relaxed);
    return static_cast<index_t>(seen % (std::uint64_t{1} << count_bits));
  }

  std::uint64_t* memory_;  // the ticket counter, and then the nodes
  index_t tiles_;
};

}  // namespace detail
}  // namespace cb
