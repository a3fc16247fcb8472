// Step 5. There is one block for each multiprocessor, and it stays for tile after tile. While the
// consumers store one, the producer is already loading the next.
#pragma once

#include <algorithm>

#include "common.cuh"

namespace steps::persistent {

struct corner {
  index_t top, left;
};

/// Numbers the tiles column by column, within bands of rows. Those in progress then form a rough
/// square, which needs the least of a and b, and so finds the most in the L2 cache.
template <class Tiling>
class tile_order {
 public:
  __host__ __device__ tile_order(index_t m, index_t n)
      : down_(tiles_over(m, Tiling::rows)), across_(tiles_over(n, Tiling::columns)) {}

  __host__ __device__ unsigned count() const { return down_ * across_; }

  __device__ corner corner_of(unsigned number) const {
    const unsigned first = number / (band * across_) * band, in_band = number % (band * across_);
    const unsigned height = down_ - first < band ? down_ - first : band;
    return {index_t{first + in_band % height} * Tiling::rows,
            index_t{in_band / height} * Tiling::columns};
  }

 private:
  static constexpr unsigned band = 16;
  unsigned down_, across_;
};

template <class Tiling>
__global__ void __launch_bounds__(Tiling::roles::threads, 1)
    kernel(const __grid_constant__ typename Tiling::a_source a,
           const __grid_constant__ typename Tiling::b_source b,
           const __grid_constant__ typename Tiling::c_sink c) {
  constexpr int depth = Tiling::depth;
  const typename Tiling::roles roles;
  tile::allocator shared;
  typename Tiling::pipeline stages(shared, roles);
  typename Tiling::writer writer(shared);
  const tile_order<Tiling> tiles(c.extent(0), c.extent(1));

  if (roles.joins_producers()) {
    for (unsigned number = blockIdx.x; number < tiles.count(); number += gridDim.x) {
      const auto [top, left] = tiles.corner_of(number);
      for (index_t k = 0; k < a.extent(1); k += depth) stages.fill(a.at({top, k}), b.at({k, left}));
    }
  } else {
    const int first_row = 64 * roles.consumer();
    for (unsigned number = blockIdx.x; number < tiles.count(); number += gridDim.x) {
      const auto [top, left] = tiles.corner_of(number);
      tile::warpgroup_accumulator<float, 64, Tiling::columns> sums;
      for (index_t k = 0; k < a.extent(1); k += depth) {
        const auto [of_a, of_b] = stages.wait();
        tile::mma(sums, of_a.template part<64, depth>(first_row, 0), of_b);
        stages.release();
      }
      writer.store(c, {top + first_row, left}, sums);
    }
  }
}

template <class T>
void multiply(strategy via, matrix<T> a, matrix<T> b, matrix<T> c) {
  with_tiling<T>([&]<class Tiling>(Tiling t) {
    const tile_order<Tiling> tiles(c.extent(0), c.extent(1));
    const index_t blocks = std::min<index_t>(tiles.count(), cb::device_info().multiprocessors);
    cb::launch(via, {blocks, Tiling::roles::threads, t.shared_bytes}, kernel<Tiling>, a, b, c);
  });
}

}  // namespace steps::persistent
