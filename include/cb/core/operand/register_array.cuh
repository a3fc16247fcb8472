// A few values in registers. If they are neighbours in memory, one instruction moves them all: a
// vectorized access.
#pragma once

#include <cb/core/runtime/arithmetic.cuh>

#include <cstring>
#include <new>

namespace cb::detail {

/// The most that one thread loads or stores at once.
inline constexpr std::size_t widest_access = 16;

/// The most that a warp gets from the L2 cache with one request.
inline constexpr int cache_line_bytes = 128;

/// Copies a value to memory that may hold none yet. Within a generic lambda, nvcc 13.0 can't read
/// this `new` if T is an aggregate.
template <class T>
CB_HOST_DEVICE void construct(T* place, const std::type_identity_t<T>& value) {
  ::new (static_cast<void*>(place)) T(value);
}

/// Like `std::array`, but it constructs nothing, so T needs no default constructor.
template <class T, int N>
struct register_array {
  static constexpr int size = N;
  union {
    T items[N];
  };

  // NOLINTNEXTLINE(modernize-use-equals-default): that would be deleted
  CB_HOST_DEVICE register_array() {}
  CB_HOST_DEVICE T& operator[](int i) { return items[i]; }
  CB_HOST_DEVICE const T& operator[](int i) const { return items[i]; }

  /// Unlike assignment, this starts the element's life, and asks only for a copy constructor.
  CB_HOST_DEVICE void set(int i, const T& value) { ::new (static_cast<void*>(items + i)) T(value); }
};

/// The array {f(0), ..., f(N - 1)}.
template <class T, int N, class F>
CB_HOST_DEVICE register_array<T, N> make_array(F f) {
  register_array<T, N> result;
  CB_UNROLL
  for (int i = 0; i < N; ++i) result.set(i, f(i));
  return result;
}

template <std::size_t Bytes>
struct __attribute__((aligned(Bytes), may_alias)) aligned_word {
  using part = std::conditional_t<(Bytes >= 4), std::uint32_t,
                                  std::conditional_t<Bytes == 2, std::uint16_t, std::uint8_t>>;
  part parts[Bytes / sizeof(part)];
};

/// Whether N neighbouring T make whole words, which can be moved as such when aligned.
template <class T, int N>
inline constexpr bool makes_words = N > 1 && widest_access % sizeof(T) == 0;

template <class T, int N>
using word_of = aligned_word<lesser(sizeof(T) * N, widest_access)>;

/// If the elements make words, `from` must be aligned for them.
template <int N, class T>
CB_HOST_DEVICE register_array<T, N> load_array(const T* from) {
  register_array<T, N> result;
  if constexpr (makes_words<T, N>) {
    using word = word_of<T, N>;
    CB_UNROLL
    for (int i = 0; i < N; i += int{sizeof(word) / sizeof(T)}) {
      const word bits = *reinterpret_cast<const word*>(from + i);
      memcpy(static_cast<void*>(&result[i]), &bits, sizeof(word));
    }
  } else {
    CB_UNROLL
    for (int i = 0; i < N; ++i) result.set(i, from[i]);
  }
  return result;
}

template <int N, class T>
CB_HOST_DEVICE void store_array(T* to, const register_array<T, N>& values) {
  if constexpr (makes_words<T, N>) {
    using word = word_of<T, N>;
    CB_UNROLL
    for (int i = 0; i < N; i += int{sizeof(word) / sizeof(T)}) {
      word bits;
      memcpy(&bits, &values[i], sizeof(word));
      *reinterpret_cast<word*>(to + i) = bits;
    }
  } else {
    CB_UNROLL
    for (int i = 0; i < N; ++i) to[i] = values[i];
  }
}

}  // namespace cb::detail
