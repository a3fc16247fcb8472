// Which tasks a block does. Usually they are whole tiles. But if those are too few or too uneven to
// keep the GPU full, all their steps are laid end to end, and each block takes an equal share, as
// in Osama and others' Stream-K:
//
//     tiles    | 0     | 1 | 2                     | 3   |
//     blocks   | 0        | 1        | 2        | 3      |
//
// Each part of a tile that is split then has a softmax of its own, and `merge.cuh` joins them.
#pragma once

#include <cb/algorithms/attention/schedule.cuh>
#include <cb/tile/group.cuh>
#include <cb/tile/tickets.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// A tile is laid out as one more step than it has, for the time that it takes to start.
inline constexpr int steps_to_start = 1;

/// The tile whose first part a block has, if `parts` isn't 0. The next blocks have the others.
struct tile_split {
  int number, parts;
};

/// What the parts of split tiles leave. A block may have the end of one and the start of another,
/// so it has two slots.
template <class Real>
struct tile_parts {
  tensor_view<Real, 3> means;                // slots by a tile's rows by e
  tensor_view<scaled_sum<Real>, 3> weights;  // the sum of each row's, in one column
  tile_split* splits;                        // for each block

  CB_HOST_DEVICE static int slot_of(int block, bool is_first_part) {
    return 2 * block + (is_first_part ? 1 : 0);
  }

  /// Where a row starts, which is past the end if no tile has that row.
  CB_HOST_DEVICE coords<3> place_of(int slot, int row) const {
    return {slot, row, row < means.extent(1) ? 0 : means.extent(2)};
  }
};

/// How a grid divides the tiles.
template <class Real>
struct work_division {
  tile_parts<Real> parts{};          // if blocks take shares
  std::uint64_t* counter = nullptr;  // starts as 0, if blocks take each tile when they are ready
  /// Each tile is padded to a multiple of so many steps, so that so many blocks share it evenly.
  int granule = 1;
};

/// If blocks take shares, all the steps together must be fewer than 2^30.
template <class Schedule, class Real>
class block_tasks {
  using task_type = typename Schedule::task_type;
  using index = typename Schedule::index_type;

 public:
  /// For every thread of the block.
  __device__ block_tasks(const Schedule& schedule, const work_division<Real>& division)
      : schedule_(schedule), division_(division) {
    if (Schedule::rules_type::has_lengths) wait_for_previous_kernel();
    if (takes_shares()) find_share();
  }

  /// Returns false if no task is left. Of the threads that call it, one `leads`. If there is a
  /// counter, no other may. The first call waits for the kernel ahead, as late as it can.
  __device__ bool next(task_type& task, bool leads = true) {
    if (has_started_)
      number_ = takes_shares() ? number_ + 1
                               : static_cast<index>(gridDim.x) +
                                     (division_.counter == nullptr ? number_ : take_number());
    const bool has_task = number_ < schedule_.count() && (!takes_shares() || start_ < share_);
    tile_split split{};
    if (has_task) task = schedule_.task(number_);
    if (has_task && takes_shares()) split = cut_to_share(task);
    if (!has_started_) {
      wait_for_previous_kernel();
      let_next_kernel_start();
    }
    if (leads && takes_shares() && (split.parts > 0 || !has_started_))
      division_.parts.splits[blockIdx.x] = split;
    has_started_ = true;
    return has_task;
  }

 private:
  __device__ bool takes_shares() const { return division_.parts.splits != nullptr; }

  __device__ index take_number() const {
    return static_cast<index>(
        shared_word(*division_.counter).fetch_add(1, cuda::std::memory_order_relaxed));
  }

  __device__ int cost_of(const task_type& task) const {
    const int steps = steps_to_start + static_cast<int>(schedule_.steps_in(task.keys));
    return division_.granule == 1 ? steps : round_up(steps, division_.granule);
  }

  /// Each thread adds up some tiles' steps, and the one that has the block's first step says where.
  __device__ void find_share() {
    const tile::group block = tile::this_block();
    const auto count = static_cast<int>(schedule_.count());
    const int each = ceil_div(count, block.size()), first = lesser(block.rank() * each, count),
              last = lesser(first + each, count);
    int own = 0;
    CB_UNROLL_BY(1)
    for (int number = first; number < last; ++number) own += cost_of(schedule_.task(number));
    const auto [before, all] = block.exclusive_scan(running<int>(own), combining<plus>{});
    share_ = ceil_div(all.total(), static_cast<int>(gridDim.x));

    __shared__ int found_number, found_start;
    int start = (before.any() ? before.total() : 0) - block_x() * share_;
    if (start <= 0 && start + own > 0) {
      int number = first;
      CB_UNROLL_BY(1)
      for (; number + 1 < last; ++number) {
        const int cost = cost_of(schedule_.task(number));
        if (start + cost > 0) break;
        start += cost;
      }
      found_number = number;
      found_start = start;
    }
    block.sync();
    const bool has_share = block_x() * share_ < all.total();
    number_ = has_share ? found_number : count;
    start_ = has_share ? found_start : 0;
  }

  /// Leaves the task the steps that lie in this block's share, and moves on.
  __device__ tile_split cut_to_share(task_type& task) {
    const int start = start_;
    start_ += cost_of(task);
    if (start >= 0 && start_ <= share_) return {};
    const auto key_at = [&](int place) {
      const index step =
          clamped<index>(place - start - steps_to_start, 0, schedule_.steps_in(task.keys));
      return task.keys.first + step * schedule_.step_keys();
    };
    task.keys = {key_at(0), key_at(share_)};
    task.slot = tile_parts<Real>::slot_of(block_x(), start >= 0);
    return start >= 0 ? tile_split{static_cast<int>(number_), ceil_div(start_, share_)}
                      : tile_split{};
  }

  const Schedule& schedule_;
  const work_division<Real>& division_;
  index number_ = block_x();   // of a tile
  int start_ = 0, share_ = 0;  // where that starts, counting from the share's first step
  bool has_started_ = false;
};

}  // namespace detail
}  // namespace cb
