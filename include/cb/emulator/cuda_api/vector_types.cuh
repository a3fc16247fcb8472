// `float4` and its kin, with their `make_` functions.
#pragma once

#include <cb/emulator/dim3.cuh>

#ifdef CB_HAS_TOOLKIT
#include <vector_functions.h>
#else

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types
#define CB_MAKE_3(name, T) \
  inline name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; }

// Vectors of 2 and 4 are aligned, so that one instruction can move them. `uint3` exists already.
#define CB_VECTORS_BUT_3(name, T)                                               \
  struct name##1 { T x; };                                                      \
  struct alignas(2 * sizeof(T)) name##2 { T x, y; };                            \
  struct alignas(sizeof(T) < 4 ? 4 * sizeof(T) : 16) name##4 { T x, y, z, w; }; \
  inline name##1 make_##name##1(T x) { return {x}; }                            \
  inline name##2 make_##name##2(T x, T y) { return {x, y}; }                    \
  inline name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }

#define CB_VECTORS(name, T)      \
  CB_VECTORS_BUT_3(name, T)      \
  struct name##3 { T x, y, z; }; \
  CB_MAKE_3(name, T)

// CUDA 13 names the alignment of its widest vectors.
#define CB_WIDE_VECTORS(name, T)                    \
  struct alignas(16) name##4_16a { T x, y, z, w; }; \
  struct alignas(32) name##4_32a { T x, y, z, w; };
// NOLINTEND(bugprone-macro-parentheses)

CB_VECTORS(char, signed char)
CB_VECTORS(uchar, unsigned char)
CB_VECTORS(short, short)
CB_VECTORS(ushort, unsigned short)
CB_VECTORS(int, int)
CB_VECTORS_BUT_3(uint, unsigned)
CB_MAKE_3(uint, unsigned)
CB_VECTORS(long, long)
CB_VECTORS(ulong, unsigned long)
CB_VECTORS(longlong, long long)
CB_VECTORS(ulonglong, unsigned long long)
CB_VECTORS(float, float)
CB_VECTORS(double, double)
CB_WIDE_VECTORS(long, long)
CB_WIDE_VECTORS(ulong, unsigned long)
CB_WIDE_VECTORS(longlong, long long)
CB_WIDE_VECTORS(ulonglong, unsigned long long)
CB_WIDE_VECTORS(double, double)

#undef CB_WIDE_VECTORS
#undef CB_VECTORS
#undef CB_VECTORS_BUT_3
#undef CB_MAKE_3
#endif
