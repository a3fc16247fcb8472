// Follows a launch from thread to thread, for the checks of its accesses, for its printing, and for
// a tracer if there is one.
#pragma once

#include "kernel_output.cuh"
#include "mistakes.cuh"

#include <cb/emulator/tracing/tracer.cuh>

namespace cb::nvcc {

class watcher final : public detail::observer {
 public:
  /// What a thread last read by an atomic or as `volatile`. Many repeats mean that it is waiting.
  struct poll {
    const void* address = nullptr;
    std::uint64_t value = 0;
    index_t repeats = 0;
  };

  explicit watcher(detail::tracer* tracing) : tracer(tracing) {}

  /// Null unless a kernel's own code is running.
  static watcher* active() { return static_cast<watcher*>(detail::access_observer); }

  /// Ends the launch as a GPU would, with that error.
  [[noreturn]] void fail(cudaError_t code, std::string what) {
    const detail::unobserved quiet;
    verdict = code;
    detail::emulator::if_inside_kernel()->fail(std::move(what));
  }

  print_order order_of_next_print() {
    thread_state& own = threads_[thread_];
    if (std::exchange(own.phase, block_phase_) != block_phase_) own.prints = 0;
    return {grid_phase,   blockIdx.x + gridDim.x * (blockIdx.y + index_t{gridDim.y} * blockIdx.z),
            block_phase_, thread_ / warp_size,
            own.prints++, thread_ % warp_size};
  }

  detail::launch_config*& pending_config() { return threads_[thread_].pending; }
  poll& last_poll() { return threads_[thread_].polled; }

  void access(const void* address, std::size_t bytes, detail::access_kind kind,
              const void* code) override;

  void begin_kernel(const detail::emulated_launch& launch,
                    const detail::shared_memory& shared) override;
  void begin_block(int rank) override {
    ++block_phase_;
    forward(&observer::begin_block, rank);
  }
  void switch_to(int thread, detail::byte_span own_stack) override {
    thread_ = thread;
    stack = own_stack;
    forward(&observer::switch_to, thread, own_stack);
  }
  void barrier_opened() override {
    ++block_phase_;
    forward(&observer::barrier_opened);
  }
  void grid_barrier_opened() override {
    ++grid_phase;
    forward(&observer::grid_barrier_opened);
  }
  void fence() override { forward(&observer::fence); }
  void lanes_met(int first_of_warp, unsigned lanes) override {
    forward(&observer::lanes_met, first_of_warp, lanes);
  }
  void warp_converged() override { forward(&observer::warp_converged); }
  void end_kernel() override { forward(&observer::end_kernel); }

  detail::tracer* tracer;
  detail::byte_span stack;  // of the running thread
  std::span<const unsigned char> arguments;
  std::size_t dynamic_shared_bytes = 0;
  cudaError_t verdict = cudaSuccess;

 private:
  struct thread_state {
    index_t phase = 0;
    int prints = 0;  // in that phase
    poll polled;
    detail::launch_config* pending = nullptr;
  };

  template <class... Params, class... Args>
  void forward(void (observer::*event)(Params...), const Args&... args) {
    if (tracer != nullptr) (tracer->*event)(args...);
  }

  static inline index_t grid_phase = 0;
  index_t block_phase_ = 0;
  int thread_ = 0;
  std::vector<thread_state> threads_;
};

/// Checks a run of bytes that the C library is about to touch for the program.
void check_bytes(const void* address, std::size_t bytes, detail::access_kind kind);

}  // namespace cb::nvcc
