// Moving aligned 16-byte words, or parts of them, between global and shared memory.
#pragma once

#include <cb/core/operand/register_array.cuh>
#include <cb/core/runtime/backend.cuh>

namespace cb::detail {

inline constexpr int word_bytes = widest_access;

/// The least that memory reads or writes.
inline constexpr int sector_bytes = 32;

template <int Bytes>
__device__ void copy_aligned(char* to, const char* from) {
  *reinterpret_cast<aligned_word<Bytes>*>(to) = *reinterpret_cast<const aligned_word<Bytes>*>(from);
}

/// Copies the bytes [begin, end) of a word, which aren't all of it, in the fewest aligned pieces:
/// growing ones at first, then shrinking ones. Both bounds are multiples of `Size`.
template <int Size>
__device__ void copy_part_of_word(char* to, const char* from, int& begin, int end) {
  if constexpr (Size < word_bytes) {
    const auto copy_piece = [&] {
      if (begin + Size > end) return;
      detail::copy_aligned<Size>(to + begin, from + begin);
      begin += Size;
    };
    if ((begin & Size) != 0) copy_piece();
    detail::copy_part_of_word<2 * Size>(to, from, begin, end);
    copy_piece();
  }
}

/// Stands in for `cp.async`. An older GPU stores the word at once, and the emulator at the wait.
template <class Word>
__device__ void deliver_word(Word* shared, const Word& word) {
#if CB_CUDA
  *shared = word;
#else
  detail::emulate_copy_async(shared, word);
#endif
}

/// From sm_80 on, `cp.async` takes a word to shared memory with no stop in a register, so a thread
/// can have any number in flight. With `whole_line`, the L2 cache fetches all of the word's line.
__device__ inline void start_loading_word(char* shared, const char* global,
                                          [[maybe_unused]] bool whole_line) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  const auto to = static_cast<unsigned>(__cvta_generic_to_shared(shared));
  if (whole_line) {
    asm volatile("cp.async.cg.shared.global.L2::128B [%0], [%1], 16;" ::"r"(to), "l"(global)
                 : "memory");
  } else {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(to), "l"(global) : "memory");
  }
#else
  // A word may reach past what its block uses, into what another block is writing.
  using word = aligned_word<word_bytes>;
  detail::deliver_word(reinterpret_cast<word*>(shared),
                       detail::read_partly_unused(reinterpret_cast<const word*>(global)));
#endif
}

/// The same for one aligned element. Under 4 bytes there is no such instruction.
template <class T>
__device__ void start_loading_element(T* shared, const T* global) {
  if constexpr (sizeof(T) == 4 || sizeof(T) == 8) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
    const auto to = static_cast<unsigned>(__cvta_generic_to_shared(shared));
    asm volatile("cp.async.ca.shared.global [%0], [%1], %2;" ::"r"(to), "l"(global), "n"(sizeof(T))
                 : "memory");
#else
    using word = aligned_word<sizeof(T)>;
    detail::deliver_word(reinterpret_cast<word*>(shared),
                         word(*reinterpret_cast<const word*>(global)));
#endif
  } else {
    ::new (static_cast<void*>(shared)) T(*global);
  }
}

/// Waits for this thread's words.
__device__ inline void wait_for_words() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_all;" ::: "memory");
#elif !CB_CUDA
  emulate_commit_copies();
  emulate_wait_for_copies(0);
#endif
}

}  // namespace cb::detail
