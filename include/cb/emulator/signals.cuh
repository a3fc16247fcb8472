// While a kernel runs, a signal such as a segmentation fault ends the launch, not the program.
#pragma once

#include <cb/emulator/guarded_memory.cuh>

#include <unwind.h>

#include <array>
#include <csignal>

namespace cb::detail {

inline std::uintptr_t interrupted_stack_pointer(_Unwind_Context* frame) {
#ifdef __aarch64__  // where a signal's frame address lies on the handler's stack
  constexpr int sp = 31;
  return _Unwind_GetGR(frame, sp);
#else
  return _Unwind_GetCFA(frame);
#endif
}

/// The code that is running, and then its callers, as far as there is room.
struct backtrace {
  std::array<const void*, 32> calls{};
  std::size_t count = 0;
  const void* stack_pointer = nullptr;  // of the code that a signal interrupted

  static backtrace here() {
    backtrace trace;
    _Unwind_Backtrace(
        [](_Unwind_Context* frame, void* data) {
          auto& [calls, count, stack_pointer] = *static_cast<backtrace*>(data);
          int was_interrupted = 0;
          const auto next = _Unwind_GetIPInfo(frame, &was_interrupted);
          // NOLINTBEGIN(performance-no-int-to-ptr): the unwinder gives numbers
          if (was_interrupted != 0)
            stack_pointer = reinterpret_cast<const void*>(interrupted_stack_pointer(frame));
          calls[count++] = reinterpret_cast<const void*>(was_interrupted != 0 ? next : next - 1);
          // NOLINTEND(performance-no-int-to-ptr)
          return count < calls.size() ? _URC_NO_REASON : _URC_END_OF_STACK;
        },
        &trace);
    return trace;
  }
};

/// While it lives, `Handle(signal, address)` gets each fault first. It runs on `stack`, as the
/// thread's own may have run out. If it returns, the fault goes to the program's handler.
template <void (*Handle)(int, const void*)>
class fault_handler {
 public:
  explicit fault_handler(const guarded_memory& stack) {
    stack.allow_only(stack.bytes());  // a handler that jumped out left its frames marked
    stack_t own{};
    own.ss_sp = stack.bytes().data();
    own.ss_size = stack.bytes().size();
    sigaltstack(&own, &stack_before_);

    struct sigaction action{};
    action.sa_sigaction = on_signal;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER;
    for (std::size_t s = 0; s < signals.size(); ++s) {
      struct sigaction found{};
      sigaction(signals[s], &action, &found);
      if (found.sa_sigaction != on_signal) actions_before[s] = found;
    }
  }
  fault_handler(const fault_handler&) = delete;
  fault_handler& operator=(const fault_handler&) = delete;
  ~fault_handler() {
    restore_actions();
    sigaltstack(&stack_before_, nullptr);
  }

 private:
  static void restore_actions() {
    for (std::size_t s = 0; s < signals.size(); ++s)
      sigaction(signals[s], &actions_before[s], nullptr);
  }

  static void on_signal(int signal, siginfo_t* info, void* /*context*/) {
    Handle(signal, info->si_addr);
    restore_actions();  // the instruction runs again, and faults again
  }

  static constexpr std::array signals{SIGSEGV, SIGBUS, SIGFPE};
  static inline std::array<struct sigaction, signals.size()> actions_before{};
  stack_t stack_before_{};
};

}  // namespace cb::detail
