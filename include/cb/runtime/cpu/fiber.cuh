// A fiber is a stack of its own, so an emulated thread can stop at a barrier and go on later.
#pragma once

#include <sys/mman.h>
#include <ucontext.h>

#include <cstddef>
#include <new>

#if __has_include(<sanitizer/asan_interface.h>)
#include <sanitizer/asan_interface.h>
#if __has_feature(address_sanitizer) || defined(__SANITIZE_ADDRESS__)
#define CB_ADDRESS_SANITIZER
#endif
#endif

namespace cb::detail {

class fiber {
 public:
  /// `body` must never return.
  explicit fiber(void (*body)()) : body_(body) {
    stack_ = mmap(nullptr, stack_bytes, PROT_READ | PROT_WRITE,
                  MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (stack_ == MAP_FAILED) throw std::bad_alloc();
    mprotect(stack_, guard_bytes, PROT_NONE);
    inside_.bottom = stack_;
    inside_.bytes = stack_bytes;
  }
  fiber(const fiber&) = delete;
  fiber& operator=(const fiber&) = delete;
  ~fiber() {
#ifdef CB_ADDRESS_SANITIZER
    ASAN_UNPOISON_MEMORY_REGION(stack_, stack_bytes);
#endif
    munmap(stack_, stack_bytes);
  }

  /// Runs the fiber until it calls `suspend`.
  void resume() {
    running = this;
    transfer(outside_, inside_);
  }

  static void suspend() { transfer(running->inside_, running->outside_); }

 private:
  static constexpr std::size_t stack_bytes = std::size_t{1} << 20;
  static constexpr std::size_t guard_bytes = std::size_t{64} << 10;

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
    start.uc_stack.ss_sp = running->stack_;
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
  void* stack_;
  place inside_, outside_;
};

}  // namespace cb::detail
