// How the emulator tells `cb::profile`, or the checks of `cb-nvcc`, what a kernel does.
#pragma once

#include <cb/core/runtime/types.cuh>
#include <cb/emulator/shared_memory.cuh>

namespace cb::detail {

struct emulated_launch {
  const char* call;
  const char* label;  // as for `cb::explain`
  config shape;
  const void* kernel;
  void (*start)(const void* arguments);
  std::span<const unsigned char> arguments;

  // Only `cb-nvcc` sets these.
  bool is_cooperative = false;              // all blocks run at once, and may meet
  bool lets_threads_return = false;         // so that a barrier waits only for the others
  unsigned char* dynamic_shared = nullptr;  // where it must lie

  std::string kernel_name() const {
    const std::string found =
        std::string_view(label) == "your kernel" ? name_of_function(kernel) : "";
    return found.empty() ? label : found;
  }
};

enum class access_kind : std::uint8_t {
  read,
  write,
  atomic_read,
  atomic_write,
  partly_unused_read
};

class observer {
 public:
  observer() = default;
  observer(const observer&) = delete;
  observer& operator=(const observer&) = delete;
  virtual ~observer() = default;

  virtual void begin_kernel(const emulated_launch& launch, const shared_memory& shared) = 0;
  /// A block of a cooperative launch begins again at each of its turns, and has a `rank` in the
  /// grid. Any other has 0.
  virtual void begin_block(int rank) = 0;
  virtual void switch_to(int thread, byte_span stack) = 0;
  /// `code` is where the access is in the program.
  virtual void access(const void* address, std::size_t bytes, access_kind kind,
                      const void* code) = 0;
  virtual void fence() = 0;
  /// These lanes have met, at a shuffle or its kin.
  virtual void lanes_met(int first_of_warp, unsigned lanes) = 0;
  /// All of the running warp's lanes are at one place, or have ended.
  virtual void warp_converged() = 0;
  virtual void barrier_opened() = 0;
  virtual void grid_barrier_opened() = 0;
  virtual void end_kernel() = 0;
};

/// Who watches the launches of this host thread, if anyone.
inline thread_local observer* launch_observer = nullptr;

/// The same, but only while a kernel's own code runs.
inline thread_local observer* access_observer = nullptr;

/// While it lives, accesses go to that observer: by default, to none.
class observed_by {
 public:
  CB_UNTRACED explicit observed_by(observer* who = nullptr) : before_(access_observer) { set(who); }
  observed_by(const observed_by&) = delete;
  observed_by& operator=(const observed_by&) = delete;
  CB_UNTRACED ~observed_by() { set(before_); }

  CB_UNTRACED static void set(observer* who) {
    asm volatile("" ::: "memory");  // the compiler may move no access across
    access_observer = who;
    asm volatile("" ::: "memory");
  }

 private:
  observer* before_;
};

/// For the emulator's own work.
using unobserved = observed_by;

}  // namespace cb::detail
