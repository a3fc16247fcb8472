// A solution to `../matrix_tiles.cu`.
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

  stages.fill(points.at({0, 0}), centres.at({0, 0}));
  for (cb::index_t next = depth; next < points.extent(1) + depth; next += depth) {
    if (next < points.extent(1)) stages.fill(points.at({0, next}), centres.at({0, next}));
    const auto [of_points, of_centres] = stages.wait();
    tile::mma(dots, of_points, of_centres.transposed());
    stages.release();
  }

  const auto masked = [&](int dot, int j) { return j < centres.extent(0) ? dot : INT32_MIN; };
  const auto best = tile::reduce_rows(tile::map(masked, dots, dots.column_indices()), cb::argmax);
  writer.store(out, {0, 0}, tile::map([](auto found) { return found.index; }, best));
}

#include "../checks/matrix_tiles.cuh"
