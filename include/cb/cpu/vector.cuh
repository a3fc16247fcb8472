// A CPU's vector instructions. A kernel is written once, in the compiler's vector types, and built
// for each instruction set. The processor that runs the program picks one, so users need no flag.
#pragma once

#include <cb/core/runtime/arithmetic.cuh>

#include <cstring>
#include <memory>

#if defined(__GNUC__) && !defined(__clang__) && !defined(__NVCC__)
#define CB_GCC_PRAGMA(text) _Pragma(#text)
#else
#define CB_GCC_PRAGMA(text)  // clang needs no telling, and nvcc builds none of this
#endif
#define CB_HOST_UNROLL(n) CB_GCC_PRAGMA(GCC unroll n)
#define CB_INDEPENDENT CB_GCC_PRAGMA(GCC ivdep)

namespace cb::detail {

/// `baseline` is what the build may take for granted: SSE2 on x86, and Neon on Arm.
enum class instruction_set : std::uint8_t { baseline, avx2, avx512 };

inline instruction_set widest_instruction_set() {
#if defined(__x86_64__) && !CB_CUDA
  __builtin_cpu_init();  // in case a static's constructor is asking
  if (__builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq") &&
      __builtin_cpu_supports("avx512bw"))
    return instruction_set::avx512;
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return instruction_set::avx2;
#endif
  return instruction_set::baseline;
}

/// Tests set it to each of the narrower ones too.
inline instruction_set& instruction_set_in_use() {
  static instruction_set chosen = widest_instruction_set();
  return chosen;
}

template <int Bytes, int Registers>
struct vector_unit {
  static constexpr int bytes = Bytes, registers = Registers;
};

template <class T, int Bytes>
struct vector_of {
  using type __attribute__((vector_size(Bytes))) = T;
};

/// It has the arithmetic operators, lane by lane. Pass it by reference: by value, its place would
/// depend on the instruction set.
template <class T, int Bytes>
using host_vector = typename vector_of<T, Bytes>::type;

/// At any alignment.
template <class Vector, class T>
void load_vector(Vector& to, const T* from) {
  std::memcpy(&to, from, sizeof(Vector));
}
template <class T, class Vector>
void store_vector(T* to, const Vector& from) {
  std::memcpy(static_cast<void*>(to), &from, sizeof(Vector));
}

/// Uninitialised. If it is large, it starts on a cache line.
template <class T>
class host_buffer {
 public:
  explicit host_buffer(index_t count) {
    const auto bytes = static_cast<std::size_t>(count) * sizeof(T);
    const std::align_val_t alignment{greater<std::size_t>(alignof(T), bytes < 4096 ? 16 : 64)};
    data_ = {static_cast<T*>(::operator new(bytes, alignment)), release{alignment}};
  }
  T* data() const { return data_.get(); }

 private:
  struct release {
    std::align_val_t alignment;
    void operator()(T* data) const { ::operator delete(data, alignment); }
  };
  std::unique_ptr<T, release> data_;
};

// `flatten` inlines all that `f` calls, which is thereby compiled for the instruction set too.
#if defined(__x86_64__) && !CB_CUDA
template <class F>
[[gnu::flatten, gnu::target("avx2,fma")]] auto with_avx2(const F& f) {
  return f(vector_unit<32, 16>{});
}
template <class F>
[[gnu::flatten, gnu::target("avx512vl,avx512dq,avx512bw,fma")]] auto with_avx512(const F& f) {
  return f(vector_unit<64, 32>{});
}
using baseline_unit = vector_unit<16, 16>;
#else
using baseline_unit = vector_unit<16, 32>;
#endif

template <class F>
[[gnu::flatten]] auto with_baseline(const F& f) {
  return f(baseline_unit{});
}

/// Returns `f(vector_unit)`.
template <class F>
auto with_vector_unit(const F& f) {
#if defined(__x86_64__) && !CB_CUDA
  if (instruction_set_in_use() == instruction_set::avx512) return detail::with_avx512(f);
  if (instruction_set_in_use() == instruction_set::avx2) return detail::with_avx2(f);
#endif
  return detail::with_baseline(f);
}

// g++ vectorises a loop only once those inside it are unrolled, which at -O2 it won't do.
#if defined(__x86_64__) && defined(__OPTIMIZE__) && !defined(__clang__) && !CB_CUDA
template <class F>
[[gnu::flatten, gnu::optimize("O3"), gnu::target("avx2,fma")]] void unrolled_with_avx2(const F& f) {
  f();
}
/// It keeps to half of each register. Neighbours are misaligned, and every load of a whole one
/// would straddle two cache lines.
template <class F>
[[gnu::flatten, gnu::optimize("O3"),
  gnu::target("avx512vl,avx512dq,avx512bw,fma,prefer-vector-width=256")]] void
unrolled_with_avx512(const F& f) {
  f();
}

/// As `with_vector_unit`, for code of a user's that may have short loops of its own.
template <class F>
void with_loops_unrolled(const F& f) {
  if (instruction_set_in_use() == instruction_set::avx512) return detail::unrolled_with_avx512(f);
  if (instruction_set_in_use() == instruction_set::avx2) return detail::unrolled_with_avx2(f);
  detail::with_baseline([&](baseline_unit /*unit*/) { f(); });
}
#else
template <class F>
void with_loops_unrolled(const F& f) {
  detail::with_vector_unit([&](auto /*unit*/) { f(); });
}
#endif

/// Transposes a square whose rows are 16 bytes, of elements of 4 or 8. Pitches count elements.
template <class T>
  requires(sizeof(T) == 4 || sizeof(T) == 8)
void transpose_square(T* to, index_t to_pitch, const T* from, index_t from_pitch) {
  constexpr int side = 16 / sizeof(T);
  host_vector<std::conditional_t<side == 4, std::uint32_t, std::uint64_t>, 16> row[side];
  CB_HOST_UNROLL(4)
  for (int r = 0; r < side; ++r) detail::load_vector(row[r], from + r * from_pitch);
  if constexpr (side == 2) {
    detail::store_vector(to, __builtin_shufflevector(row[0], row[1], 0, 2));
    detail::store_vector(to + to_pitch, __builtin_shufflevector(row[0], row[1], 1, 3));
  } else {
    const auto top_left = __builtin_shufflevector(row[0], row[1], 0, 4, 1, 5),
               top_right = __builtin_shufflevector(row[0], row[1], 2, 6, 3, 7),
               bottom_left = __builtin_shufflevector(row[2], row[3], 0, 4, 1, 5),
               bottom_right = __builtin_shufflevector(row[2], row[3], 2, 6, 3, 7);
    detail::store_vector(to, __builtin_shufflevector(top_left, bottom_left, 0, 1, 4, 5));
    detail::store_vector(to + to_pitch, __builtin_shufflevector(top_left, bottom_left, 2, 3, 6, 7));
    detail::store_vector(to + 2 * to_pitch,
                         __builtin_shufflevector(top_right, bottom_right, 0, 1, 4, 5));
    detail::store_vector(to + 3 * to_pitch,
                         __builtin_shufflevector(top_right, bottom_right, 2, 3, 6, 7));
  }
}

}  // namespace cb::detail
