// Cooperative groups: the block, groups of lanes within a warp, and the grid.
#pragma once

#include <cb/emulator/cuda_api/warp.cuh>

namespace cb::detail {

inline unsigned rank_in_block() {
  return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
}
inline unsigned size_of_block() { return blockDim.x * blockDim.y * blockDim.z; }
inline unsigned own_lane() { return rank_in_block() % warpSize; }

constexpr unsigned lanes_below(unsigned lane) { return lane < warpSize ? (1U << lane) - 1 : ~0U; }
constexpr bool is_tile_size(unsigned size) {
  return size <= warpSize && __builtin_popcount(size) == 1;
}

/// A value of any size, from that lane.
template <class T>
T value_in_lane(unsigned mask, T value, unsigned lane, const call_site& at) {
  lane_bits words[(sizeof(T) + sizeof(lane_bits) - 1) / sizeof(lane_bits)] = {};
  __builtin_memcpy(words, &value, sizeof(T));
  for (lane_bits& word : words) word = __shfl_sync(mask, word, int(lane), warpSize, at);
  __builtin_memcpy(static_cast<void*>(&value), words, sizeof(T));
  return value;
}

/// Hillis and Steele's inclusive scan.
template <class Group, class T, class Op>
T scan_group(const Group& group, T value, Op op, const call_site& at) {
  for (unsigned distance = 1; distance < group.size(); distance *= 2) {
    const T left = group.shfl_up(value, distance, at);
    if (group.thread_rank() >= distance) value = op(left, value);
  }
  return value;
}

}  // namespace cb::detail

namespace cooperative_groups {

/// The block, or some lanes of a warp.
class thread_group {
 public:
  void sync(cb::detail::call_site at = {}) const {
    if (lanes_ == 0) return __syncthreads(at);
    __syncwarp(lanes_, at);
  }
  unsigned thread_rank() const {
    return lanes_ == 0 ? cb::detail::rank_in_block() : rank_among(lanes_);
  }
  unsigned num_threads() const {
    return lanes_ == 0 ? cb::detail::size_of_block() : __popc(lanes_);
  }
  unsigned size() const { return num_threads(); }

 protected:
  explicit thread_group(unsigned lanes) : lanes_(lanes) {}
  unsigned lanes() const { return lanes_; }

  /// The lanes of this thread's tile, if `parent` is cut into tiles of so many threads.
  static unsigned tile_of(const thread_group& parent, unsigned size, cb::detail::call_site at) {
    cb::detail::require_in_kernel(
        cb::detail::is_tile_size(size),
        "a tile of tiled_partition must have a power of two of threads, up to 32", at);
    const unsigned first_of_warp = cb::detail::rank_in_block() - cb::detail::own_lane();
    const unsigned among =
        parent.lanes_ != 0 ? parent.lanes_
                           : cb::detail::lanes_below(cb::detail::size_of_block() - first_of_warp);
    const unsigned own_tile = rank_among(among) / size;
    unsigned tile = 0, rank = 0;
    for (unsigned rest = among; rest != 0; rest &= rest - 1)
      if (rank++ / size == own_tile) tile |= rest & -rest;
    return tile;
  }

 private:
  static unsigned rank_among(unsigned lanes) {
    return __popc(lanes & cb::detail::lanes_below(cb::detail::own_lane()));
  }

  unsigned lanes_;  // none for the block
};

class thread_block : public thread_group {
 public:
  static dim3 group_index() { return blockIdx; }
  static dim3 thread_index() { return threadIdx; }
  static dim3 dim_threads() { return blockDim; }
  static dim3 group_dim() { return blockDim; }

 private:
  thread_block() : thread_group(0) {}
  friend thread_block this_thread_block(cb::detail::call_site at);
};

inline thread_block this_thread_block(cb::detail::call_site at = {}) {
  cb::detail::require_kernel("this_thread_block", at);
  return {};
}

/// Any lanes of a warp. Its shuffles and votes count in ranks, not in lanes.
class coalesced_group : public thread_group {
  using call_site = cb::detail::call_site;

 public:
  unsigned meta_group_rank() const { return tile_; }
  unsigned meta_group_size() const { return tiles_; }

  template <class T>
  T shfl(T value, unsigned rank, call_site at = {}) const {
    return from_rank(value, rank % size(), at);
  }
  template <class T>
  T shfl_down(T value, unsigned delta, call_site at = {}) const {
    return from_rank(value, thread_rank() + delta, at);
  }
  template <class T>
  T shfl_up(T value, unsigned delta, call_site at = {}) const {
    return from_rank(value, thread_rank() - delta, at);
  }

  int any(int vote, call_site at = {}) const { return __any_sync(lanes(), vote, at); }
  int all(int vote, call_site at = {}) const { return __all_sync(lanes(), vote, at); }
  unsigned ballot(int vote, call_site at = {}) const {
    return to_ranks(__ballot_sync(lanes(), vote, at));
  }

  template <class T>
  unsigned match_any(T value, call_site at = {}) const {
    return to_ranks(__match_any_sync(lanes(), value, at));
  }
  template <class T>
  unsigned match_all(T value, int& all_match, call_site at = {}) const {
    return to_ranks(__match_all_sync(lanes(), value, &all_match, at));
  }

 protected:
  coalesced_group(const thread_group& parent, unsigned size, call_site at)
      : thread_group(tile_of(parent, size, at)),
        tile_(parent.thread_rank() / size),
        tiles_((parent.size() + size - 1) / size) {}

  /// This lane's own value if there is no such rank.
  template <class T>
  T from_rank(T value, unsigned rank, call_site at) const {
    unsigned rest = lanes();
    for (unsigned passed = 0; passed < rank && rest != 0; ++passed) rest &= rest - 1;
    const unsigned source = rest != 0 ? __builtin_ctz(rest) : cb::detail::own_lane();
    return cb::detail::value_in_lane(lanes(), value, source, at);
  }

 private:
  explicit coalesced_group(unsigned lanes) : thread_group(lanes) {}
  friend coalesced_group coalesced_threads(call_site at);
  friend coalesced_group labeled_partition(const coalesced_group& parent, int label, call_site at);
  friend coalesced_group tiled_partition(const thread_group& parent, unsigned size, call_site at);

  unsigned to_ranks(unsigned of_lanes) const {
    unsigned of_ranks = 0;
    for (int lane = warpSize - 1; lane >= 0; --lane)
      if ((lanes() >> lane & 1U) != 0) of_ranks = of_ranks << 1 | (of_lanes >> lane & 1);
    return of_ranks;
  }

  unsigned tile_ = 0, tiles_ = 1;
};

inline coalesced_group coalesced_threads(cb::detail::call_site at = {}) {
  return coalesced_group(__activemask(at));
}

inline coalesced_group tiled_partition(const thread_group& parent, unsigned size,
                                       cb::detail::call_site at = {}) {
  return {parent, size, at};
}

/// The lanes of `parent` that have the same label.
inline coalesced_group labeled_partition(const coalesced_group& parent, int label,
                                         cb::detail::call_site at = {}) {
  return coalesced_group(__match_any_sync(parent.lanes(), label, at));
}
inline coalesced_group binary_partition(const coalesced_group& parent, bool side,
                                        cb::detail::call_site at = {}) {
  return labeled_partition(parent, side ? 1 : 0, at);
}

template <unsigned Size, class Parent = void>
class thread_block_tile : public coalesced_group {
  static_assert(cb::detail::is_tile_size(Size),
                "cb: on the emulator a tile's size is a power of two up to 32");

 public:
  thread_block_tile(const thread_group& parent, cb::detail::call_site at)
      : coalesced_group(parent, Size, at) {}
  template <class Other>
  thread_block_tile(const thread_block_tile<Size, Other>& same) : coalesced_group(same) {}

  static constexpr unsigned num_threads() { return Size; }
  static constexpr unsigned size() { return Size; }

  template <class T>
  T shfl_xor(T value, unsigned bits, cb::detail::call_site at = {}) const {
    return from_rank(value, thread_rank() ^ bits, at);
  }
};

template <unsigned Size, class Parent>
thread_block_tile<Size, Parent> tiled_partition(const Parent& parent,
                                                cb::detail::call_site at = {}) {
  return {parent, at};
}

class grid_group {
  using count = unsigned long long;

 public:
  static count num_blocks() { return count{gridDim.x} * gridDim.y * gridDim.z; }
  static count block_rank() {
    return blockIdx.x + gridDim.x * (blockIdx.y + count{gridDim.y} * blockIdx.z);
  }
  static count num_threads() { return num_blocks() * cb::detail::size_of_block(); }
  static count size() { return num_threads(); }
  static count thread_rank() {
    return block_rank() * cb::detail::size_of_block() + cb::detail::rank_in_block();
  }
  static dim3 block_index() { return blockIdx; }
  static dim3 dim_blocks() { return gridDim; }
  static dim3 group_dim() { return gridDim; }

  static void sync(cb::detail::call_site at = {}) { cb::detail::emulate_grid_barrier(at); }
};

inline grid_group this_grid(cb::detail::call_site at = {}) {
  cb::detail::require_kernel("this_grid", at);
  return {};
}

template <class Group>
void sync(const Group& group, cb::detail::call_site at = {}) {
  group.sync(at);
}

}  // namespace cooperative_groups
