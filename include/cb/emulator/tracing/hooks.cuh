// With `-fsanitize=thread`, g++ calls a hook before every access to memory, and on entering and
// leaving every function. ThreadSanitizer's library would define the hooks. It isn't linked, and
// these take its place, so an unchanged kernel tells an observer all that it does.
#pragma once

#include <cb/emulator/meetings.cuh>

namespace cb::detail {

// Whoever includes this file defines these: `profile_hooks.cuh`, or the runtime of `cb-nvcc`.
CB_UNTRACED inline void on_access(const volatile void* address, std::size_t bytes, access_kind kind,
                                  const void* code);
CB_UNTRACED inline bool wants_accesses();
CB_UNTRACED inline void on_call(const void* caller);
CB_UNTRACED inline void on_return();

/// For a struct of an odd size, or with little alignment. A GPU moves it in pieces.
CB_UNTRACED inline void on_range(void* address, std::size_t bytes, access_kind kind,
                                 const void* code) {
  const std::size_t piece = bytes % 4 == 0 ? 4 : bytes % 2 == 0 ? 2 : 1;
  for (std::size_t done = 0; wants_accesses() && done < bytes; done += piece)
    on_access(static_cast<char*>(address) + done, piece, kind, code);
}

CB_UNTRACED inline void on_fence(int order) {
  if (order >= __ATOMIC_RELEASE) emulate_fence();
}

CB_UNTRACED inline void on_update(const volatile void* address, std::size_t bytes, int order,
                                  const void* code) {
  on_fence(order);
  on_access(address, bytes, access_kind::atomic_write, code);
}

/// What `-fsanitize=alignment` tells its hook.
struct misaligned_access {
  struct type_name {
    std::uint16_t kind, size;
    char text[1];  // and the rest
  };

  const char* file;
  unsigned line, column;
  const type_name* type;
  unsigned char log_alignment;
};

}  // namespace cb::detail

// NOLINTBEGIN(bugprone-reserved-identifier, bugprone-macro-parentheses): the names are the
// compiler's
#define CB_HOOK extern "C" inline __attribute__((used, noinline)) CB_UNTRACED
#define CB_CALLER __builtin_return_address(0)

CB_HOOK void __tsan_init() {}
CB_HOOK void __tsan_vptr_update(void* /*at*/, void* /*table*/) {}

CB_HOOK void __tsan_func_entry(void* caller) { cb::detail::on_call(caller); }
CB_HOOK void __tsan_func_exit(void* /*unused*/) { cb::detail::on_return(); }

#define CB_ACCESS_HOOK(kind, bytes)                                             \
  CB_HOOK void __tsan_##kind##bytes(void* at) {                                 \
    cb::detail::on_access(at, bytes, cb::detail::access_kind::kind, CB_CALLER); \
  }
#define CB_ACCESS_HOOKS(kind)                                                  \
  CB_ACCESS_HOOK(kind, 1)                                                      \
  CB_ACCESS_HOOK(kind, 2)                                                      \
  CB_ACCESS_HOOK(kind, 4)                                                      \
  CB_ACCESS_HOOK(kind, 8)                                                      \
  CB_ACCESS_HOOK(kind, 16)                                                     \
  CB_HOOK void __tsan_##kind##_range(void* at, long bytes) {                   \
    cb::detail::on_range(at, bytes, cb::detail::access_kind::kind, CB_CALLER); \
  }
CB_ACCESS_HOOKS(read)
CB_ACCESS_HOOKS(write)

// An atomic's hook stands in for the operation, so it must do that too.
#define CB_UPDATE_HOOK(bits, T, name, builtin)                                    \
  CB_HOOK T __tsan_atomic##bits##_##name(volatile void* at, T value, int order) { \
    cb::detail::on_update(at, sizeof(T), order, CB_CALLER);                       \
    return builtin(static_cast<volatile T*>(at), value, __ATOMIC_SEQ_CST);        \
  }
#define CB_COMPARE_HOOK(bits, T, name)                                                             \
  CB_HOOK bool __tsan_atomic##bits##_##name(volatile void* at, void* expected, T value, int order, \
                                            int) {                                                 \
    cb::detail::on_update(at, sizeof(T), order, CB_CALLER);                                        \
    return __atomic_compare_exchange_n(static_cast<volatile T*>(at), static_cast<T*>(expected),    \
                                       value, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);          \
  }
#define CB_ATOMIC_HOOKS(bits, T)                                                           \
  CB_HOOK T __tsan_atomic##bits##_load(const volatile void* at, int /*order*/) {           \
    cb::detail::on_access(at, sizeof(T), cb::detail::access_kind::atomic_read, CB_CALLER); \
    return __atomic_load_n(static_cast<const volatile T*>(at), __ATOMIC_SEQ_CST);          \
  }                                                                                        \
  CB_HOOK void __tsan_atomic##bits##_store(volatile void* at, T value, int order) {        \
    cb::detail::on_update(at, sizeof(T), order, CB_CALLER);                                \
    __atomic_store_n(static_cast<volatile T*>(at), value, __ATOMIC_SEQ_CST);               \
  }                                                                                        \
  CB_UPDATE_HOOK(bits, T, exchange, __atomic_exchange_n)                                   \
  CB_UPDATE_HOOK(bits, T, fetch_add, __atomic_fetch_add)                                   \
  CB_UPDATE_HOOK(bits, T, fetch_sub, __atomic_fetch_sub)                                   \
  CB_UPDATE_HOOK(bits, T, fetch_and, __atomic_fetch_and)                                   \
  CB_UPDATE_HOOK(bits, T, fetch_or, __atomic_fetch_or)                                     \
  CB_UPDATE_HOOK(bits, T, fetch_xor, __atomic_fetch_xor)                                   \
  CB_COMPARE_HOOK(bits, T, compare_exchange_strong)                                        \
  CB_COMPARE_HOOK(bits, T, compare_exchange_weak)
CB_ATOMIC_HOOKS(8, std::uint8_t)
CB_ATOMIC_HOOKS(16, std::uint16_t)
CB_ATOMIC_HOOKS(32, std::uint32_t)
CB_ATOMIC_HOOKS(64, std::uint64_t)

CB_HOOK void __tsan_atomic_signal_fence(int /*order*/) {}
CB_HOOK void __tsan_atomic_thread_fence(int order) {
  cb::detail::on_fence(order);
  __atomic_thread_fence(__ATOMIC_SEQ_CST);
}

CB_HOOK void __ubsan_handle_type_mismatch_v1(void* details, void* /*address*/) {
  using namespace cb::detail;
  const unobserved quiet;
  const auto& access = *static_cast<const misaligned_access*>(details);
  if (emulator* const machine = emulator::if_inside_kernel())
    machine->fail(concatenate("a misaligned address at ", access.file, ":", access.line, ": ",
                              &access.type->text[0], " needs a multiple of ",
                              1 << access.log_alignment, " bytes"));
}
// NOLINTEND(bugprone-reserved-identifier, bugprone-macro-parentheses)
