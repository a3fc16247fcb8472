// Runs a kernel's own source on the CPU, for checking and learning.
//
// Blocks run one at a time, or take turns within a cluster or a cooperative grid. Their threads
// take turns too, each until it ends or must wait for others. Blocks, warps and lanes take their
// turns in shuffled order, so a kernel that counts on an order which CUDA doesn't promise gives a
// wrong result.
#pragma once

#include <cb/emulator/cluster.cuh>
#include <cb/emulator/device.cuh>
#include <cb/emulator/fault.cuh>

#include <exception>
#include <mutex>
#include <numeric>
#include <optional>
#include <random>
#include <set>
#include <utility>

namespace cb::detail {

class emulator {
 public:
  /// For the host's code.
  static emulator& outside_kernel(const char* call) {
    const unobserved quiet;
    if (running != nullptr)
      running->fail(concatenate("cb::", call, " can't be called from within a kernel"));
    static auto& only = *new emulator;
    return only;
  }

  /// For a kernel's code, which is about to use `what`.
  static emulator& inside_kernel(std::string_view what, const call_site& at) {
    if (running == nullptr)
      throw error(
          message("launch", what, " at ", at,
                  " is outside a launch: start a kernel with cb::launch, not as a function"));
    return *running;
  }

  static emulator* if_inside_kernel() { return running; }

  void reseed(std::uint64_t seed) {
    const std::scoped_lock lock(guard_);
    random_.seed(static_cast<std::minstd_rand::result_type>(seed * 2654435761U + 1));
  }

  /// Blocks can take turns only if their `__shared__` variables can be found, and no tracer follows
  /// them.
  bool runs_clusters(const void* kernel) {
    const std::scoped_lock lock(guard_);
    return launch_observer == nullptr && shared_.finds_variables_of(kernel);
  }

  void run(const emulated_launch& launch) {
    const std::scoped_lock lock(guard_);
    const fault_handler<on_fault> handler(signal_stack_);
    launch_ = &launch;
    const auto narrow = [](dims d) { return dim3(unsigned(d.x), unsigned(d.y), unsigned(d.z)); };
    gridDim = narrow(launch.shape.grid);
    blockDim = narrow(launch.shape.block);
    fault_.reset();
    grid_barriers_ = 0;
    cluster_.begin_kernel(launch.is_cooperative ? static_cast<int>(launch.shape.grid.count())
                                                : launch.shape.cluster_size,
                          launch.shape.block.count());
    rank_order_.resize(static_cast<std::size_t>(cluster_.size()));
    shared_.begin_kernel(launch.kernel, launch.shape.shared_bytes, launch.dynamic_shared);
    notify(&observer::begin_kernel, launch, shared_);

    // Steps of a size coprime to the count visit every cluster once.
    const index_t clusters = launch.shape.grid.count() / cluster_.size();
    index_t step = static_cast<index_t>(random_()) % clusters + 1;
    while (std::gcd(step, clusters) != 1) ++step;
    index_t next = static_cast<index_t>(random_()) % clusters;
    for (index_t done = 0; done < clusters; ++done, next = (next + step) % clusters) {
      run_cluster(next);
      if (done > 0) continue;
      if (cluster_.size() == 1) shared_.forget_unwritten();
      check_static_shared(shared_.static_bytes());
    }
    notify(&observer::end_kernel);
  }

  // The rest is for the running thread.

  void* dynamic_shared() const { return shared_.dynamic().data(); }
  int lane() const { return static_cast<int>((current_ - threads_.data()) % warp_size); }
  int warp() const { return static_cast<int>((current_ - threads_.data()) / warp_size); }
  emulated_thread& thread() { return *current_; }
  emulated_block& block() { return cluster_.block(cluster_.rank()); }
  emulated_cluster& cluster() { return cluster_; }
  shared_memory& shared() { return shared_; }

  /// The same place in the shared memory of one of the cluster's blocks.
  void* in_block(int rank, void* own, const call_site& at) {
    if (rank < 0 || rank >= cluster_.size())
      fail(concatenate("a cluster of ", cluster_.size(), " has no block ", rank, ", at ", at));
    if (rank != cluster_.rank() && cluster_.block(rank).has_ended())
      fail(concatenate("an access to block ", rank, " of the cluster, which has ended, at ", at));
    void* const twin = cluster_.in_block(rank, own);
    if (twin == nullptr) fail(concatenate("a pointer is not to shared memory, at ", at));
    return twin;
  }

  meeting meet_block(const arrival& mine) { return wait(emulated_thread::at_barrier, mine); }
  meeting meet_warp(const arrival& mine) { return wait(emulated_thread::in_warp, mine); }

  void meet_grid(const call_site& at) {
    if (!launch_->is_cooperative)
      fail(concatenate("grid.sync() at ", at, " needs a launch by cudaLaunchCooperativeKernel"));
    const int arrivals = ++current_->cluster_arrivals;
    wait_until(
        "grid.sync", at, [&] { return cluster_.barrier_phase() >= arrivals; },
        [] { return std::string("the rest of the grid"); });
    if (std::exchange(grid_barriers_, arrivals) != arrivals) notify(&observer::grid_barrier_opened);
  }

  /// Lets others run until `holds()`. If they all come to wait, `what()` says what this waited for.
  template <class Holds, class What>
  void wait_until(std::string_view operation, const call_site& at, const Holds& holds,
                  const What& what) {
    // A thread may never run again, so it keeps nothing on the heap.
    const std::function<std::string()> in_words = std::cref(what);
    while (!holds()) {
      current_->polls_for = &in_words;
      wait(emulated_thread::polling, {operation, at});
    }
    has_moved_on_ = true;
  }

  /// Lets all others run as far as they can.
  void give_way() { wait(emulated_thread::giving_way, {}); }

  /// What a lane brought to the meeting that has just ended.
  std::uint64_t value_of(int lane) const { return values_[static_cast<std::size_t>(lane)]; }

  /// Ends the launch with a `cb::error`. The thread never runs again, so not even a `noexcept`
  /// function stands in the way.
  [[noreturn]] void fail(std::string what) {
    fault_.emplace().what.swap(what);
    fiber::abandon();
  }

 private:
  template <class... Params, class... Args>
  static void notify(void (observer::*event)(Params...), const Args&... args) {
    if (launch_observer != nullptr) (launch_observer->*event)(args...);
  }

  static void serve_threads() {
    for (emulator& self = *running;; fiber::suspend()) {
      const emulated_launch launch = *self.launch_;
      try {
        const observed_by watched(launch_observer);
        launch.start(launch.arguments.data());
      } catch (...) {
        self.thrown_ = std::current_exception();
      }
      self.current_->status = emulated_thread::ended;
    }
  }

  static void on_fault(int signal, const void* address) {
    observed_by::set(nullptr);
    emulator* const self = std::exchange(running, nullptr);
    if (self == nullptr) return;
    self->fault_ = fault{{}, signal, address, backtrace::here()};
    fiber::abandon();
  }

  meeting wait(emulated_thread::state status, const arrival& mine) {
    current_->status = status;
    current_->brought = mine;
    fiber::suspend();
    return current_->learnt;
  }

  /// The numbers below `count`, shuffled. A kernel often gives thread 0 a job that must come first
  /// or last, so 0 is neither, and a barrier that is missing beside that job always shows.
  std::span<const std::size_t> shuffled(std::span<std::size_t> order, std::size_t count,
                                        bool of_lanes) {
    const std::span used(order.data(), count);
    std::iota(used.begin(), used.end(), 0);
    std::shuffle(used.begin(), used.end(), random_);
    if (of_lanes && count > 2 && (used.front() == 0 || used.back() == 0))
      std::swap(used.front() == 0 ? used.front() : used.back(), used[count / 2]);
    return used;
  }

  void run_cluster(index_t number) {
    cluster_.begin(number);
    if (!launch_->is_cooperative) notify(&observer::begin_block, 0);
    for (bool has_ended = false; !has_ended;) {
      has_ended = true;
      has_moved_on_ = false;
      for (const std::size_t rank : shuffled(rank_order_, rank_order_.size(), false)) {
        if (cluster_.block(int(rank)).has_ended()) continue;
        switch_to(int(rank));
        if (launch_->is_cooperative) {
          take_whole_turn();
        } else {
          run_block();
        }
        has_ended = has_ended && block().has_ended();
      }
      if (!has_ended && !has_moved_on_ && !resume_one_that_gave_way()) report_deadlock();
    }
  }

  /// Until the block waits for other blocks, so that an observer sees it stop only at the grid's
  /// barrier.
  void take_whole_turn() {
    notify(&observer::begin_block, cluster_.rank());
    bool has_any_moved_on = has_moved_on_;
    do {
      has_moved_on_ = false;
      run_block();
      has_any_moved_on = has_any_moved_on || has_moved_on_;
    } while (has_moved_on_);
    has_moved_on_ = has_any_moved_on;
  }

  void switch_to(int rank) {
    cluster_.switch_to(rank);
    threads_ = block().threads;
  }

  bool resume_one_that_gave_way() {
    std::vector<emulated_thread*> waiting;
    for (int rank = 0; rank < cluster_.size(); ++rank)
      for (emulated_thread& t : cluster_.block(rank).threads)
        if (t.status == t.giving_way) waiting.push_back(&t);
    if (!waiting.empty()) waiting[random_() % waiting.size()]->status = emulated_thread::ready;
    return !waiting.empty();
  }

  /// Names the first thread that waits for each thing.
  [[noreturn]] void report_deadlock() {
    std::string text = concatenate("deadlock in ", launch_->kernel_name());
    for (int rank = 0; rank < cluster_.size(); ++rank) {
      switch_to(rank);
      std::set<std::string> named;
      for (const emulated_thread& t : threads_) {
        if (t.status != t.polling) continue;
        if (const auto [what, is_new] = named.insert((*t.polls_for)()); is_new)
          text += concatenate("; thread ", &t - threads_.data(), " of block ",
                              text_of_index(blockIdx), " ", t.whereabouts(), " for ", *what);
      }
    }
    throw error(message(launch_->call, text));
  }

  /// As far as it can go.
  void run_block() {
    std::array<std::size_t, warp_size> order{};
    do {
      for (const std::size_t w : shuffled(order, ceil_div(threads_.size(), warp_size), false)) {
        const auto rest = threads_.subspan(w * warp_size);
        run_warp(rest.first(lesser(rest.size(), warp_size)));
      }
    } while (open_barrier());
  }

  void run_warp(std::span<emulated_thread> warp) {
    std::array<std::size_t, warp_size> order{};
    for (emulated_thread& t : warp)
      if (t.status == t.polling) run_thread(t);
    do {
      for (const std::size_t lane : shuffled(order, warp.size(), true))
        if (warp[lane].status == emulated_thread::ready) run_thread(warp[lane]);
    } while (hold_meeting(warp));
    if (const std::string wrong = divergence_in_warp(warp); !wrong.empty())
      report(wrong + ", in warp " + std::to_string((warp.data() - threads_.data()) / warp_size));
    notify(&observer::warp_converged);
  }

  void run_thread(emulated_thread& t) {
    if (!t.stack && spare_.empty()) t.stack = std::make_unique<fiber>(serve_threads);
    if (!t.stack) {
      t.stack = std::move(spare_.back());
      spare_.pop_back();
    }
    current_ = &t;
    has_moved_on_ = has_moved_on_ || t.status == t.ready;
    threadIdx = t.index;
    notify(&observer::switch_to, static_cast<int>(&t - threads_.data()), t.stack->stack().bytes());
    running = this;
    t.stack->resume();
    running = nullptr;
    if (!fault_ && t.status == t.ended && t.bulk_stores.has_jobs())
      fault_.emplace().what = "a return with no wait for the stores by TMA";
    if (fault_)
      report(fault_->describe(*launch_, shared_, t.stack->stack()) + ", in thread " +
             text_of_index(threadIdx));
    if (t.status == t.ended) spare_.push_back(std::move(t.stack));
    if (thrown_) std::rethrow_exception(std::exchange(thrown_, nullptr));
  }

  /// Completes one shuffle or vote whose lanes have all come. Returns whether there was one.
  bool hold_meeting(std::span<emulated_thread> warp) {
    const meeting met = next_meeting(warp);
    if (met.present == 0) return false;
    bool is_whole_warp = true;
    for (std::size_t lane = 0; lane < warp.size(); ++lane) {
      emulated_thread& t = warp[lane];
      if (has_lane(met.present, lane)) {
        values_[lane] = t.brought.value;
        t.learnt = met;
        t.status = t.ready;
      } else if (t.status != t.ended) {
        is_whole_warp = false;
      }
    }
    // `__activemask` orders nothing.
    if (warp[std::size_t(std::countr_zero(met.present))].brought.mask != 0)
      notify(&observer::lanes_met, static_cast<int>(warp.data() - threads_.data()), met.present);
    if (is_whole_warp) notify(&observer::warp_converged);
    return true;
  }

  /// Lets the block past the barrier that it waits at. Returns false if it has none, or some
  /// threads are delayed.
  bool open_barrier() {
    const auto first =
        std::ranges::find(threads_, emulated_thread::at_barrier, &emulated_thread::status);
    if (first == threads_.end() || std::ranges::any_of(threads_, &emulated_thread::is_delayed))
      return false;
    if (const std::string wrong =
            divergence_in_block(threads_, *first, launch_->lets_threads_return);
        !wrong.empty())
      report(wrong + ", among the threads");
    unsigned votes = 0;
    for (const emulated_thread& t : threads_)
      if (t.status != t.ended) votes += static_cast<unsigned>(t.brought.value);
    for (emulated_thread& t : threads_) {
      if (t.status == t.ended) continue;
      t.learnt = {.votes = votes};
      t.status = t.ready;
    }
    notify(&observer::barrier_opened);
    return true;
  }

  void check_static_shared(std::size_t bytes) const {
    if (bytes > default_shared_limit)
      throw error(message(launch_->call, launch_->kernel_name(), " has ", bytes,
                          " bytes of __shared__ variables, but a GPU allows ", default_shared_limit,
                          ": for more, use dynamic shared memory"));
  }

  [[noreturn]] void report(const std::string& what) const {
    throw error(message(launch_->call, what, " of block ", text_of_index(blockIdx), " of ",
                        launch_->kernel_name()));
  }

  static inline thread_local emulator* running = nullptr;  // while a kernel's thread runs

  std::mutex guard_;
  std::minstd_rand random_;  // the same seed in every run, so that a failure repeats
  guarded_memory signal_stack_{std::size_t{256} << 10};
  shared_memory shared_{std::size_t{256} << 10};  // whole pages, and room for any GPU's
  std::vector<std::unique_ptr<fiber>> spare_;

  const emulated_launch* launch_ = nullptr;
  emulated_cluster cluster_{shared_};
  std::vector<std::size_t> rank_order_;
  int grid_barriers_ = 0;               // that have opened
  std::span<emulated_thread> threads_;  // of the running block
  bool has_moved_on_ = false;           // whether any thread has, since all last had a turn
  emulated_thread* current_ = nullptr;
  std::array<std::uint64_t, warp_size> values_{};
  std::optional<fault> fault_;
  std::exception_ptr thrown_;
};

}  // namespace cb::detail
