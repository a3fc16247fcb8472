// One honest timing of asynchronous work.
#pragma once

#include <cb/core/runtime/launch.cuh>
#include <cb/core/runtime/scratch.cuh>
#include <cb/tile/thread.cuh>

#include <chrono>
#include <functional>

namespace CB_LOCAL cb {
namespace detail {

using host_clock = std::chrono::steady_clock;

inline double seconds_since(host_clock::time_point start) {
  return std::chrono::duration<double>(host_clock::now() - start).count();
}

#if CB_CUDA
/// Empties the L2 cache by reading zeros. Writing them would leave dirty lines, for the next kernel
/// to pay for.
template <class Word>
static __global__ void read_through_cache(Word* zeros, index_t count) {
  for (const index_t i : grid_stride(count))
    if (zeros[i].x != 0) zeros[i].y = 0;
}

template <class Cycles>
static __global__ void idle_for(Cycles cycles) {
  for (const auto start = clock64(); clock64() - start < cycles;) {
  }
}
#endif

struct alignas(16) cache_word {
  std::uint64_t x, y;
};

/// Times work on the default stream, which a kernel that names no stream is on too.
class stopwatch {
 public:
  explicit stopwatch(bool cold_cache)
      : words_(cold_cache ? static_cast<index_t>(2 * device_info().l2_bytes / sizeof(cache_word))
                          : 0),
        zeros_(ctx_, words_) {
    zeros_.clear(ctx_);
  }

  /// The device idles for `head_start` seconds first. If the host enqueues all the work within
  /// that, the events see none of its launch latency.
  double on_device(const std::function<void(stream_view)>& work,
                   [[maybe_unused]] double head_start) {
#if CB_CUDA
    constexpr double cycles_per_second = 2e9;
    if (words_ > 0)
      enqueue(ctx_, {"read_through_cache"}, {blocks_to_fill(words_, 256), 256}, read_through_cache,
              zeros_.data(), words_);
    enqueue(ctx_, {"idle_for"}, {1, 1}, idle_for,
            static_cast<long long>(head_start * cycles_per_second));
#endif
    start_.record();
    work(ctx_.stream);
    stop_.record();
    return stop_.seconds_since(start_);
  }

  /// As the host sees it, for work that ends there.
  double on_host(const std::function<void(stream_view)>& work) const {
    wait(ctx_);
    const auto start = host_clock::now();
    work(ctx_.stream);
    wait(ctx_);
    return seconds_since(start);
  }

 private:
  context ctx_{.call = "race", .stream = {}};
  index_t words_;
  scratch<cache_word> zeros_;
  event start_, stop_;
};

}  // namespace detail
}  // namespace cb
