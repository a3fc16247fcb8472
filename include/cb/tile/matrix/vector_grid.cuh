// A thread's share of a matrix, as a grid of vectors, and how it is loaded from any operand or
// stored to any output. All of a grid's loads are in flight at once.
#pragma once

#include <cb/core/operand/folded.cuh>
#include <cb/core/operand/output.cuh>
#include <cb/tile/dependent_launch.cuh>
#include <cb/tile/vector.cuh>
#include <cb/tile/warp.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// `Down` by `Across` vectors in a batch of matrices, numbered column by column. Each has `Width`
/// elements of a row, and all lie within the matrix.
template <int Down, int Across, int Width>
struct vector_grid {
  static constexpr int down = Down, count = Down * Across, width = Width;

  coords<3> first;
  int rows_apart = 1, columns_apart = 0;  // from one vector to the next
  int elements_apart = 1;                 // within a vector

  __device__ int row(int q) const { return q % Down * rows_apart; }
  __device__ int column(int q, int e) const {
    return q / Down * columns_apart + e * elements_apart;
  }
  __device__ coords<3> at(int q, int e) const {
    return {first[0], first[1] + row(q), first[2] + column(q, e)};
  }
  __device__ static constexpr bool has_row(int /*q*/) { return true; }
  __device__ static constexpr bool has_column(int /*q*/, int /*e*/) { return true; }
  __device__ static constexpr bool cuts_vectors() { return false; }
};

/// A grid that may reach over the bottom edge. Only so many `rows` exist, from its first.
template <class Grid>
struct short_grid : Grid {
  int rows;

  __device__ bool has_row(int q) const { return this->row(q) < rows; }
};

/// And one that may reach over the right edge too.
template <class Grid>
struct clipped_grid : short_grid<Grid> {
  int columns;

  __device__ bool has_column(int q, int e) const { return this->column(q, e) < columns; }
  __device__ bool cuts_vectors() const { return columns % Grid::width != 0; }
};

template <class T, class Grid>
using grid_values = register_array<register_vector<T, Grid::width>, Grid::count>;

/// Calls `keep(q, vector)` for each vector that exists, with `f(q, e)` for each of its elements
/// that does. It stops at an edge, so a narrow grid costs little.
template <class T, class Grid, class F, class Keep>
__device__ __forceinline__ void map_grid(const Grid& grid, const F& f, const Keep& keep) {
  CB_UNROLL
  for (int row = 0; row < Grid::down; ++row) {
    if (!grid.has_row(row)) break;
    CB_UNROLL
    for (int q = row; q < Grid::count; q += Grid::down) {
      if (!grid.has_column(q, 0)) break;
      keep(q, detail::make_array<T, Grid::width>([&](int e) -> T {
             return e == 0 || grid.has_column(q, e) ? f(q, e) : detail::zero_bits<T>();
           }));
    }
  }
}

/// An array takes one instruction for each vector, if its layout allows. What it repeats down or
/// across is loaded once.
template <class X, class Grid>
__device__ __forceinline__ grid_values<value_t<X>, Grid> load_grid(const X& x, const Grid& grid) {
  using T = value_t<X>;
  using vector = register_vector<T, Grid::width>;
  constexpr int across = Grid::count / Grid::down;
  const auto each_vector = [](const auto& f) { return detail::make_array<vector, Grid::count>(f); };
  const auto each_element = [&](const auto& f) {
    return each_vector([&](int q) {
      return vector::of([&](int e) -> T {
        return grid.has_row(q) && grid.has_column(q, e) ? f(q, e) : detail::zero_bits<T>();
      });
    });
  };
  if constexpr (stored_matrices<X>) {
    const T* const corner = detail::opaque_global(&x[grid.first]);
    const auto row = [&](int q) { return corner + grid.row(q) * x.stride(1); };
    if constexpr (makes_words<T, Grid::width>) {
      const auto load = [&](int q) {
        return grid.has_row(q) && grid.has_column(q, 0)
                   ? detail::vector_from(
                         detail::load_array<Grid::width>(row(q) + grid.column(q, 0)))
                   : detail::zero_bits<vector>();
      };
      const std::uintptr_t offsets =
          reinterpret_cast<std::uintptr_t>(corner) | x.stride(1) * sizeof(T);
      if (x.stride(2) == 1 && grid.elements_apart == 1 && !grid.cuts_vectors() &&
          offsets % sizeof(word_of<T, Grid::width>) == 0) {
        if (across == 1 || x.stride(1) != 0) return each_vector(load);
        const auto top =
            detail::make_array<vector, across>([&](int j) { return load(j * Grid::down); });
        return each_vector([&](int q) { return top[q / Grid::down]; });
      }
    }
    if (across > 1 && x.stride(2) == 0) {
      const auto left = detail::make_array<T, Grid::down>(
          [&](int q) { return grid.has_row(q) ? *row(q) : detail::zero_bits<T>(); });
      return each_vector(
          [&](int q) { return vector::of([&](int /*e*/) { return left[q % Grid::down]; }); });
    }
    return each_element([&](int q, int e) -> T { return row(q)[grid.column(q, e) * x.stride(2)]; });
  } else {
    return each_element([&](int q, int e) -> T { return x[grid.at(q, e)]; });
  }
}

/// Whether an output's rows start on vectors. They must be near enough for 32 bits, so that an
/// address is one instruction.
template <int Width, class Out>
bool takes_vector_grids(const Out& out) {
  bool are_near = true;
  out.for_each_leaf([&](const auto& leaf) { are_near &= std::abs(leaf.stride(1)) <= INT32_MAX; });
  return are_near && detail::vectorizable<Width>(out);
}

/// Stores `values(q, e)`, `in_vectors` only if the output `takes_vector_grids`.
template <class Out, int Down, int Width, class Values>
__device__ __forceinline__ void store_grid(const Out& out, const vector_grid<Down, 1, Width>& grid,
                                           bool in_vectors, const Values& values) {
  if constexpr (has_children<Out>) {
    [&]<std::size_t... K>(std::index_sequence<K...> /*all*/) {
      (detail::store_grid(cuda::std::get<K>(out.children()), grid, in_vectors,
                          [&](int q, int e) { return part_of_parts<K>{}(values(q, e)); }),
       ...);
    }(std::make_index_sequence<cuda::std::tuple_size_v<std::decay_t<decltype(out.children())>>>{});
  } else if constexpr (stored_matrices<Out>) {
    value_t<Out>* const corner = detail::opaque_global(&out[grid.first]);
    if (Width > 1 && in_vectors) {
      const index_t pitch = static_cast<int>(out.stride(1));
      CB_UNROLL
      for (int q = 0; q < Down; ++q)
        detail::store_array(corner + grid.row(q) * pitch, detail::make_array<value_t<Out>, Width>(
                                                              [&](int e) { return values(q, e); }));
    } else {
      CB_UNROLL
      for (int n = 0; n < Down * Width; ++n) {
        const int q = n / Width, e = n % Width;
        corner[grid.row(q) * out.stride(1) + grid.column(q, e) * out.stride(2)] = values(q, e);
      }
    }
  } else {
    CB_UNROLL
    for (int n = 0; n < Down * Width; ++n)
      out.store(grid.at(n / Width, n % Width), values(n / Width, n % Width));
  }
}

/// A part of one matrix of a batch. It may be empty.
struct matrix_box {
  index_t batch, top, left;
  int rows, columns;

  __device__ bool is_empty() const { return rows <= 0 || columns <= 0; }
  __device__ matrix_box transposed() const { return {batch, left, top, columns, rows}; }
};

/// For a warp: asks the L2 cache for a box of each array in x that has contiguous rows or columns.
template <class X>
__device__ void prefetch_box(const X& x, const matrix_box& box) {
  if constexpr (has_children<X>) {
    cuda::std::apply([&](const auto&... child) { (detail::prefetch_box(child, box), ...); },
                     x.children());
  } else if constexpr (stored_matrices<X>) {
    const bool by_rows = x.stride(2) == 1;
    if (box.is_empty() || (!by_rows && x.stride(1) != 1)) return;
    const index_t pitch = by_rows ? x.stride(1) : x.stride(2);
    const int lines = pitch == 0 ? 1
                      : by_rows  ? box.rows
                                 : box.columns,
              length = by_rows ? box.columns : box.rows;
    constexpr int lanes_along = 2, step = items_within(cache_line_bytes, sizeof(value_t<X>));
    const auto* const corner = &x(box.batch, box.top, box.left);
    CB_UNROLL_BY(1)
    for (int line = lane() / lanes_along; line < lines; line += warp_size / lanes_along) {
      CB_UNROLL_BY(1)
      for (int e = lane() % lanes_along * step; e < length; e += lanes_along * step)
        prefetch_to_l2(corner + line * pitch + e);
    }
  }
}

}  // namespace detail
}  // namespace cb
