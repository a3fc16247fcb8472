// A fiber is a stack of its own, so an emulated thread can stop at a barrier and go on later.
#pragma once

#include <cb/runtime/cpu/guarded_memory.cuh>

#include <ucontext.h>

#include <cstdlib>

namespace cb::detail {

class fiber {
 public:
  /// `body` must never return.
  explicit fiber(void (*body)()) : body_(body) {
    inside_.bottom = stack_.bytes().data();
    inside_.bytes = stack_bytes;
  }

  const guarded_memory& stack() const { return stack_; }

  /// Runs the fiber until it calls `suspend`.
  void resume() {
    running = this;
    transfer(outside_, inside_);
  }

  static void suspend() { transfer(running->inside_, running->outside_); }

  /// The same, for a fiber that will never be resumed.
  [[noreturn]] static void abandon() {
    suspend();
    std::abort();
  }

 private:
  static constexpr std::size_t stack_bytes = std::size_t{1} << 20;

  struct place {
    void* registers[5] = {};
    bool saved = false;
    const void* bottom = nullptr;  // of its stack, which AddressSanitizer must be told
    std::size_t bytes = 0;
    void* fake_stack = nullptr;
  };

  // `ucontext` only starts a fiber: its switches make a system call, and are ten times slower.
  [[gnu::noinline]] static void transfer(place& from, place& to) {
    from.saved = true;
    if (__builtin_setjmp(from.registers) == 0) jump(from, to);
    asm volatile(
        "");  // or clang would give up this frame before the jump, with the registers in it
    arrive(from);
  }

  [[gnu::noinline, gnu::no_sanitize_address]] static void jump([[maybe_unused]] place& from,
                                                               place& to) {
#ifdef CB_ADDRESS_SANITIZER
    __sanitizer_start_switch_fiber(&from.fake_stack, to.bottom, to.bytes);
#endif
    if (to.saved) __builtin_longjmp(to.registers, 1);
    static ucontext_t start;
    getcontext(&start);
    start.uc_stack.ss_sp = running->stack_.bytes().data();
    start.uc_stack.ss_size = stack_bytes;
    makecontext(&start, begin, 0);
    setcontext(&start);
  }

  static void arrive([[maybe_unused]] place& here) {
#ifdef CB_ADDRESS_SANITIZER
    place& left = &here == &running->inside_ ? running->outside_ : running->inside_;
    __sanitizer_finish_switch_fiber(here.fake_stack, &left.bottom, &left.bytes);
#endif
  }

  static void begin() {
    arrive(running->inside_);
    running->body_();
  }

  static inline fiber* running = nullptr;
  void (*body_)();
  guarded_memory stack_{stack_bytes};
  place inside_, outside_;
};

}  // namespace cb::detail
