// Look-back: how a block learns the total of all tiles before its own, within one launch.
//
// Tiles' totals are the leaves of a tree in which each node has 32 children. What comes before a
// tile is then its elder siblings, its parent's elder siblings, and so on up: one read by one warp
// for each level. The tree's shape is fixed, so the bits are the same in every run, whichever block
// is first.
#pragma once

#include <cb/engine/reduction/state.cuh>
#include <cb/runtime/launch.cuh>
#include <cb/runtime/scratch.cuh>
#include <cb/simt/dependent_launch.cuh>
#include <cb/simt/warp.cuh>

#include <cuda/atomic>

namespace CB_LOCAL cb {
namespace detail {

inline constexpr int bits_per_level = 5, most_levels = 7;

template <class State>
class totals_tree {
  // Each 32 bits of a state share a word with a flag that says they are there. They arrive
  // together, so no fence is needed.
  using word = cuda::atomic_ref<std::uint64_t, cuda::thread_scope_device>;
  static constexpr int words = ceil_div(sizeof(State), sizeof(unsigned));
  static constexpr std::uint64_t flag = std::uint64_t{1} << 32;
  static constexpr auto relaxed = cuda::std::memory_order_relaxed;

 public:
  /// The memory must be `size(tiles)` zeros.
  totals_tree(std::uint64_t* memory, index_t tiles) : memory_(memory), tiles_(tiles) {}
  static index_t size(index_t tiles) { return 1 + (tiles + tiles / (warp_size - 1)) * words; }

  /// CUDA may start blocks in any order. But a block with a lower ticket has surely started, so it
  /// is safe to wait for. Every thread of the block must call it.
  __device__ index_t take_ticket() const {
    __shared__ index_t ticket;
    if (thread_x() == 0) ticket = static_cast<index_t>(word(*memory_).fetch_add(1, relaxed));
    __syncthreads();
    return ticket;
  }

  /// For a whole warp, each lane with the tile's total. A last child also publishes its parent.
  template <class Op>
  __device__ void publish(index_t node, State total, const Op& op) const {
    for (int level = 0;; ++level, node >>= bits_per_level) {
      if (lane() == 0) write(level, node, total);
      __syncwarp();  // before another lane waits for it
      if (node % warp_size != warp_size - 1) return;
      if (lane() < warp_size - 1) read(level, node - (warp_size - 1) + lane(), total);
      total = detail::shuffle_from(detail::reduce_lanes(total, op, warp_size), 0);
    }
  }

  __device__ static int elder_siblings(index_t tile, int level) {
    return static_cast<int>((tile >> (level * bits_per_level)) % warp_size);
  }

  /// For a whole warp. Leaves in lane 0 the total of a tile's elder siblings at that level, if it
  /// has any. If the tile `is_published`, level 0 waits for its own total too, after which its
  /// elements may be overwritten.
  template <class Op>
  __device__ State look_back(index_t tile, int level, bool is_published, const Op& op) const {
    const int count = elder_siblings(tile, level);
    State total = running<State>().total();
    if (lane() < count + (level == 0 && is_published ? 1 : 0))
      read(level, (tile >> (level * bits_per_level)) - count + lane(), total);
    return detail::reduce_lanes(total, op, count);
  }

 private:
  /// The ticket counter comes first, and then each level's nodes.
  __device__ std::uint64_t* place(int level, index_t node) const {
    for (int below = 0; below < level; ++below) node += tiles_ >> (below * bits_per_level);
    return memory_ + 1 + node * words;
  }

  __device__ void write(int level, index_t node, const State& state) const {
    unsigned bits[words] = {};
    memcpy(bits, &state, sizeof(State));
    for (int w = 0; w < words; ++w) word(place(level, node)[w]).store(flag | bits[w], relaxed);
  }

  __device__ void read(int level, index_t node, State& state) const {
    unsigned bits[words];
    for (std::uint64_t all = 0; (all & flag) == 0;) {
      all = flag;
      for (int w = 0; w < words; ++w) {
        const std::uint64_t seen = word(place(level, node)[w]).load(relaxed);
        bits[w] = static_cast<unsigned>(seen);
        all &= seen;
      }
    }
    memcpy(static_cast<void*>(&state), bits, sizeof(State));
  }

  std::uint64_t* memory_;
  index_t tiles_;
};

/// Unlike a `cudaMemsetAsync`, it lets the kernel behind it start early.
template <class Word>
static __global__ void clear_words(Word* words, index_t count) {
  wait_for_previous_kernel();
  let_next_kernel_start();
  if (thread_in_grid() < count) words[thread_in_grid()] = 0;
}

/// Calls `start(tree)`. One tile has no need of a tree, and gets one with no memory.
template <class State, class Start>
void with_totals_tree(const context& ctx, index_t tiles, Start start) {
  constexpr int threads = 256;
  const index_t size = tiles > 1 ? totals_tree<State>::size(tiles) : 0;
  const scratch<std::uint64_t> memory(ctx, size);
  detail::enqueue(ctx, {.name = "clear_words", .dependent_launch = true},
                  {ceil_div(size, threads), threads}, clear_words, memory.data(), size);
  start(totals_tree<State>(memory.data(), tiles));
}

}  // namespace detail
}  // namespace cb
