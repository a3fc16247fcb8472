// What one thread of `register_tiled` holds in its registers, and how it multiplies.
#pragma once

#include <cb/algorithms/matmul/tile_loader.cuh>
#include <cb/algorithms/matmul/visitor.cuh>

namespace CB_LOCAL cb {
namespace detail {

template <class Math>
inline constexpr std::size_t widest_value =
    std::max({sizeof(typename Math::left), sizeof(typename Math::right),
              sizeof(typename Math::accumulator)});

template <class Math>
inline constexpr bool fits_register_tiles = widest_value<Math> <= 512;

template <class Math>
inline constexpr int fma_width = lesser(4, items_within(widest_access, widest_value<Math>));

/// One thread's part of a block's tile. Its rows and columns come in runs of `width`, striped
/// across the lanes, so a warp reads neighbouring vectors of shared memory, with no bank conflict.
template <class Tuning, class Math>
class accumulator_tile {
  static constexpr int rows = Tuning::thread_rows, columns = Tuning::thread_columns;
  static constexpr int lanes_down = Tuning::lanes_down, lanes_across = Tuning::lanes_across;
  using accumulator = typename Math::accumulator;

 public:
  static constexpr int width = fma_width<Math>;

  struct shared_tiles {
    shared_tile<typename Math::left, Tuning::rows, Tuning::depth, width> a;
    shared_tile<typename Math::right, Tuning::columns, Tuning::depth, width> b;
  };

  /// A column of a and a row of b.
  struct fragments {
    register_array<register_array<typename Math::left, width>, rows / width> a;
    register_array<register_array<typename Math::right, width>, columns / width> b;
  };

  __device__ explicit accumulator_tile(const Math& math)
      : math_(math), top_(warp_top() + first_row()), left_(warp_left() + first_column()) {
    clear();
  }

  __device__ void read(fragments& to, shared_tiles& from, int l) const {
    CB_UNROLL
    for (int i = 0; i < rows; i += width)
      to.a.set(i / width, detail::load_array<width>(from.a.at(l, top_ + down(i))));
    CB_UNROLL
    for (int j = 0; j < columns; j += width)
      to.b.set(j / width, detail::load_array<width>(from.b.at(l, left_ + across(j))));
  }

  __device__ void accumulate(const fragments& s) {
    CB_UNROLL
    for (int e = 0; e < rows * columns; ++e) {
      const int i = e / columns;
      const int j = Tuning::serpentine && i % 2 != 0 ? columns - 1 - e % columns : e % columns;
      accumulators_.set(i * columns + j,
                        math_.step(accumulators_[i * columns + j], s.a[i / width][i % width],
                                   s.b[j / width][j % width]));
    }
  }

  __device__ void add(const accumulator_tile& other) {
    CB_UNROLL
    for (int e = 0; e < rows * columns; ++e)
      accumulators_.set(e, math_.semiring.add(accumulators_[e], other.accumulators_[e]));
  }

  __device__ void clear() {
    CB_UNROLL
    for (int e = 0; e < rows * columns; ++e) accumulators_.set(e, math_.zero());
  }

  __device__ static int warp_top() {
    return thread_x() / warp_size / Tuning::warps_across * Tuning::warp_rows;
  }
  __device__ static int warp_left() {
    return thread_x() / warp_size % Tuning::warps_across * Tuning::warp_columns;
  }

  // The pattern, for `visitor.cuh`. A thread has a square of each patch.
  using buffer = patch_buffer<accumulator, lanes_down * width, lanes_across * width>;
  static constexpr bool patches_make_one_row = false;
  static constexpr int patches_across = columns / width, patches = rows / width * patches_across;
  static constexpr int runs = patches * width, runs_in_row = patches_across,
                       lanes_in_row = lanes_across;
  __device__ static int run_at(int i, int j) {
    return (i / width * patches_across + j) * width + i % width;
  }
  __device__ static int first_row(unsigned thread = threadIdx.x) {
    return thread % warp_size / lanes_across * width;
  }
  __device__ static int first_column(unsigned thread = threadIdx.x) {
    return thread % lanes_across * width;
  }
  __device__ static int row(unsigned r) { return down(own_row(r)); }
  __device__ static int column(unsigned r) { return across(own_column(r)); }
  __device__ register_array<accumulator, width> run(int r) const {
    return detail::make_array<accumulator, width>([&](int e) {
      return math_.settle(accumulators_[own_row(r) * columns + own_column(r) + e]);
    });
  }

  /// A block's shared memory: first two tiles of each operand, so that one is read while the other
  /// is written, and at the end a patch for each warp.
  static constexpr std::size_t shared_bytes =
      greater(2 * sizeof(shared_tiles), Tuning::warps * sizeof(buffer));

 private:
  __device__ static int own_row(unsigned r) {
    return r / width / patches_across * width + r % width;
  }
  __device__ static int own_column(unsigned r) { return r / width % patches_across * width; }
  __device__ static int down(unsigned i) { return i / width * width * lanes_down + i % width; }
  __device__ static int across(unsigned j) { return j / width * width * lanes_across + j % width; }

  const Math& math_;
  int top_, left_;
  register_array<accumulator, rows * columns> accumulators_;
};

}  // namespace detail
}  // namespace cb
