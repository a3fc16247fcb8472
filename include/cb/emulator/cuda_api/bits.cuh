// CUDA's bit casts and bit tricks, and its loads and stores with a hint for the cache.
#pragma once

#include <cb/emulator/cuda_api/vector_types.cuh>

// NOLINTBEGIN(bugprone-reserved-identifier): the names are CUDA's
#define CB_LOAD(name)     \
  template <class T>      \
  T name(const T* from) { \
    return *from;         \
  }
#define CB_STORE(name)            \
  template <class T, class Value> \
  void name(T* to, Value value) { \
    *to = value;                  \
  }
CB_LOAD(__ldg)
CB_LOAD(__ldca)
CB_LOAD(__ldcg)
CB_LOAD(__ldcs)
CB_LOAD(__ldcv)
CB_LOAD(__ldlu)
CB_STORE(__stcg)
CB_STORE(__stcs)
CB_STORE(__stwb)
CB_STORE(__stwt)
#undef CB_LOAD
#undef CB_STORE

inline int __float_as_int(float x) { return __builtin_bit_cast(int, x); }
inline unsigned __float_as_uint(float x) { return __builtin_bit_cast(unsigned, x); }
inline float __int_as_float(int x) { return __builtin_bit_cast(float, x); }
inline float __uint_as_float(unsigned x) { return __builtin_bit_cast(float, x); }
inline long long __double_as_longlong(double x) { return __builtin_bit_cast(long long, x); }
inline double __longlong_as_double(long long x) { return __builtin_bit_cast(double, x); }
inline int __double2hiint(double x) { return static_cast<int>(__double_as_longlong(x) >> 32); }
inline int __double2loint(double x) { return static_cast<int>(__double_as_longlong(x)); }
inline double __hiloint2double(int high, int low) {
  return __builtin_bit_cast(double, 1ULL * unsigned(high) << 32 | unsigned(low));
}

inline int __popcll(unsigned long long bits) { return __builtin_popcountll(bits); }
inline int __clzll(long long bits) {
  return bits == 0 ? 64 : __builtin_clzll(static_cast<unsigned long long>(bits));
}
inline int __ffsll(long long bits) { return __builtin_ffsll(bits); }

inline unsigned long long __brevll(unsigned long long bits) {
  unsigned long long reversed = 0;
  for (int bit = 0; bit < 64; ++bit) reversed = reversed << 1 | (bits >> bit & 1);
  return reversed;
}
inline unsigned __brev(unsigned bits) { return static_cast<unsigned>(__brevll(bits) >> 32); }

inline unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift) {
  return static_cast<unsigned>((1ULL * high << 32 | low) << shift % 32 >> 32);
}
inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift) {
  return static_cast<unsigned>((1ULL * high << 32 | low) >> shift % 32);
}

/// Each hexadecimal digit of `selector` picks one of the eight bytes.
inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selector) {
  unsigned picked = 0;
  for (int byte = 0; byte < 4; ++byte) {
    const unsigned from = selector >> 4 * byte & 7;
    picked |= ((from < 4 ? low : high) >> 8 * (from % 4) & 0xff) << 8 * byte;
  }
  return picked;
}

inline int __mulhi(int x, int y) { return static_cast<int>(1LL * x * y >> 32); }
inline unsigned __umulhi(unsigned x, unsigned y) {
  return static_cast<unsigned>(1ULL * x * y >> 32);
}
inline unsigned long long __umul64hi(unsigned long long x, unsigned long long y) {
  return static_cast<unsigned long long>(__uint128_t{x} * y >> 64);
}
inline int __mul24(int x, int y) { return static_cast<int>(1LL * (x << 8 >> 8) * (y << 8 >> 8)); }
inline unsigned __umul24(unsigned x, unsigned y) { return (x & 0xffffff) * (y & 0xffffff); }

inline unsigned __sad(int x, int y, unsigned sum) {
  return sum + (x < y ? unsigned(y) - unsigned(x) : unsigned(x) - unsigned(y));
}
inline unsigned __usad(unsigned x, unsigned y, unsigned sum) {
  return sum + (x < y ? y - x : x - y);
}

/// Adds the dot product of two sets of four bytes.
inline unsigned __dp4a(unsigned x, unsigned y, unsigned sum) {
  for (int shift = 0; shift < 32; shift += 8) sum += (x >> shift & 0xff) * (y >> shift & 0xff);
  return sum;
}
inline int __dp4a(int x, int y, int sum) {
  int dot = 0;
  for (int shift = 0; shift < 32; shift += 8)
    dot += static_cast<signed char>(x >> shift) * static_cast<signed char>(y >> shift);
  return static_cast<int>(unsigned(sum) + unsigned(dot));
}
inline int __dp4a(char4 x, char4 y, int sum) {
  return __dp4a(__builtin_bit_cast(int, x), __builtin_bit_cast(int, y), sum);
}
inline unsigned __dp4a(uchar4 x, uchar4 y, unsigned sum) {
  return __dp4a(__builtin_bit_cast(unsigned, x), __builtin_bit_cast(unsigned, y), sum);
}
// NOLINTEND(bugprone-reserved-identifier)
