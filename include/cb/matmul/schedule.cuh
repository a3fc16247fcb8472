// How a product is cut into tiles, and in what order they are taken.
#pragma once

#include <cb/matmul/algorithm.cuh>

namespace CB_LOCAL cb {
namespace detail {

struct product_size {
  index_t batches, m, n, k;
  int fewest_parts = 1;  // of k, for no sum to run on too long
};

template <class Product>
product_size size_of(const Product& p) {
  const index_t runs = lesser(ceil_div(p.k(), longest_run), longest_run);
  return {p.out.batches(), p.out.m(), p.out.n(), p.k(), static_cast<int>(runs)};
}

/// A kernel's tile, and roughly what it costs.
struct tile_shape {
  int rows, columns, depth;
  int blocks_per_multiprocessor;
  int step_cycles;   // of a multiprocessor, for one step of `depth` along k
  int fixed_cycles;  // to start a tile and store it
  bool bound_by_loads = false;

  /// A step that waits on its loads is shorter for a factor with few rows.
  double cycles_of_step(const product_size& size) const {
    const index_t loaded = bound_by_loads ? lesser<index_t>(rows, size.m) : rows;
    return double(step_cycles * (loaded + columns)) / (rows + columns);
  }
};

/// A tile of the output, and the steps along k that are to be added up for it.
struct tile_task {
  index_t batch, top, left;
  int part;
  index_t first_step, last_step;
};

class tile_schedule {
 public:
  tile_schedule(const product_size& size, const tile_shape& tile, int parts)
      : rows_(tile.rows),
        columns_(tile.columns),
        steps_(ceil_div(size.k, tile.depth)),
        steps_per_part_(ceil_div(steps_, parts)) {
    const index_t down = ceil_div(size.m, rows_), across = ceil_div(size.n, columns_);
    const index_t band = lesser(down, greater(2048 / rows_, 1));
    const auto by = [](index_t count) {
      return divisor<int>(static_cast<int>(lesser(count, max_grid_x)));
    };
    tasks_ = down * across * size.batches * this->parts();
    last_band_ = static_cast<int>((down - 1) / band);
    last_column_ = static_cast<int>(across - 1);
    batches_ = by(size.batches);
    per_matrix_ = by(down * across);
    per_band_ = by(band * across);
    height_ = by(band);
    last_height_ = by(down - last_band_ * band);
  }

  int parts() const { return static_cast<int>(ceil_div(steps_, steps_per_part_)); }
  index_t tasks() const { return tasks_; }

  /// Tiles go column by column within a band of rows. Those in progress at any time then form a
  /// rough square, which needs the least of a and b, and so finds the most in the L2 cache. There
  /// must be under 2^31.
  CB_HOST_DEVICE tile_task task(int number) const {
    const auto [matrix, tile] = per_matrix_.split(number);
    const auto [part, batch] = batches_.split(matrix);
    const auto [band, in_band] = per_band_.split(tile);
    const auto [column, row] =
        band < last_band_ ? height_.split(in_band) : last_height_.split(in_band);
    return {
        .batch = batch,
        .top = index_t{band * height_.value() + row} * rows_,
        .left = index_t{band % 2 == 0 ? column : last_column_ - column} * columns_,  // to and fro
        .part = part,
        .first_step = part * steps_per_part_,
        .last_step = lesser((part + 1) * steps_per_part_, steps_)};
  }

 private:
  int rows_, columns_, last_band_, last_column_;
  index_t steps_, steps_per_part_, tasks_;
  // The tensor cores wait while a task is worked out, so it has no real division.
  divisor<int> batches_, per_matrix_, per_band_, height_, last_height_;
};

/// The number of parts to cut k into, and the cycles that the product should then take.
struct forecast {
  int parts;
  double cycles;
};

inline constexpr index_t most_partial_bytes = index_t{48} << 20;

/// With too few tiles to fill the device, cutting k makes more, at the price of adding the parts up
/// afterwards.
inline forecast forecast_for(const product_size& size, const tile_shape& tile,
                             std::size_t sum_bytes) {
  constexpr double second_launch_cycles = 6000, bytes_per_cycle = 1000;
  const index_t multiprocessors = device_info().multiprocessors;
  const index_t tiles = size.batches * ceil_div(size.m, tile.rows) * ceil_div(size.n, tile.columns);
  const index_t steps = ceil_div(size.k, tile.depth);
  const index_t output_bytes =
      size.batches * size.m * round_up(size.n, 4) * static_cast<index_t>(sum_bytes);

  const auto with_parts = [&](index_t parts) {
    const index_t turns = ceil_div(tiles * parts, multiprocessors);
    // A multiprocessor with fewer blocks than it has room for can't hide all their waits.
    const double busy = turns < tile.blocks_per_multiprocessor
                            ? (0.7 * double(turns) + 0.3 * tile.blocks_per_multiprocessor)
                            : double(turns);
    const double adding =
        parts > 1 ? second_launch_cycles + double(parts * output_bytes) / bytes_per_cycle : 0;
    return forecast{
        static_cast<int>(parts),
        busy * (double(ceil_div(steps, parts)) * tile.cycles_of_step(size) + tile.fixed_cycles) +
            adding};
  };
  forecast best = with_parts(size.fewest_parts);
  const index_t most = std::min({steps / 4, most_partial_bytes / output_bytes,
                                 2 * multiprocessors * tile.blocks_per_multiprocessor / tiles});
  for (index_t parts = size.fewest_parts + 1; parts <= most; ++parts)
    if (with_parts(parts).cycles < best.cycles) best = with_parts(parts);
  return best;
}

/// Of the tunings whose `shape`s are given, calls `run.template operator()<tuning>(parts)` with the
/// most promising. If there is no memory for the parts' sums, k stays whole where it may.
template <class... Tunings, class Run>
void with_best_tuning(const product_size& size, std::size_t sum_bytes, Run run) {
  const forecast forecasts[] = {forecast_for(size, Tunings::shape, sum_bytes)...};
  const forecast* const best = std::ranges::min_element(forecasts, {}, &forecast::cycles);
  const auto start = [&](int parts) {
    const forecast* next = forecasts;
    ((next++ == best ? run.template operator()<Tunings>(parts) : void()), ...);
  };
  if (!detail::had_scratch([&] { start(best->parts); }, size.fewest_parts == 1)) start(1);
}

}  // namespace detail
}  // namespace cb
