// Runs a kernel's own source on the CPU, for checking and learning.
//
// Blocks run one at a time, and so do a block's threads, each until it ends or must wait for
// others. Blocks, warps and lanes take their turns in shuffled order, so a kernel that counts on an
// order which CUDA doesn't promise gives a wrong result.
#pragma once

#include <cb/runtime/arithmetic.cuh>
#include <cb/runtime/cpu/fiber.cuh>
#include <cb/runtime/types.cuh>

#include <algorithm>
#include <array>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <numeric>
#include <random>
#include <source_location>
#include <span>
#include <utility>
#include <vector>

namespace cb::detail {

class emulator {
 public:
  /// What a thread learns from last_block others.
  struct last_block {
    std::uint64_t value = 0;  // the one it asked for
    unsigned votes = 0;       // a bit for each lane, or a count for a block
  };

  static emulator& instance() {
    static auto& only = *new emulator;
    return only;
  }

  void reseed(std::uint64_t seed) {
    const std::scoped_lock lock(guard_);
    random_.seed(static_cast<std::minstd_rand::result_type>(seed * 2654435761U + 1));
  }

  void run(const char* call, const config& shape, std::function<void()> kernel) {
    const std::scoped_lock lock(guard_);
    call_ = call;
    kernel_ = std::move(kernel);
    const auto narrow = [](dims d) { return dim3(unsigned(d.x), unsigned(d.y), unsigned(d.z)); };
    gridDim = narrow(shape.grid);
    blockDim = narrow(shape.block);
    threads_.resize(static_cast<std::size_t>(shape.block.count()));
    shared_bytes_ = shape.shared_bytes;
    shared_.reset(::operator new(shared_bytes_, shared_alignment));

    // Steps of a size coprime to the count visit every block once.
    const index_t blocks = shape.grid.count();
    index_t step = static_cast<index_t>(random_()) % blocks + 1;
    while (std::gcd(step, blocks) != 1) ++step;
    index_t block = static_cast<index_t>(random_()) % blocks;
    for (index_t done = 0; done < blocks; ++done, block = (block + step) % blocks) {
      blockIdx = position(block, gridDim);
      run_block();
    }
  }

  void* shared_memory() const { return shared_.get(); }
  int lane() const { return static_cast<int>((current_ - threads_.data()) % warp_size); }

  last_block meet_block(bool vote, const std::source_location& where) {
    current_->barrier = where;
    current_->offer = vote ? 1 : 0;
    return wait_as(state::at_barrier);
  }

  last_block meet_warp(unsigned mask, std::uint64_t offer, int source_lane) {
    current_->mask = mask;
    current_->offer = offer;
    current_->source_lane = source_lane;
    return wait_as(state::at_warp);
  }

 private:
  enum class state : std::uint8_t { ready, at_warp, at_barrier, ended };

  struct thread {
    state status = state::ready;
    std::unique_ptr<fiber> stack;
    std::source_location barrier;
    unsigned mask = 0;
    int source_lane = 0;
    std::uint64_t offer = 0;
    last_block outcome;
  };

  static uint3 position(index_t flat, dim3 size) {
    return {unsigned(flat % size.x), unsigned(flat / size.x % size.y),
            unsigned(flat / size.x / size.y)};
  }

  static void serve_threads() {
    for (emulator& self = instance();; fiber::suspend()) {
      try {
        self.kernel_();
      } catch (...) {
        self.failure_ = std::current_exception();
      }
      self.current_->status = state::ended;
    }
  }

  last_block wait_as(state status) {
    current_->status = status;
    fiber::suspend();
    return current_->outcome;
  }

  /// The numbers below `count`, shuffled.
  std::span<const std::size_t> shuffled(std::array<std::size_t, warp_size>& order,
                                        std::size_t count) {
    const std::span used(order.data(), count);
    std::iota(used.begin(), used.end(), 0);
    std::shuffle(used.begin(), used.end(), random_);
    return used;
  }

  void run_block() {
    std::fill_n(static_cast<unsigned char*>(shared_.get()), shared_bytes_, 0xff);  // reads as NaN
    for (thread& t : threads_) t = {};
    std::array<std::size_t, warp_size> order{};
    do {
      for (const std::size_t w : shuffled(order, ceil_div(threads_.size(), warp_size))) {
        const auto rest = std::span(threads_).subspan(w * warp_size);
        run_warp(rest.first(lesser(rest.size(), warp_size)));
      }
    } while (open_barrier());
  }

  void run_warp(std::span<thread> warp) {
    std::array<std::size_t, warp_size> order{};
    do {
      for (const std::size_t lane : shuffled(order, warp.size()))
        if (warp[lane].status == state::ready) run_thread(warp[lane]);
    } while (exchange(warp));
  }

  void run_thread(thread& t) {
    if (!t.stack && spare_.empty()) t.stack = std::make_unique<fiber>(serve_threads);
    if (!t.stack) {
      t.stack = std::move(spare_.back());
      spare_.pop_back();
    }
    current_ = &t;
    threadIdx = position(&t - threads_.data(), blockDim);
    t.stack->resume();
    if (t.status == state::ended) spare_.push_back(std::move(t.stack));
    if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
  }

  /// Completes one shuffle or vote whose lanes have all come. Returns whether there was one.
  bool exchange(std::span<thread> warp) {
    bool waiting = false;
    for (const thread& leader : warp) {
      if (leader.status != state::at_warp) continue;
      waiting = true;
      unsigned present = 0, absent = 0, votes = 0;
      for (std::size_t lane = 0; lane < warp.size(); ++lane) {
        const thread& t = warp[lane];
        const unsigned bit = leader.mask & (1U << lane);
        if (t.status == state::ended) continue;
        (t.status == state::at_warp && t.mask == leader.mask ? present : absent) |= bit;
        if (t.offer != 0) votes |= bit;
      }
      if (absent != 0 || present == 0) continue;
      for (std::size_t lane = 0; lane < warp.size(); ++lane) {
        if ((present >> lane & 1U) == 0) continue;
        thread& t = warp[lane];
        const bool source_present = (present >> t.source_lane & 1U) != 0;
        t.outcome = {source_present ? warp[std::size_t(t.source_lane)].offer : ~0ULL, votes};
        t.status = state::ready;
      }
      return true;
    }
    require<error>(!waiting, call_, "divergent warp: a lane in a shuffle's mask never came to it");
    return false;
  }

  /// Lets the block past the barrier that it waits at. Returns false once all its threads have
  /// ended.
  bool open_barrier() {
    const auto first = std::ranges::find(threads_, state::at_barrier, &thread::status);
    if (first == threads_.end()) return false;
    const std::source_location where = first->barrier;
    unsigned votes = 0;
    for (const thread& t : threads_) {
      require<error>(t.status == state::at_barrier && t.barrier.line() == where.line() &&
                         t.barrier.column() == where.column(),
                     call_, "divergent barrier: thread ", &t - threads_.data(),
                     " never came to the __syncthreads() at ", where.file_name(), ":",
                     where.line());
      votes += static_cast<unsigned>(t.offer);
    }
    for (thread& t : threads_) {
      t.outcome = {0, votes};
      t.status = state::ready;
    }
    return true;
  }

  static constexpr std::align_val_t shared_alignment{128};
  struct free_shared {
    void operator()(void* p) const { ::operator delete(p, shared_alignment); }
  };

  std::mutex guard_;
  std::minstd_rand random_;  // the same seed in every run, so that a failure repeats
  const char* call_ = "";
  std::function<void()> kernel_;
  std::exception_ptr failure_;
  std::vector<thread> threads_;
  thread* current_ = nullptr;
  std::vector<std::unique_ptr<fiber>> spare_;
  std::unique_ptr<void, free_shared> shared_;
  std::size_t shared_bytes_ = 0;
};

}  // namespace cb::detail
