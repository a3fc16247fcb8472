// Checked kernel launches, on either back end.
#pragma once

#include <cb/core/runtime/arithmetic.cuh>
#include <cb/core/runtime/backend.cuh>
#include <cb/core/runtime/explain.cuh>
#include <cb/core/runtime/profile.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// Returns false for an empty grid, which has nothing to run.
inline bool check_launch(const char* call, const config& shape) {
  const auto within = [](dims d, index_t least, index_t x, index_t y, index_t z) {
    return d.x >= least && d.y >= least && d.z >= least && d.x <= x && d.y <= y && d.z <= z;
  };
  require(within(shape.block, 1, max_block_threads, max_block_threads, 64) &&
              shape.block.count() <= max_block_threads,
          call, "a block of ", shape.block, " threads is outside CUDA's limits");
  require(within(shape.grid, 0, max_grid_x, max_grid_yz, max_grid_yz), call, "a grid of ",
          shape.grid, " blocks is outside CUDA's limits");
  require(shape.cluster_size >= 1 && shape.grid.x % shape.cluster_size == 0, call, "a grid of ",
          shape.grid, " blocks doesn't divide into clusters of ", shape.cluster_size);
  return shape.grid.count() > 0;
}

template <class... Params>
using kernel_taking = std::type_identity_t<void (*)(Params...)>;

/// Enqueues `kernel(args...)`. The arguments' types pick the instance of a kernel template.
template <class... Args>
void enqueue(const context& ctx, const launch_options& options, const config& shape,
             kernel_taking<Args...> kernel, Args... args) {
  if (!check_launch(ctx.call, shape)) return;
  detail::start_kernel(ctx, options, shape, kernel, args...);
  record_launch(ctx, options, shape);
}

/// How many threads the device runs at once.
inline index_t resident_threads() {
  const device_properties& device = device_info();
  return index_t{device.multiprocessors} * device.threads_per_multiprocessor;
}

/// How many blocks of a kernel the device runs at once.
template <class... Params>
index_t resident_blocks(void (*kernel)(Params...), int threads, std::size_t shared_bytes = 0) {
  return greater(cb::occupancy(kernel, threads, shared_bytes).blocks_per_multiprocessor, 1) *
         index_t{device_info().multiprocessors};
}

/// Blocks for a grid-stride loop over n items: enough to fill the device, and no more.
inline index_t blocks_to_fill(index_t n, int threads) {
  return lesser(ceil_div(n, threads), ceil_div(resident_threads(), threads));
}

/// Covers a grid of any size with launches that CUDA allows: `start(part, first_block)`.
template <class Start>
void for_each_launch(dims grid, Start start) {
  for (index_t z = 0; z < grid.z; z += max_grid_yz)
    for (index_t y = 0; y < grid.y; y += max_grid_yz)
      for (index_t x = 0; x < grid.x; x += max_grid_x)
        start(dims{lesser(grid.x - x, max_grid_x), lesser(grid.y - y, max_grid_yz),
                   lesser(grid.z - z, max_grid_yz)},
              dims{x, y, z});
}

}  // namespace detail
}  // namespace cb
