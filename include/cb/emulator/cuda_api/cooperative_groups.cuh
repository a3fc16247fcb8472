// Cooperative groups: the block, groups of lanes within a warp, and the grid's ranks.
#pragma once

#include <cb/emulator/cuda_api/warp.cuh>
#include <cb/tile/warp.cuh>

namespace cooperative_groups {

/// The block, or some lanes of a warp.
class thread_group {
 public:
  void sync(cb::detail::call_site at = {}) const {
    if (lanes_ == 0) return __syncthreads(at);
    __syncwarp(lanes_, at);
  }
  unsigned thread_rank() const {
    return lanes_ == 0 ? cb::detail::thread_in_block() : cb::detail::votes_before(lanes_);
  }
  unsigned num_threads() const {
    return lanes_ == 0 ? cb::detail::threads_in_block() : __popc(lanes_);
  }
  unsigned size() const { return num_threads(); }

 protected:
  explicit thread_group(unsigned lanes) : lanes_(lanes) {}
  unsigned lanes() const { return lanes_; }

  /// The lanes of this thread's tile, if `parent` is cut into tiles of so many threads.
  static unsigned tile_of(const thread_group& parent, unsigned size, cb::detail::call_site at) {
    if (size > 32 || !std::has_single_bit(size))
      cb::detail::emulator::inside_kernel("tiled_partition", at)
          .fail(cb::detail::concatenate("the tile of tiled_partition at ", at, " has ", size,
                                        " threads, but must have a power of two up to 32"));
    const unsigned among =
        parent.lanes_ != 0 ? parent.lanes_ : cb::detail::first_lanes(cb::detail::lanes_in_warp());
    const auto tile_at = [&](int lane) { return __popc(among & ((1U << lane) - 1)) / size; };
    unsigned tile = 0;
    for (int lane = 0; lane < warpSize; ++lane)
      if (tile_at(lane) == tile_at(cb::detail::lane())) tile |= 1U << lane;
    return tile & among;
  }

 private:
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
        tiles_(cb::detail::ceil_div(parent.size(), size)) {}

  /// This lane's own value if there is no such rank.
  template <class T>
  T from_rank(T value, unsigned rank, call_site at) const {
    unsigned rest = lanes();
    for (unsigned passed = 0; passed < rank && rest != 0; ++passed) rest &= rest - 1;
    const int source = rest != 0 ? std::countr_zero(rest) : cb::detail::lane();
    return cb::detail::by_words(
        value, [&](unsigned word) { return __shfl_sync(lanes(), word, source, warpSize, at); });
  }

 private:
  explicit coalesced_group(unsigned lanes) : thread_group(lanes) {}
  friend coalesced_group coalesced_threads(call_site at);
  friend coalesced_group tiled_partition(const thread_group& parent, unsigned size, call_site at);

  unsigned to_ranks(unsigned of_lanes) const {
    unsigned of_ranks = 0;
    for (int lane = warpSize - 1; lane >= 0; --lane)
      if (cb::detail::has_lane(lanes(), lane)) of_ranks = of_ranks << 1 | (of_lanes >> lane & 1);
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

template <unsigned Size, class Parent = void>
class thread_block_tile : public coalesced_group {
  static_assert(Size <= 32 && std::has_single_bit(Size),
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

template <unsigned Size, std::derived_from<thread_group> Parent>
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
  static count num_threads() { return num_blocks() * cb::detail::threads_in_block(); }
  static count size() { return num_threads(); }
  static count thread_rank() {
    return block_rank() * cb::detail::threads_in_block() + cb::detail::thread_in_block();
  }
  static dim3 block_index() { return blockIdx; }
  static dim3 dim_blocks() { return gridDim; }
  static dim3 group_dim() { return gridDim; }

  template <bool CanWait = false>
  static void sync(cb::detail::call_site /*at*/ = {}) {
    static_assert(CanWait, "cb: the emulator runs one block at a time: split the kernel in two");
  }
};

inline grid_group this_grid(cb::detail::call_site at = {}) {
  cb::detail::require_kernel("this_grid", at);
  return {};
}

template <class Group>
void sync(const Group& group, cb::detail::call_site at = {}) {
  group.sync(at);
}

template <class T>
struct plus {
  T operator()(T a, T b) const { return a + b; }
};
template <class T>
struct less {
  T operator()(T a, T b) const { return b < a ? b : a; }
};
template <class T>
struct greater {
  T operator()(T a, T b) const { return a < b ? b : a; }
};
template <class T>
struct bit_and {
  T operator()(T a, T b) const { return a & b; }
};
template <class T>
struct bit_or {
  T operator()(T a, T b) const { return a | b; }
};
template <class T>
struct bit_xor {
  T operator()(T a, T b) const { return a ^ b; }
};

template <class T, class Op = plus<T>>
T inclusive_scan(const coalesced_group& group, T value, Op op = {}, cb::detail::call_site at = {}) {
  for (unsigned distance = 1; distance < group.size(); distance *= 2) {
    const T left = group.shfl_up(value, distance, at);
    if (group.thread_rank() >= distance) value = op(left, value);
  }
  return value;
}

template <class T, class Op = plus<T>>
T exclusive_scan(const coalesced_group& group, T value, Op op = {}, cb::detail::call_site at = {}) {
  const T before = group.shfl_up(cooperative_groups::inclusive_scan(group, value, op, at), 1, at);
  return group.thread_rank() == 0 ? T{} : before;
}

template <class T, class Op>
T reduce(const coalesced_group& group, T value, Op op, cb::detail::call_site at = {}) {
  return group.shfl(cooperative_groups::inclusive_scan(group, value, op, at), group.size() - 1, at);
}

}  // namespace cooperative_groups
