// Exercise 9. For each of 64 points, this finds the centre with which it has the largest dot
// product. But it looks only at their first 32 coordinates. Send all of them through the pipeline.
// Then mask the columns past the last centre, whose zeros might win. docs/tiles.md has the calls.
#include <cb/reduce.cuh>
#include <cb/tile.cuh>

namespace tile = cb::tile;
using matrix = cb::tensor_view<std::int8_t, 2>;

constexpr int depth = 32, most_centres = 32;
using point_tile = tile::swizzled_matrix<std::int8_t, 64, depth>;
using centre_tile = tile::swizzled_matrix<std::int8_t, most_centres, depth>;
using pipeline = tile::pipeline<2, point_tile, centre_tile>;

__global__ void nearest(const __grid_constant__ tile::source<point_tile, matrix> points,
                        const __grid_constant__ tile::source<centre_tile, matrix> centres,
                        cb::tensor_view<int, 2> out) {
  tile::allocator shared;
  pipeline stages(shared);
  tile::writer<4> writer(shared);
  tile::warpgroup_accumulator<int, 64, most_centres> dots;

  // Your code here: a loop along k, which fills each stage a step before it multiplies it.
  stages.fill(points.at({0, 0}), centres.at({0, 0}));
  const auto [of_points, of_centres] = stages.wait();
  tile::mma(dots, of_points, of_centres.transposed());

  // And here: `tile::map`, with `dots.column_indices()`.
  const auto best = tile::reduce_rows(dots, cb::argmax);
  writer.store(out, {0, 0}, tile::map([](auto found) { return found.index; }, best));
}

#include "checks/matrix_tiles.cuh"
