// How a product is cut into tiles, and in what order they are taken.
#pragma once

#include <cb/algorithms/matmul/algorithm.cuh>

namespace CB_LOCAL cb {
namespace detail {

struct product_size {
  index_t batches, m, n, k;
  int fewest_slices = 1;  // for split-K, so that no sum runs on too long

  bool operator==(const product_size&) const = default;
  product_size transposed() const { return {batches, n, m, k, fewest_slices}; }
};

template <class Product>
product_size size_of(const Product& p) {
  const index_t runs = lesser(ceil_div(p.k(), longest_serial_sum), longest_serial_sum);
  return {p.out.batches(), p.out.m(), p.out.n(), p.k(), static_cast<int>(runs)};
}

struct rows_by_columns {
  int rows, columns;
};

/// What a block computes at a time, and how much of k it takes in one step.
struct tile_shape {
  int rows, columns, depth;
};

/// A tile of the output, and the steps along k that are to be added up for it.
struct tile_task {
  index_t batch, top, left;
  int slice;  // for split-K
  index_t first_step, last_step;

  /// How many of so many rows, from that one of the output on, are this task's to store.
  CB_HOST_DEVICE static int rows_from(index_t /*row*/, int rows) { return rows; }
};

class tile_schedule {
 public:
  tile_schedule(const product_size& size, const tile_shape& tile, int slices)
      : rows_(tile.rows),
        columns_(tile.columns),
        steps_(ceil_div(size.k, tile.depth)),
        steps_per_slice_(ceil_div(steps_, slices)) {
    // Slices a large power of two apart would all read from the same few memory channels at once.
    if (slices > 1 && steps_per_slice_ % 32 == 0) ++steps_per_slice_;
    const index_t down = ceil_div(size.m, rows_), across = ceil_div(size.n, columns_);
    const index_t group = lesser(down, greater(2048 / rows_, 1));
    const auto by = [](index_t count) {
      return divisor<int>(static_cast<int>(lesser(count, max_grid_x)));
    };
    tasks_ = down * across * size.batches * this->slices();
    last_group_ = static_cast<int>((down - 1) / group);
    last_column_ = static_cast<int>(across - 1);
    batches_ = by(size.batches);
    per_matrix_ = by(down * across);
    per_group_ = by(group * across);
    height_ = by(group);
    last_height_ = by(down - last_group_ * group);
  }

  int slices() const { return static_cast<int>(ceil_div(steps_, steps_per_slice_)); }
  CB_HOST_DEVICE index_t tasks() const { return tasks_; }

  /// A block starts for each task and no more, unlike with a ragged schedule.
  CB_HOST_DEVICE static bool has_task(int /*number*/) { return true; }

  /// For a kernel that follows this schedule, and begins with `wait_for_previous_kernel`.
  launch_options options(const char* kernel, const tile_shape& tile) const {
    return {.name = kernel,
            .tile = {tile.rows, tile.columns, tile.depth},
            .slices = slices(),
            .dependent_launch = true,
            .is_optional = true};
  }

  /// Rasterization: tiles go column by column within a group of rows. Those in progress at any time
  /// then form a rough square, which needs the least of a and b, and so finds the most in the L2
  /// cache. There must be under 2^31.
  CB_HOST_DEVICE tile_task task(int number) const {
    const auto [matrix, tile] = per_matrix_.split(number);
    const auto [slice, batch] = batches_.split(matrix);
    const auto [group, in_group] = per_group_.split(tile);
    const auto [column, row] =
        group < last_group_ ? height_.split(in_group) : last_height_.split(in_group);
    return {
        .batch = batch,
        .top = index_t{group * height_.value() + row} * rows_,
        .left = index_t{group % 2 == 0 ? column : last_column_ - column} * columns_,  // serpentine
        .slice = slice,
        .first_step = slice * steps_per_slice_,
        .last_step = lesser((slice + 1) * steps_per_slice_, steps_)};
  }

 private:
  int rows_, columns_, last_group_, last_column_;
  index_t steps_, steps_per_slice_, tasks_;
  // The tensor cores wait while a task is worked out, so it has no real division.
  divisor<int> batches_, per_matrix_, per_group_, height_, last_height_;
};

}  // namespace detail
}  // namespace cb
