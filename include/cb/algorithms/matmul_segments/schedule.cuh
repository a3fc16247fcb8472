// The tiles of a ragged product, which only the device can count. One small kernel cuts each
// group's rows into even tiles, and lists them. The product's own kernels then look their tasks up
// there.
#pragma once

#include <cb/algorithms/matmul/destination.cuh>
#include <cb/algorithms/matmul_segments/algorithm.cuh>
#include <cb/tile/warp_scan.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// Some of one group's rows, whose tiles are taken column by column, as in `tile_schedule`.
struct alignas(widest_access) row_band {
  int group, top, bottom;
  int rows_in_tile;
  int first_tile, tiles;  // counting down all groups
};

struct ragged_task : tile_task {
  index_t bottom;

  CB_HOST_DEVICE int rows_from(index_t row, int rows) const {
    return static_cast<int>(lesser<index_t>(bottom - row, rows));
  }
};

/// How a kernel's tiles may cut a group.
struct row_cuts {
  int most_rows;  // in a tile
  int step;  // a tile's rows are under 32 of these, and a multiple of one but for a group's last
};

struct ragged_schedule {
  row_band* bands;  // one for each tile down, so that it takes no search
  int* tiles_down;
  divisor<int> across;
  int columns, steps;

  /// The list is written by the kernel ahead, so this waits for that.
  __device__ int tasks() const {
    wait_for_previous_kernel();
    return *tiles_down * across.value();
  }
  __device__ bool has_task(int number) const { return number < tasks(); }

  __device__ ragged_task task(int number) const {
    const row_band band = bands[across.divide(number)];
    const int within = number - band.first_tile * across.value(),
              top = band.top + within % band.tiles * band.rows_in_tile;
    return {{.batch = band.group,
             .top = top,
             .left = index_t{within / band.tiles} * columns,
             .slice = 0,
             .first_step = 0,
             .last_step = steps},
            lesser(top + band.rows_in_tile, band.bottom)};
  }
};

inline constexpr int listing_threads = 256;

/// A band has about so many rows, which then stay in the L2 cache.
inline constexpr int rows_in_band = 2048;

/// For one block. The tallest tiles come first, so that blocks which take tasks in turn get equal
/// work. If any offset is bad it lists none.
template <class Offsets>
static __global__ void __launch_bounds__(listing_threads)
    list_ragged_tiles(Offsets offsets, row_cuts cuts, ragged_schedule list) {
  __shared__ int tiles_of_height[warp_size];  // in steps, from the tallest down
  if (thread_x() < warp_size) tiles_of_height[thread_x()] = 0;
  wait_for_previous_kernel();
  let_next_kernel_start();
  __syncthreads();
  const auto groups = static_cast<int>(offsets.segments());
  const auto as_one_band = [&](int g) {
    const auto top = static_cast<int>(offsets[g]), bottom = static_cast<int>(offsets[g + 1]);
    const int rows = greater(bottom - top, 0), tiles = ceil_div(rows, cuts.most_rows),
              each = round_up(ceil_div(rows, greater(tiles, 1)), cuts.step);
    return row_band{g,
                    top,
                    bottom,
                    each,
                    atomicAdd(&tiles_of_height[(cuts.most_rows - each) / cuts.step], tiles),
                    tiles};
  };

  bool is_any_bad = false;
  for (int g = thread_x(); g < groups; g += listing_threads) {
    const bad_value problem = offsets.problem_at(g + 1);
    as_one_band(g);
    offsets.report(problem);
    is_any_bad |= static_cast<bool>(problem);
  }
  is_any_bad = __syncthreads_or(is_any_bad ? 1 : 0) != 0;
  // The counts become the places where each height's tiles start.
  if (thread_x() < warp_size) {
    const int own = is_any_bad ? 0 : tiles_of_height[lane()],
              up_to_own = cb::warp_scan(own, plus{});
    tiles_of_height[lane()] = up_to_own - own;
    if (lane() == warp_size - 1) *list.tiles_down = up_to_own;
  }
  __syncthreads();

  const int in_band = greater(rows_in_band / cuts.most_rows, 1);
  for (int g = thread_x(); g < (is_any_bad ? 0 : groups); g += listing_threads) {
    const row_band all = as_one_band(g);
    for (int t = 0; t < all.tiles; ++t) {
      const int skipped = t - t % in_band;
      list.bands[all.first_tile + t] = {g,
                                        all.top + skipped * all.rows_in_tile,
                                        all.bottom,
                                        all.rows_in_tile,
                                        all.first_tile + skipped,
                                        lesser(all.tiles - skipped, in_band)};
    }
  }
}

/// Whether the tiled kernels can count it in 32 bits, and add up each sum at one go.
template <class Product>
bool suits_ragged_tiles(const Product& p) {
  constexpr index_t longest = 1 << 29, smallest_side = 8;
  const index_t groups = p.out.batches(), m = p.out.m(), n = p.out.n();
  return 0 < p.k() && p.k() <= longest_serial_sum && std::max({groups, m, n}) <= longest &&
         (m / smallest_side + lesser(groups, m)) * ceil_div(n, smallest_side) <= max_grid_x;
}

/// Enqueues the list, for tiles of so many `columns` and `depth`, and then calls `start(schedule,
/// most_tasks)`.
template <class Offsets, class Start>
void with_ragged_schedule(const context& ctx, const product_size& size, const Offsets& offsets,
                          row_cuts cuts, int columns, int depth, const Start& start) {
  const index_t room = size.m / cuts.most_rows + lesser(size.batches, size.m),
                across = ceil_div(size.n, columns);
  const scratch<row_band> memory(ctx, room + 1);
  const ragged_schedule schedule{memory.data(), &memory.data()[room].tiles,
                                 divisor<int>(static_cast<int>(across)), columns,
                                 static_cast<int>(ceil_div(size.k, depth))};
  detail::enqueue(ctx, {.name = "list_ragged_tiles", .dependent_launch = true},
                  {1, listing_threads}, list_ragged_tiles, offsets, cuts, schedule);
  start(schedule, room * across);
}

inline launch_options ragged_launch(const char* kernel, const tile_shape& tile) {
  return {.name = kernel,
          .tile = {tile.rows, tile.columns, tile.depth},
          .dependent_launch = true,
          .is_optional = true};
}

/// A group may start at any row, so the output keeps its rows, and only they have vectors.
template <class Accumulator, class Output>
product_destination<Accumulator, Output> ragged_destination(const Output& out) {
  return {{out, {}, /*is_final=*/true},
          detail::takes_vector_grids<sums_in_vector<Accumulator>>(out.c),
          /*is_transposed=*/false};
}

}  // namespace detail
}  // namespace cb
