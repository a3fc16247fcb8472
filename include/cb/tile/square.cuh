// A square tile in registers, for a kernel that stores to the very places that it loaded. Its rows
// may start anywhere in a cache line, and neighbouring tiles can't overlap to make up for that.
#pragma once

#include <cb/core/operand/leaf.cuh>
#include <cb/tile/cache_policy.cuh>
#include <cb/tile/thread.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// The part of a matrix of a batch that a block's threads share out, in vectors of `Width`. The
/// matrix is square, and offsets within the tile fit an `int`.
template <class T, int Side, int Width, int Threads>
struct square_tile {
  static constexpr int vectors = Side * Side / (Threads * Width);  // for each thread
  /// A vector that waits as one word takes one register, however small its elements.
  using word = std::conditional_t<Width == 1, T, word_of<T, Width>>;

  tensor_view<T, 3> a;
  int batch, top, left;

  /// Calls `f(address, i, j, k)` for this thread's k-th vector, which starts in row i and column j.
  /// A warp goes round a row from where a cache line starts, so that only its first access
  /// straddles two.
  template <class F>
  __device__ void for_each(F f) const {
    constexpr int warps = Threads / warp_size, reach = warp_size * Width, per_row = Side / reach;
    const int n = static_cast<int>(a.extent(1)), down = static_cast<int>(a.stride(1)),
              across = static_cast<int>(a.stride(2));
    const int warp = static_cast<int>(threadIdx.x / warp_size),
              lane = static_cast<int>(threadIdx.x % warp_size);
    T* const corner = &a(batch, top, left);
    const auto phase = static_cast<unsigned>(reinterpret_cast<std::uintptr_t>(corner) / sizeof(T));
    const auto where = [&](auto exists) {
      CB_UNROLL
      for (int k = 0; k < vectors; ++k) {
        const int below = k / per_row * warps, access = k % per_row;
        const auto into_line =
            static_cast<int>((phase + (warp + below % warp_size) * down) % reach);
        const int i = warp + below, along = access * reach + lane * Width - into_line;
        const int j = access == 0 && along < 0 ? along + Side : along;
        if (exists(i, j)) f(corner + i * down + j * across, i, j, k);
      }
    };
    if (n - top >= Side && n - left >= Side) {
      where([](int /*i*/, int /*j*/) { return true; });
    } else {
      where([&](int i, int j) { return i < n - top && j < n - left; });
    }
  }

  template <int Lines>
  __device__ void load(register_array<word, vectors>& mine) const {
    for_each([&](const T* address, int /*i*/, int /*j*/, int k) {
      mine.set(k, detail::load_with_lines<Lines>(reinterpret_cast<const word*>(address)));
    });
  }

  /// To an address that `for_each` gave.
  template <class Get>
  __device__ static void store(T* address, const Get& element) {
    detail::store_array(address, detail::make_array<T, Width>(element));
  }

  __device__ static register_array<T, Width> unpacked(const word& bits) {
    return detail::load_array<Width>(reinterpret_cast<const T*>(&bits));
  }
};

}  // namespace detail
}  // namespace cb
