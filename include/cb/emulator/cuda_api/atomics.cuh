// The atomics that `emulator/intrinsics.cuh` lacks.
#pragma once

#include <cb/emulator/intrinsics.cuh>

/// Counts from 0 up to `last`, and then starts again.
inline unsigned atomicInc(unsigned* at, unsigned last) {
  return cb::detail::emulate_atomic(at, [&](unsigned old) { return old >= last ? 0 : old + 1; });
}
inline unsigned atomicDec(unsigned* at, unsigned last) {
  return cb::detail::emulate_atomic(
      at, [&](unsigned old) { return old == 0 || old > last ? last : old - 1; });
}

// The emulator has only one scope.
#define CB_SCOPED(name)                      \
  template <class T, class... Values>        \
  T name##_block(T* at, Values... values) {  \
    return name(at, values...);              \
  }                                          \
  template <class T, class... Values>        \
  T name##_system(T* at, Values... values) { \
    return name(at, values...);              \
  }
CB_SCOPED(atomicAdd)
CB_SCOPED(atomicSub)
CB_SCOPED(atomicExch)
CB_SCOPED(atomicCAS)
CB_SCOPED(atomicMin)
CB_SCOPED(atomicMax)
CB_SCOPED(atomicAnd)
CB_SCOPED(atomicOr)
CB_SCOPED(atomicXor)
CB_SCOPED(atomicInc)
CB_SCOPED(atomicDec)
#undef CB_SCOPED
