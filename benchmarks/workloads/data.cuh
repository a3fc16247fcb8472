// Random operands, in the kind of memory that the user chose.
#pragma once

#include <cb/compare/race.cuh>
#include <cb/compare/table.cuh>
#include <cb/cpu/threads.cuh>
#include <cb/memory.cuh>

#include "suite.cuh"

// The 16-bit floats come with the CUDA toolkit, whose headers need no GPU.
#if __has_include(<cuda_bf16.h>)
#define CB_HAS_FLOAT16
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#endif

namespace bench {

using cb::detail::convert;

/// A function of the index, so the host can tell any element without a copy. Reals are uniform on
/// [low, 1).
template <class T>
struct random_values {
  std::uint64_t seed;
  float low = -1;
  index_t tiny_every = 0;  // if not 0, how often an element is 1e-20

  __host__ __device__ T operator()(index_t i) const {
    std::uint64_t bits = (static_cast<std::uint64_t>(i) + (seed << 40)) * 0x9e3779b97f4a7c15U;
    bits = (bits ^ bits >> 32) * 0xd6e8feb86659fd93U;
    bits = (bits ^ bits >> 32) * 0xd6e8feb86659fd93U;
    if constexpr (std::integral<T>) {
      return static_cast<T>(static_cast<std::int64_t>(bits) >> (sizeof(T) == 1 ? 56 : 48));
    } else if constexpr (cb::detail::standard_complex<T>) {
      const random_values<typename T::value_type> part{seed, low};
      return {part(2 * i), part(2 * i + 1)};
    } else {
      if (tiny_every > 0 && i % tiny_every == 0) return T(1e-20F);
      return T(low + (1 - low) * 0x1p-24F * static_cast<float>(bits >> 40));
    }
  }
};

template <class T>
struct fill_with {
  random_values<T> values;
  T* out;

  __device__ void operator()(index_t /*share*/, cb::detail::stepping indices) const {
    for (const index_t i : indices) out[i] = values(i);
  }
};

inline void copy_bytes(void* to, const void* from, std::size_t bytes, cb::stream_view stream = {}) {
  if (cb::on_gpu)
    return cb::detail::copy_bytes({.call = "compare", .stream = stream}, to, from, bytes);
  // One `memcpy` would use one core.
  const auto size = static_cast<index_t>(bytes);
  cb::detail::parallel_chunks(size, size / cb::detail::host_threads() + 4096,
                              [&](index_t first, index_t last) {
                                std::memcpy(static_cast<char*>(to) + first,
                                            static_cast<const char*>(from) + first, last - first);
                              });
}

template <class T>
class array {
 public:
  explicit array(index_t count, memory placement = memory::device) : placement_(placement) {
    const auto size = static_cast<std::size_t>(count);
    if (placement == memory::device) own(cb::uninitialized_vector<T>(size));
    if (placement == memory::pinned) own(cb::pinned_vector<T>(size));
    if (placement == memory::unified || placement == memory::prefetched)
      own(thrust::universal_vector<T>(size));
  }
  array(index_t count, random_values<T> values, memory placement = memory::device)
      : array(count, placement) {
    cb::detail::for_each_share({.call = "compare", .stream = {}}, count,
                               fill_with<T>{values, all.data()});
  }
  explicit array(const std::vector<T>& host) : array(static_cast<index_t>(host.size())) {
    copy_bytes(all.data(), host.data(), bytes());
  }

  template <class... Extents>
  auto as(Extents... extents) const {
    return cb::view(all, extents...);
  }
  std::size_t bytes() const { return static_cast<std::size_t>(all.size()) * sizeof(T); }

  /// Unified memory starts each run on the host, as if just written there.
  void place(cb::stream_view stream) const {
    if (placement_ == memory::unified) cb::prefetch(cb::on(stream), all, cb::location::host);
    if (placement_ == memory::prefetched) cb::prefetch(cb::on(stream), all);
  }

  cb::tensor_view<T, 1> all;

 private:
  template <class Vector>
  void own(Vector vector) {
    auto owner = std::make_shared<Vector>(std::move(vector));
    all = cb::view(*owner);
    storage_ = std::move(owner);
  }

  memory placement_;
  std::shared_ptr<void> storage_;
};

/// `f(i)` for each i, worked out on the host's threads.
template <class T, class F>
std::vector<T> on_host(index_t count, F f) {
  std::vector<T> values(static_cast<std::size_t>(count));
  cb::detail::parallel_chunks(count, cb::detail::ceil_div(count, 256),
                              [&](index_t first, index_t last) {
                                for (index_t i = first; i < last; ++i)
                                  values[static_cast<std::size_t>(i)] = f(i);
                              });
  return values;
}

template <class T>
constexpr const char* type_name() {
  if (std::same_as<T, __half>) return "f16";
  if (std::same_as<T, __nv_bfloat16>) return "bf16";
  if (cb::detail::float8<T>) return std::same_as<T, __nv_fp8_e4m3> ? "e4m3" : "e5m2";
  if (cb::detail::standard_complex<T>) return sizeof(T) == 8 ? "c32" : "c64";
  if (std::floating_point<T>) return sizeof(T) == 4 ? "f32" : "f64";
  if (sizeof(T) == 1) return std::is_signed_v<T> ? "i8" : "u8";
  return sizeof(T) == 2 ? "u16" : "i32";
}

}  // namespace bench
