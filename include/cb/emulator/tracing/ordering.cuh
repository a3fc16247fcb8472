// Whether CUDA promises that an earlier access comes before what the running thread does now. Four
// things do: being the same thread; a barrier, of the block or the grid; a meeting of the two
// lanes; and a fence after the first access, with an atomic before the second.
//
// Threads run one at a time, so one clock serves them all. It ticks at each of those events.
#pragma once

#include <cb/core/runtime/arithmetic.cuh>

#include <algorithm>
#include <array>
#include <bit>
#include <unordered_map>
#include <vector>

namespace cb::detail {

class ordering {
 public:
  using time = std::uint32_t;

  explicit ordering(std::size_t threads_in_block) : threads_(threads_in_block) {}

  time now() const { return now_; }
  bool is_in_this_block(time when) const { return when >= blocks_.back().start; }
  uint3 block_at(time when) const { return blocks_[turn_at(when)].index; }

  bool orders(int earlier_thread, time when, bool was_atomic, int thread) const {
    if (when < grid_barrier_) return true;
    if (is_in_this_block(when) && (earlier_thread == thread || when < barrier_ ||
                                   (earlier_thread / warp_size == thread / warp_size &&
                                    when < threads_[thread].met[earlier_thread % warp_size])))
      return true;
    // It doesn't ask which atomic saw which, so a wrong protocol may pass, but no right one fails.
    return when < threads_[thread].acquired && (was_atomic || was_released(earlier_thread, when));
  }

  void begin_block(uint3 index) {
    barrier_ = ++now_;
    blocks_.push_back({index, now_});
    for (thread_state& t : threads_) t.acquired = 0;
  }

  void open_barrier() {
    barrier_ = ++now_;
    const time acquired = std::ranges::max_element(threads_, {}, &thread_state::acquired)->acquired;
    for (thread_state& t : threads_) t.acquired = acquired;
  }

  void open_grid_barrier() { grid_barrier_ = ++now_; }

  /// Each of the lanes learns all that any of them knew.
  void meet(int first_of_warp, unsigned lanes) {
    ++now_;
    const auto for_each_lane = [&](const auto& f) {
      for (unsigned rest = lanes; rest != 0; rest &= rest - 1)
        f(std::countr_zero(rest), threads_[first_of_warp + std::countr_zero(rest)]);
    };
    thread_state all;
    for_each_lane([&](int lane, const thread_state& t) {
      all.acquired = std::max(all.acquired, t.acquired);
      all.met[lane] = now_;
      for (unsigned rest = ~lanes; rest != 0; rest &= rest - 1) {
        const int other = std::countr_zero(rest);
        all.met[other] = std::max(all.met[other], t.met[other]);
      }
    });
    for_each_lane([&](int /*lane*/, thread_state& t) { t = all; });
  }

  void acquire(int thread) { threads_[thread].acquired = ++now_; }

  /// A thread releases its own accesses, and those that it is ordered after.
  void release(int thread) {
    blocks_.back().released = barrier_;
    for (int lane = 0; lane < warp_size; ++lane) {
      const time until = lane == thread % warp_size ? ++now_ : threads_[thread].met[lane];
      if (until <= barrier_) continue;
      time& released = released_[key_of(blocks_.size() - 1, (thread & -warp_size) + lane)];
      released = std::max(released, until);
    }
  }

 private:
  // Each time below is one before which accesses count.
  struct thread_state {
    time acquired = 0;
    std::array<time, warp_size> met{};  // with each lane
  };
  struct block_state {
    uint3 index;
    time start;
    time released = 0;  // for all its threads
  };

  static std::uint64_t key_of(std::size_t turn, int thread) { return turn << 10 | thread; }

  std::size_t turn_at(time when) const {
    return std::ranges::upper_bound(blocks_, when, {}, &block_state::start) - blocks_.begin() - 1;
  }

  bool was_released(int thread, time when) const {
    const std::size_t turn = turn_at(when);
    const auto own = released_.find(key_of(turn, thread));
    return when < blocks_[turn].released || (own != released_.end() && when < own->second);
  }

  time now_ = 0, barrier_ = 0, grid_barrier_ = 0;
  std::vector<thread_state> threads_;
  std::vector<block_state> blocks_;  // in the order that they ran
  std::unordered_map<std::uint64_t, time> released_;
};

}  // namespace cb::detail
