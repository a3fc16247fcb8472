// A vector is a few neighbouring elements in one thread's registers: as many as one instruction
// moves.
#pragma once

#include <cb/core/operand/register_array.cuh>

namespace cb::detail {

/// Whether N elements of T make one load or store of 4, 8 or 16 bytes.
template <class T, int N>
inline constexpr bool is_one_word =
    N > 1 && std::is_trivially_copyable_v<T> && !std::is_empty_v<T> &&
    (N * sizeof(T) == 4 || N * sizeof(T) == 8 || N * sizeof(T) == 16);

/// Whether several of them share a register.
template <class T, int N>
inline constexpr bool is_packed = is_one_word<T, N> && sizeof(T) < 4;

template <std::size_t Bytes>
using unsigned_of =
    std::conditional_t<Bytes == 8, std::uint64_t, typename aligned_word<lesser(Bytes, 4)>::part>;

template <class T>
CB_HOST_DEVICE unsigned_of<sizeof(T)> bits_of(const T& x) {
  unsigned_of<sizeof(T)> bits = 0;
  memcpy(&bits, &x, sizeof(T));
  return bits;
}

/// Like `std::bit_cast`, but a `To` needs no default constructor, and may be the shorter.
template <class To, class From>
__device__ To from_bits(const From& bits) {
  register_array<To, 1> value;
  memcpy(static_cast<void*>(&value), &bits, sizeof(To));
  return value[0];
}

/// What a thread holds where it has no value. Were it left unset, the compiler would keep its
/// registers free from the start of the kernel.
template <class T>
__device__ T zero_bits() {
  register_array<T, 1> value;
  memset(static_cast<void*>(&value), 0, sizeof(T));
  return value[0];
}

template <class T, int N>
struct register_vector {
  static constexpr int size = N;
  register_array<T, N> elements;

  /// {f(0), ..., f(N - 1)}
  template <class F>
  __device__ static register_vector of(const F& f) {
    return {detail::make_array<T, N>(f)};
  }
  __device__ const T& operator[](int e) const { return elements[e]; }
};

/// Left to itself, the compiler would give each narrow element a register of its own.
template <class T, int N>
  requires is_packed<T, N>
struct register_vector<T, N> {
  using bits = unsigned_of<sizeof(T)>;
  static constexpr int size = N, per_register = 4 / sizeof(T), registers = N / per_register,
                       element_bits = 8 * sizeof(T);
  std::uint32_t parts[registers];

  template <class F>
  __device__ static register_vector of(const F& f) {
    register_vector result{};
    CB_UNROLL
    for (int e = 0; e < N; ++e)
      result.parts[e / per_register] |= std::uint32_t{detail::from_bits<bits>(T(f(e)))}
                                        << (e % per_register * element_bits);
    return result;
  }

  __device__ T operator[](int e) const {
    return detail::from_bits<T>(
        static_cast<bits>(parts[e / per_register] >> (e % per_register * element_bits)));
  }

  __device__ register_vector reversed() const {
    register_vector result;
    CB_UNROLL
    for (int r = 0; r < registers; ++r) {
      std::uint32_t part = parts[registers - 1 - r];
#ifdef __CUDA_ARCH__
      part = __byte_perm(part, 0, sizeof(T) == 1 ? 0x0123 : 0x1032);
#else
      part = sizeof(T) == 1 ? __builtin_bswap32(part) : part >> 16 | part << 16;
#endif
      result.parts[r] = part;
    }
    return result;
  }
};

template <class T>
__device__ register_vector<T, 1> vector_of_one(const T& value) {
  return register_vector<T, 1>::of([&](int /*only*/) { return value; });
}

template <class T, int N>
__device__ register_vector<T, N> vector_from(const register_array<T, N>& values) {
  if constexpr (is_packed<T, N>) {
    return detail::from_bits<register_vector<T, N>>(values);
  } else {
    return {values};
  }
}

template <class T, int N>
__device__ register_array<T, N> unpacked(const register_vector<T, N>& v) {
  if constexpr (is_packed<T, N>) {
    return detail::make_array<T, N>([&](int e) { return v[e]; });
  } else {
    return v.elements;
  }
}

/// The 32 bits that start `bytes` into `low`, and go on into `high`.
__device__ inline std::uint32_t funnel_shift(std::uint32_t low, std::uint32_t high, int bytes) {
#ifdef __CUDA_ARCH__
  return __funnelshift_r(low, high, 8 * bytes);
#else
  return static_cast<std::uint32_t>((std::uint64_t{high} << 32 | low) >> 8 * bytes);
#endif
}

/// Byte k of the result is the one that the k-th hexadecimal digit of `selector` names, of the
/// eight in `low` and `high`.
__device__ inline std::uint32_t permute_bytes(std::uint32_t low, std::uint32_t high,
                                              unsigned selector) {
#ifdef __CUDA_ARCH__
  std::uint32_t result;  // `__byte_perm` would first clear the digits' top bits
  asm("prmt.b32 %0, %1, %2, %3;" : "=r"(result) : "r"(low), "r"(high), "r"(selector));
  return result;
#else
  std::uint32_t result = 0;
  for (int k = 0; k < 4; ++k)
    result |= static_cast<std::uint32_t>(
                  (std::uint64_t{high} << 32 | low) >> 8 * (selector >> 4 * k & 7) & 0xff)
              << 8 * k;
  return result;
#endif
}

}  // namespace cb::detail
