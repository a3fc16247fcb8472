// A block first copies its tile to shared memory, along with the halo: the ring of elements round
// it that its results also read. Only that copy tests for borders. Each neighbour is then one load,
// at a fixed offset. But a halo is loaded by several blocks, and in three dimensions it can be
// larger than its tile.
#pragma once

#include <cb/algorithms/stencil/algorithm.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// `sides` are a tile's, and `with_halo` those of the copy.
template <class Job>
static __global__ void __launch_bounds__(max_block_threads)
    stencil_tiled(Job job, unravel<Job::rank> tile_at, coords<Job::rank> sides,
                  coords<Job::rank> with_halo, unravel<Job::rank> in_tile,
                  unravel<Job::rank> in_copy) {
  constexpr int rank = Job::rank;
  auto* const copy = dynamic_shared<typename Job::element>();
  const coords<rank> strides = row_major_strides(with_halo);
  const box<rank, index_t> tile(detail::corner_at(tile_at(blockIdx.x), narrowed(sides)),
                                narrowed(sides), job.to.shape());
  const auto from_corner = [&](coords<rank> at) {
    for (int axis = 0; axis < rank; ++axis) at[axis] += tile.corner[axis];
    return at;
  };

  for (index_t i = threadIdx.x; i < with_halo.product(); i += blockDim.x)
    ::new (copy + i) typename Job::element(job.from[from_corner(in_copy(i))]);
  __syncthreads();

  for (index_t i = threadIdx.x; i < sides.product(); i += blockDim.x) {
    const coords<rank, int> at = narrowed(in_tile(i));
    if (!tile.holds(at)) continue;
    const auto* const centre =
        copy + detail::offset_of(at, strides) + detail::offset_of(Job::radius(), strides);
    job.store(from_corner(widened(at)),
              [&](const auto& offsets) { return centre[detail::offset_of(offsets, strides)]; });
  }
}

}  // namespace detail

template <>
struct rung<algorithm::stencil, tag::tiled> {
  template <class Job>
  static void run(const context& ctx, const Job& job) {
    using namespace detail;
    constexpr int rank = Job::rank;
    constexpr index_t columns = 64, volume = 2048;
    coords<rank> sides{}, with_halo{};
    double bytes = sizeof(typename Job::element);
    for (index_t axis = rank - 1, room = volume; axis >= 0; room /= sides[axis--]) {
      const bool is_lone_row = job.to.size() == job.to.extent(axis);
      sides[axis] =
          lesser(job.to.extent(axis),
                 is_lone_row || axis == 0 ? room : lesser(room, axis == rank - 1 ? columns : 8));
      with_halo[axis] = sides[axis] + 2 * index_t{Job::radius()[axis]};
      bytes *= double(with_halo[axis]);
    }
    ctx.supports(bytes <= double(device_info().shared_bytes_per_block),
                 "via::tiled has no room for a tile of ", with_halo, " in shared memory");
    const coords<rank> tiles = boxes_over(job.to.shape(), sides);
    detail::enqueue(ctx, {"stencil_tiled"},
                    {tiles.product(), ctx.threads_or(256), static_cast<std::size_t>(bytes)},
                    stencil_tiled, job, unravel(tiles), sides, with_halo, unravel(sides),
                    unravel(with_halo));
  }
};

}  // namespace cb
