// The steps of a task that are worth taking. Only the device can tell which of them a user's mask
// hides, so a launch ahead of the main one finds out. It cuts a tile's steps into 64 stretches, and
// keeps a bit for each.
#pragma once

#include <cb/algorithms/attention/schedule.cuh>
#include <cb/tile/dependent_launch.cuh>
#include <cb/tile/group.cuh>

namespace CB_LOCAL cb {
namespace detail {

inline constexpr int stretches_in_tile = 64, stretches_in_byte = 8;

/// A stretch has 2 to this power of steps.
__device__ inline int stretch_shift(int steps) {
  int shift = 0;
  while (steps > stretches_in_tile << shift) ++shift;
  return shift;
}

template <int Keys, bool Masked>
class key_steps {
 public:
  key_steps() = default;

  /// `seen` has the bits of the stretches of the whole tile.
  __device__ key_steps(key_range<int> own, key_range<int> of_tile, std::uint64_t seen)
      : next_(own.first), last_(own.last), first_(of_tile.first), seen_(seen) {
    if constexpr (Masked) shift_ = stretch_shift((of_tile.last - first_) / Keys);
    skip_hidden();
  }

  /// For a whole warp. From a vote, the compiler can tell that it all goes the same way.
  __device__ bool empty() const { return __any_sync(all_lanes, next_ >= last_ ? 1 : 0) != 0; }

  /// Returns the first key of the next step, and moves on.
  __device__ int pop() {
    const int key = next_;
    next_ += Keys;
    skip_hidden();
    return key;
  }

 private:
  __device__ void skip_hidden() {
    while (Masked && next_ < last_ && (seen_ >> ((next_ - first_) / Keys >> shift_) & 1) == 0)
      next_ += Keys;
  }

  int next_ = 0, last_ = 0, first_ = 0, shift_ = 0;
  std::uint64_t seen_ = 0;
};

/// For a warp: whether any of a task's queries sees a key from `first` to `last`. Each lane has a
/// query, and if those are few, lanes share one.
template <class Schedule>
__device__ bool sees_stretch(const Schedule& schedule, const typename Schedule::task_type& task,
                             int first, int last) {
  constexpr int keys_at_once = 16;
  const int rows = lesser(schedule.groups.rows() - task.top, schedule.tile_rows());
  const int sharers = rows >= warp_size ? 1 : warp_size >> (log2_of(2 * rows - 1));
  for (int top = 0; top < rows; top += warp_size) {
    const auto of = schedule.query_at(task, top + lane() / sharers);
    const int end = lesser(last, of.last);
    bool sees = false;
    int j = greater(first, of.first) + lane() % sharers * keys_at_once;
    for (; j + keys_at_once <= end && !sees; j += sharers * keys_at_once) {
      CB_UNROLL
      for (int e = 0; e < keys_at_once; ++e) sees |= schedule.rules.passes_mask(of, j + e);
    }
    for (; j < end && !sees; ++j) sees = schedule.rules.passes_mask(of, j);
    if (__any_sync(all_lanes, sees ? 1 : 0) != 0) return true;
  }
  return false;
}

/// A warp for each stretch, and so a block for each byte of a tile's word.
template <class Schedule>
static __global__ void find_seen_stretches(const __grid_constant__ Schedule schedule,
                                           std::uint64_t* seen) {
  wait_for_previous_kernel();
  let_next_kernel_start();
  const auto task = schedule.task(block_x());
  const tile::group block = tile::this_block();
  const int length = schedule.step_keys() << stretch_shift(schedule.steps_in(task.keys)),
            stretch = static_cast<int>(blockIdx.y) * stretches_in_byte + block.warp(),
            first = task.keys.first + stretch * length;
  const bool is_seen =
      first < task.keys.last &&
      detail::sees_stretch(schedule, task, first, lesser(first + length, task.keys.last));
  const int bits = block.reduce_warps(is_seen ? 1 << block.warp() : 0, plus{});
  if (block.rank() == 0)
    reinterpret_cast<unsigned char*>(seen + blockIdx.x)[blockIdx.y] =
        static_cast<unsigned char>(bits);
}

}  // namespace detail
}  // namespace cb
