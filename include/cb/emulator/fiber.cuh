// A fiber is a stack of its own, so an emulated thread can stop at a barrier and go on later.
#pragma once

#include <cb/emulator/guarded_memory.cuh>

#include <ucontext.h>

#include <cstdlib>
#include <type_traits>

// `ucontext`'s switches make a system call, and are ten times slower than the compiler's built-in
// jumps. So it only starts a fiber, except under clang for Arm, which lacks those.
#if defined(__clang__) && !defined(__x86_64__)
#define CB_BUILTIN_JUMPS 0
#else
#define CB_BUILTIN_JUMPS 1
#endif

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
    std::conditional_t<CB_BUILTIN_JUMPS, void* [5], ucontext_t> registers = {};
    bool saved = false;
    const void* bottom = nullptr;  // of its stack, which AddressSanitizer must be told
    std::size_t bytes = 0;
    void* fake_stack = nullptr;
  };

  [[gnu::noinline]] static void transfer(place& from, place& to) {
    from.saved = true;
#if CB_BUILTIN_JUMPS
    if (__builtin_setjmp(from.registers) == 0) jump(from, to);
    // Or clang would give up this frame before the jump, with the registers in it.
    asm volatile("");
#else
    jump(from, to);
#endif
    arrive(from);
  }

  [[gnu::noinline, gnu::no_sanitize_address]] static void jump([[maybe_unused]] place& from,
                                                               place& to) {
#ifdef CB_ADDRESS_SANITIZER
    __sanitizer_start_switch_fiber(&from.fake_stack, to.bottom, to.bytes);
#endif
#if CB_BUILTIN_JUMPS
    if (to.saved) __builtin_longjmp(to.registers, 1);
    setcontext(&start());
#else
    swapcontext(&from.registers, to.saved ? &to.registers : &start());
#endif
  }

  /// Stacks that all began at the end of a page would fight over a few lines of the cache.
  static std::size_t next_stagger() {
    constexpr std::size_t step = 7 * 64, most = 32 << 10;
    static std::size_t made = 0;
    return made++ * step % most;
  }

  /// The registers with which the running fiber begins.
  static const ucontext_t& start() {
    static ucontext_t registers;
    getcontext(&registers);
    registers.uc_stack.ss_sp = running->stack_.bytes().data();
    registers.uc_stack.ss_size = stack_bytes - next_stagger();
    makecontext(&registers, begin, 0);
    return registers;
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
