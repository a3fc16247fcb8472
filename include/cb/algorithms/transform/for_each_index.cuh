// One thread for each point of a line, a rectangle or a box. The last index goes with x, the one
// along which a warp's threads lie, so row-major accesses coalesce.
#pragma once

#include <cb/algorithms/transform/algorithm.cuh>

namespace CB_LOCAL cb {
namespace detail {

template <int Rank, class F>
static __global__ void __launch_bounds__(max_block_threads)
    for_each_index_naive(F f, dims size, dims first_block) {
  const index_t x = (first_block.x + blockIdx.x) * blockDim.x + threadIdx.x;
  const index_t y = (first_block.y + blockIdx.y) * blockDim.y + threadIdx.y;
  const index_t z = (first_block.z + blockIdx.z) * blockDim.z + threadIdx.z;
  if (x >= size.x || y >= size.y || z >= size.z) return;
  if constexpr (Rank == 1) detail::call_functor(f, x);
  if constexpr (Rank == 2) detail::call_functor(f, y, x);
  if constexpr (Rank == 3) detail::call_functor(f, z, y, x);
}

template <class F, int Rank>
void one_thread_per_index(const context& ctx, const F& f, const coords<Rank>& shape) {
  const auto extent = [&](int axis) { return axis >= 0 ? shape[axis] : 1; };
  const dims size{extent(Rank - 1), extent(Rank - 2), extent(Rank - 3)};
  const index_t threads = ctx.threads_or(256);
  dims block{lesser(threads, Rank == 1 ? threads : warp_size)};
  block.y = lesser(threads / block.x, size.y);
  block.z = clamped(size.z, 1, lesser(threads / (block.x * block.y), 64));
  const dims blocks{ceil_div(size.x, block.x), ceil_div(size.y, block.y),
                    ceil_div(size.z, block.z)};
  detail::for_each_launch(blocks, [&](dims grid, dims first) {
    detail::enqueue(ctx, {"for_each_index_naive"}, {grid, block}, for_each_index_naive<Rank, F>, f,
                    size, first);
  });
}

/// For every other strategy, `for_each_index` is a transform whose results are discarded.
template <class F>
struct for_its_effect {
  F f;

  template <class... Indices>
  CB_HOST_DEVICE ignored operator()(Indices... indices) const {
    detail::call_functor(f, indices...);
    return {};
  }
};

}  // namespace detail
}  // namespace cb
