// `cp.async`. Its place in shared memory has every bit set until its own thread waits for it.
#pragma once

#include <cb/emulator/instructions/common.cuh>

namespace cb::detail {

/// `word` is what the thread has just read from global memory.
template <class Word>
void emulate_copy_async(Word* to, const Word& word) {
  Word poison = word;
  std::memset(static_cast<void*>(&poison), 0xff, sizeof(Word));
  *to = poison;  // which a tracer counts as the write
  const unobserved quiet;
  running_emulator().thread().copies.start([to, word] { *to = word; });
}

inline void emulate_commit_copies() {
  const unobserved quiet;
  running_emulator().thread().copies.commit();
}

inline void emulate_wait_for_copies(int still_pending) {
  const unobserved quiet;
  running_emulator().thread().copies.finish_all_but(still_pending);
}

}  // namespace cb::detail
