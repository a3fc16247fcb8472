// Look-back: how a block learns the total of all tiles before its own, within one launch. The
// idea is Merrill and Garland's, who look back along a list.
//
// Tiles' totals are the leaves of a tree in which each node has 32 children. What comes before a
// tile is then its left siblings, its parent's left siblings, and so on up. A warp reads up to 32
// of those at a time. Which nodes a tile reads is fixed, so the bits are the same in every run,
// whichever block is first.
#pragma once

#include <cb/core/operand/state.cuh>
#include <cb/tile/group.cuh>
#include <cb/tile/tickets.cuh>

namespace CB_LOCAL cb {
namespace detail {

inline constexpr int bits_per_level = 5, most_levels = 7;

/// See `look_back_by_block`. Their tiles take about as long to run as a trip to memory does.
inline constexpr int usual_bypassed_parents = 3;

/// Each tile has a block, so their numbers fit an `int`.
CB_HOST_DEVICE inline int ancestor(index_t tile, int level) {
  return static_cast<int>(tile) >> (level * bits_per_level);
}

/// Nodes are numbered level by level. Only those with all their children are ever needed.
inline index_t nodes_in_tree(index_t tiles) { return tiles + tiles / (warp_size - 1); }
__device__ inline unsigned first_node_of(int level, index_t tiles) {
  unsigned first = 0;
  CB_UNROLL_BY(1)
  for (int below = 0; below < level; ++below) first += ancestor(tiles, below);
  return first;
}

struct tree_shape {
  index_t tiles;
  index_t trees = 1;  // one for each scan, where several run side by side
};

/// A number of elements. It leaves a bit of its word free, so a tree has only half as much to read.
enum class element_count : index_t {};

struct add_element_counts {
  __device__ element_count operator()(element_count a, element_count b) const {
    return element_count{static_cast<index_t>(a) + static_cast<index_t>(b)};
  }
};

template <class State>
class totals_tree {
  // Each part of a state shares a word with a flag that says it is there. They arrive together, so
  // no fence is needed.
  using part = std::conditional_t<std::same_as<State, element_count>, std::uint64_t, unsigned>;
  static constexpr int words = ceil_div(sizeof(State), sizeof(part));
  static constexpr std::uint64_t flag = std::uint64_t{1} << 63;
  static constexpr auto relaxed = cuda::std::memory_order_relaxed;

 public:
  /// One tile has no need of a tree.
  static index_t size(const tree_shape& shape) {
    return shape.tiles > 1 ? round_up(words_in_line + nodes_in_tree(shape.tiles) * node_size(shape),
                                      words_in_line)
                           : 0;
  }
  totals_tree(cleared_words& memory, const tree_shape& shape)
      : memory_(memory.take(size(shape))),
        tiles_(shape.tiles),
        trees_(shape.trees),
        node_size_(node_size(shape)) {}

  __device__ totals_tree operator[](index_t tree) const {
    totals_tree other = *this;
    if (memory_ != nullptr) other.memory_ += tree;
    return other;
  }

  /// Of the first tree, for all.
  __device__ index_t take_ticket() const { return detail::take_ticket(memory_); }

  /// For a whole warp, in which each `Lanes` lanes may have a tree of their own. The first of them
  /// gives the total, if it `has_one`. A last child also publishes its parent.
  template <int Lanes = warp_size, class Op>
  __device__ void publish(index_t node, State total, const Op& op, bool has_one = true) const {
    has_one = has_one && lane() % Lanes == 0;
    for (int level = 0;; ++level, node >>= bits_per_level) {
      if (has_one) write(level, node, total);
      __syncwarp();  // before another lane waits for it
      if (node % warp_size != warp_size - 1) return;
      const State on_left = total_to_left<Lanes>(level, node, op);
      if (has_one) total = op(on_left, total);
    }
  }

  __device__ static int left_siblings(index_t tile, int level) {
    return ancestor(tile, level) & (warp_size - 1);
  }

  /// For a whole warp. Leaves in lane 0 the total of a tile's left siblings at that level, if it
  /// has any.
  template <int Lanes = warp_size, class Op>
  __device__ State look_back(index_t tile, int level, const Op& op) const {
    return total_to_left<Lanes>(level, ancestor(tile, level), op);
  }

  /// The same for all levels: the total of all before a tile that isn't the first.
  template <int Lanes = warp_size, class Op>
  __device__ State total_before(index_t tile, const Op& op) const {
    running<State> total;
    for (int level = levels_above(tile) - 1; level >= 0; --level) {
      if (left_siblings(tile, level) == 0) continue;
      const State more = look_back<Lanes>(tile, level, op);
      if (lane() % Lanes == 0) total.add(combining<Op>{op}, more);
    }
    return total.total();
  }

  /// For a whole block, whose warps share out the reads. Every thread gets the total of all before
  /// the tile.
  ///
  /// A parent comes a trip to memory later than its last child. The tile would have to wait for
  /// the few just before it, so it bypasses those, and reads their children.
  template <int BypassedParents = usual_bypassed_parents, class Op>
  __device__ running<State> look_back_by_block(index_t number, const Op& op) const {
    constexpr int most_windows = most_levels + BypassedParents;
    __shared__ shared_array<running<State>, most_windows> of_window;
    if (number == 0) return {};
    // A warp reads a window of up to 32 nodes. From the latest back, these are the leaves as far as
    // `older`, and then the levels above.
    const int tile = static_cast<int>(number),
              older = greater(ancestor(tile, 1) - BypassedParents, 0) * warp_size;
    const int of_leaves = ceil_div(tile - older, warp_size),
              windows = of_leaves + greater(levels_above(older) - 1, 0);
    CB_UNROLL_BY(1)  // the oldest first, since those are there already
    for (int window = windows - 1 - thread_x() / warp_size; window >= 0;
         window -= threads_in_block() / warp_size) {
      const int level = greater(window - of_leaves + 1, 0),
                leaf = older + (of_leaves - 1 - window) * warp_size;
      const int count = level > 0 ? left_siblings(older, level) : lesser(tile - leaf, warp_size);
      const State total = total_of_nodes<warp_size>(
          level, level > 0 ? ancestor(older, level) - count : leaf, count, op);
      if (lane() == 0) of_window[window] = count > 0 ? running<State>(total) : running<State>();
    }
    __syncthreads();
    State total = of_window[windows - 1].total();  // which always has nodes
    CB_UNROLL_BY(1)
    for (int window = windows - 2; window >= 0; --window)
      if (const running<State> later = of_window[window]; later.any())
        total = op(total, later.total());
    return running<State>(total);
  }

  /// The tree was cleared so long ago that the cache may have dropped it. A block asks for its
  /// tile's nodes when it starts, and they are back by the time that it publishes.
  __device__ void prefetch(index_t tile) const {
    if (const int level = thread_x();
        level < 3 && memory_ != nullptr && ancestor(tile, level) < ancestor(tiles_, level))
      prefetch_to_l2(place(level, ancestor(tile, level)));
  }

  /// For a whole block. Its last warp does the work, since the first ones are to look back.
  template <class Op>
  __device__ void publish_block(index_t tile, const State& total, const Op& op) const {
    if (thread_x() >= threads_in_block() - warp_size && tile < tiles_ - 1) publish(tile, total, op);
  }

  /// For a whole block: publishes its tile's total, and returns that of all before to every thread.
  template <class Op>
  __device__ running<State> link(index_t tile, const State& total, const Op& op) const {
    publish_block(tile, total, op);
    return look_back_by_block(tile, op);
  }

  /// For a whole warp: one tile's own total.
  __device__ State total_of(index_t tile) const { return read<1>(0, tile, 1)[0]; }

 private:
  static index_t node_size(const tree_shape& shape) {
    return round_up(shape.trees * words, words_in_line);
  }

  __device__ static int levels_above(index_t tile) {
    return ceil_div(warp_size - __clz(static_cast<int>(tile)), bits_per_level);
  }

  template <int Lanes, class Op>
  __device__ State total_to_left(int level, index_t node, const Op& op) const {
    const int count = left_siblings(node, 0);
    return total_of_nodes<Lanes>(level, node - count, count, op);
  }

  /// Of up to 32 neighbours.
  template <int Lanes, class Op>
  __device__ State total_of_nodes(int level, index_t leftmost, int count, const Op& op) const {
    constexpr int each = warp_size / Lanes;
    const int first = lane() % Lanes * each;
    const auto mine = read<each>(level, leftmost + first, count - first);
    State total = mine[0];
    CB_UNROLL
    for (int e = 1; e < each; ++e)
      if (first + e < count) total = op(total, mine[e]);
    return detail::reduce_lanes(total, op, ceil_div(count, each), Lanes);
  }

  /// The ticket counter comes first. A node has its first word for each tree, then its second, and
  /// so on, so that the reads of neighbouring trees coalesce.
  __device__ std::uint64_t* place(int level, index_t node) const {
    return memory_ + words_in_line + (first_node_of(level, tiles_) + node) * node_size_;
  }

  __device__ void write(int level, index_t node, const State& state) const {
    part bits[words] = {};
    memcpy(bits, &state, sizeof(State));
    std::uint64_t* const to = place(level, node);
    for (int w = 0; w < words; ++w) shared_word(to[w * trees_]).store(flag | bits[w], relaxed);
  }

  /// For a whole warp. Each lane waits for `count` nodes, N at most. The rest of its array is
  /// zeros.
  template <int N>
  __device__ register_array<State, N> read(int level, index_t first, int count) const {
    std::uint64_t* const from = place(level, count > 0 ? first : 0);
    std::uint64_t seen[N][words], all = 0;
    CB_UNROLL
    for (int i = 0; i < N * words; ++i) seen[i / words][i % words] = i / words < count ? 0 : flag;
    // Many blocks wait for the same few words, so each asks again only for what it lacks.
    do {
      all = flag;
      CB_UNROLL
      for (int i = 0; i < N * words; ++i) {
        std::uint64_t& one = seen[i / words][i % words];
        if ((one & flag) == 0)
          one = shared_word(from[i / words * node_size_ + i % words * trees_]).load(relaxed);
      }
      CB_UNROLL
      for (int i = 0; i < N * words; ++i) all &= seen[i / words][i % words];
    } while (__all_sync(all_lanes, all != 0 ? 1 : 0) == 0);

    register_array<State, N> states;
    CB_UNROLL
    for (int e = 0; e < N; ++e) {
      part bits[words];
      for (int w = 0; w < words; ++w) bits[w] = static_cast<part>(seen[e][w] & ~flag);
      memcpy(static_cast<void*>(&states[e]), bits, sizeof(State));
    }
    return states;
  }

  std::uint64_t* memory_;
  index_t tiles_, trees_, node_size_;
};

/// A tree of how many elements each tile has chosen.
struct counts_tree : totals_tree<element_count> {
  using totals_tree::totals_tree;

  /// As `publish_block`.
  __device__ void publish_count(index_t tile, int count) const {
    publish_block(tile, element_count{count}, add_element_counts{});
  }

  /// As `look_back_by_block`.
  template <int BypassedParents = usual_bypassed_parents>
  __device__ index_t count_before(index_t tile) const {
    const auto before = look_back_by_block<BypassedParents>(tile, add_element_counts{});
    return before.any() ? static_cast<index_t>(before.total()) : 0;
  }
};

/// Calls `start(tree)`.
template <class State, class Start>
void with_totals_tree(const context& ctx, const tree_shape& shape, Start start) {
  cleared_words memory(ctx, totals_tree<State>::size(shape));
  start(totals_tree<State>(memory, shape));
}

}  // namespace detail

namespace tile {

/// Links the tiles of one launch, so that each can carry a `scan` on from those before it. A block
/// calls `take_ticket()` once, and that is the number of its tile. `State` is the reducer's.
template <class State>
using chain = detail::totals_tree<State>;

/// Calls `start(chain)`, which should enqueue a kernel of one block for each of so many tiles, on
/// the context's stream. The chain's memory is scratch, and serves for that one launch.
template <class State, std::invocable<const chain<State>&> Start>
void with_chain(const context& ctx, index_t tiles, Start start) {
  detail::with_totals_tree<State>(ctx, {tiles}, start);
}

}  // namespace tile
}  // namespace cb
