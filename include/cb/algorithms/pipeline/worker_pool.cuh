// The host threads of a pipeline: one for each worker, all taking chunks from one counter.
#pragma once

#include <cb/core/runtime/arithmetic.cuh>
#include <cb/core/runtime/backend.cuh>
#include <cb/core/runtime/explain.cuh>

#include <condition_variable>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace cb {

/// How a pipeline cuts up its work, and tells of its progress.
struct pipeline_options {
  /// A chunk's size, in the input or the output, whichever is larger.
  std::size_t chunk_bytes = std::size_t{8} << 20;
  int lanes = 0;  ///< chunks in flight, each with a stream and a host thread; 0 lets cb pick
  /// Called on the caller's thread as elements get done, last with `done == total`. To cancel,
  /// throw.
  std::function<void(index_t done, index_t total)> progress{};
};

}  // namespace cb

namespace CB_LOCAL cb {
namespace detail {

class worker_pool {
 public:
  worker_pool(index_t total, index_t chunk) : total_(total), chunk_(chunk) {}

  /// For a worker: calls `f(first, count)` on chunks until there are none left, or something has
  /// failed.
  template <class F>
  void take_chunks(F f) {
    for (std::unique_lock lock(guard_); next_ < total_ && !failure_;) {
      const index_t first = next_, count = lesser(total_ - first, chunk_);
      next_ += count;
      lock.unlock();
      f(first, count);
      lock.lock();
      done_ += count;
      changed_.notify_one();
    }
  }

  /// Runs `work()` on each worker's thread. Once they have all ended, throws the first error that
  /// any met.
  template <class Work>
  void run(const char* call, int workers, const pipeline_options& options, const Work& work) {
    const int device = current_device(call);
    recorder* const callers_recorder = this_threads_recording.to;
    {
      std::vector<std::jthread> threads;
      noting_failure([&] {
        for (index_t started = 0; started < lesser<index_t>(workers, ceil_div(total_, chunk_));
             ++started)
          threads.emplace_back([&] {
            noting_failure([&] {
              use_device(call, device);
              const recording_scope recorded(callers_recorder);
              work();
            });
          });
        if (options.progress) report(options);
      });
    }
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  void report(const pipeline_options& options) {
    for (index_t told = 0; told < total_;) {
      {
        std::unique_lock lock(guard_);
        changed_.wait(lock, [&] { return done_ > told || failure_; });
        if (failure_) return;
        told = done_;
      }
      options.progress(told, total_);
    }
  }

  template <class F>
  void noting_failure(F f) {
    try {
      f();
    } catch (...) {
      const std::scoped_lock lock(guard_);
      if (!failure_) failure_ = std::current_exception();
      changed_.notify_one();
    }
  }

  index_t total_, chunk_, next_ = 0, done_ = 0;
  std::mutex guard_;
  std::condition_variable changed_;
  std::exception_ptr failure_;
};

}  // namespace detail
}  // namespace cb
