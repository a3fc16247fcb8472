// What the tests of PTX instructions share. Each runs on a GPU and on the emulator, against the
// same expected values, which holds the emulator to the hardware.
#pragma once

#include <cb/kernel.cuh>
#include <cb/tile/cluster.cuh>
#include <cb/tile/ptx/cp_async.cuh>
#include <cb/tile/ptx/mma.cuh>
#include <cb/tile/ptx/stmatrix.cuh>
#include <cb/tile/ptx/tma.cuh>
#include <cb/tile/ptx/warpgroup.cuh>
#include <cb/tile/ptx/wgmma.cuh>

#include "testing.cuh"

namespace testing {

namespace ptx = cb::detail::ptx;
using cb::detail::bf16_bits;
using cb::detail::shared_address;
using cb::detail::tensor_map;

// A kernel asks what it is being built for, and the host what the driver has loaded.
#if CB_CUDA
inline constexpr bool built_for_ampere = cb::detail::this_pass >= cb::detail::generation::ampere,
                      built_for_hopper = cb::detail::this_pass == cb::detail::generation::hopper;
static inline bool runs_ampere() {
  return cb::detail::tensor_generation() >= cb::detail::generation::ampere;
}
static inline bool runs_hopper() {
  return cb::detail::tensor_generation() == cb::detail::generation::hopper;
}
#else
inline constexpr bool built_for_ampere = true, built_for_hopper = true;
inline bool runs_ampere() { return true; }
inline bool runs_hopper() { return true; }
#endif

template <class T>
T element_from(index_t whole) {
  if constexpr (std::same_as<T, bf16_bits>) {
    return {static_cast<std::uint16_t>(std::bit_cast<std::uint32_t>(float(whole)) >> 16)};
  } else {
    return cb::detail::convert<T>(static_cast<float>(whole));
  }
}

/// A matrix of small whole numbers, which every type of operand holds exactly.
template <class T>
struct whole_numbers : mirrored<T, 2> {
  std::vector<index_t> numbers;

  whole_numbers(dice& die, index_t rows, index_t columns) : mirrored<T, 2>(dense(rows, columns)) {
    for_each_point(this->host.shape(), [&](const auto& at) {
      this->host[at] = element_from<T>(numbers.emplace_back(die.roll(-7, 7)));
    });
    this->upload();
  }

  /// Of row i, and row j of the other.
  template <class U>
  index_t dot(index_t i, const whole_numbers<U>& other, index_t j) const {
    const index_t depth = this->host.extent(1);
    index_t sum = 0;
    for (index_t k = 0; k < depth; ++k)
      sum += numbers[i * depth + k] * other.numbers[j * depth + k];
    return sum;
  }
};

/// For boxes of so many rows of 128 bytes.
template <class T>
tensor_map map_of(const cb::tensor_view<T, 2>& x, unsigned rows, bool as_tf32 = false) {
  const auto pitch = static_cast<std::uint64_t>(x.stride(0)) * sizeof(T);
  return cb::detail::make_tensor_map(
      "test", x.data(), {sizeof(T), as_tf32},
      {.extents = {std::uint64_t(x.extent(1)), std::uint64_t(x.extent(0)), 1, 1, 1},
       .stride_bytes = {pitch, pitch * x.extent(0)},
       .box = {128 / sizeof(T), rows, 1, 1, 1}});
}

/// The swizzle repeats every so many bytes.
inline constexpr int swizzle_period = 1024;

__device__ inline unsigned char* aligned_shared() {
  auto* const start = cb::dynamic_shared<unsigned char>();
  return start + (0U - shared_address(start)) % swizzle_period;
}

/// Where a byte of a row of 128 lies.
__host__ __device__ constexpr int swizzled_place(int row, int byte) {
  return row * 128 + (byte ^ row % 8 * 16);
}

/// Stores a warp's accumulators in 16 rows of `out`, from `top`.
template <int Count, class Accumulator>
__device__ void store_accumulators(const Accumulator* d, cb::tensor_view<Accumulator, 2> out,
                                   int top) {
  const int group = static_cast<int>(threadIdx.x % 32 / 4),
            in_group = static_cast<int>(threadIdx.x % 4);
  CB_UNROLL
  for (int e = 0; e < Count; ++e)
    out(top + group + (e & 2) * 4, e / 4 * 8 + in_group * 2 + (e & 1)) = d[e];
}

}  // namespace testing
