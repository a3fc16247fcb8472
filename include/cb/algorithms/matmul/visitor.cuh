// Each tiled kernel leaves a warp's accumulators in a pattern of its own. A kernel only describes
// that pattern, and the code here takes the accumulators through the epilogue, whatever it is.
//
// A warp's tile is made of patches, each of a size to fit its `buffer`. A thread's share comes
// in `runs` of `width` neighbours along a row, patch by patch. Run r has the values `run(r)`, and
// starts `row(r)` down and `column(r)` across from the thread's first element, which is at
// `first_row()` and `first_column()`. Each of its rows has `runs_in_row`, which are the runs
// `run_at(i, j)`, and `lanes_in_row` neighbouring lanes take those in turn.
#pragma once

#include <cb/algorithms/matmul/strips.cuh>
#include <cb/tile/matrix/patch_buffer.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// Stores the `part` of the output that is in a patch, whose rows are `pitch` apart. Each lane
/// goes down a column of vectors, and takes up to `Together` elements through the epilogue at once.
template <int Width, int Together, class Accumulator, int Rows, int Columns, class Output>
__device__ __forceinline__ void store_patch(patch_buffer<Accumulator, Rows, Columns>& buffer,
                                            int pitch, const Output& out, const matrix_box& part) {
  constexpr int most = greater(Rows * Columns / warp_size / Width, 1);
  const patch_walk walk(Width, part.columns);
  CB_UNROLL_BY(1)
  for (int column = walk.column; column < part.columns; column += warp_size * Width) {
    const vector_grid<1, 1, Width> first{{part.batch, part.top + walk.row, part.left + column},
                                         walk.step()};
    detail::store_down<most, clamped(Together / Width, 1, most)>(
        out, first, walk.rows_within(part.rows), /*in_vectors=*/true, [&](int row, auto count) {
          return detail::make_array<register_array<Accumulator, Width>, count.value>([&](int q) {
            return detail::load_array<Width>(
                buffer.at((walk.row + (row + q) * walk.step()) * pitch + column));
          });
        });
    if constexpr (warp_size * Width >= greater(Rows, Columns)) break;
  }
}

inline constexpr int wide_patch_columns = 2 * warp_size;

/// The same where the warp takes one row at a time, and there are all of them. With every offset a
/// constant, an address costs one addition.
template <class Accumulator, int Rows, class Output>
__device__ __forceinline__ void store_wide_patch(
    patch_buffer<Accumulator, Rows, wide_patch_columns>& buffer, const Output& out,
    const matrix_box& part) {
  const int column = static_cast<int>(opaque_thread_x() % warp_size) * 2;
  if (column >= part.columns) return;
  const auto sums = detail::make_array<register_array<Accumulator, 2>, Rows>(
      [&](int row) { return detail::load_array<2>(buffer.at(column, row * wide_patch_columns)); });
  out.template store</*Unswitched=*/true>(
      vector_grid<Rows, 1, 2>{{part.batch, part.top, part.left + column}}, /*in_vectors=*/true,
      [&](int q, int e) { return sums[q][e]; });
}

/// Stores a warp's accumulators, from `first_patch` on, by way of shared memory. This takes any
/// edge and any alignment, and it is a real loop, so the epilogue is compiled a few times and not
/// once for each register. If `transposed`, their rows are the box's columns. An output that
/// reduces its rows has them reduced instead.
template <class Accumulators, class Accumulator, int Rows, int Columns, class Destination>
__device__ __forceinline__ void store_patches(const Accumulators& mine,
                                              patch_buffer<Accumulator, Rows, Columns>& buffer,
                                              const Destination& to, const matrix_box& box,
                                              bool transposed, unsigned first_patch = 0) {
  constexpr int width = Accumulators::width, each = Rows * Columns / warp_size;
  constexpr int runs = each / width, patches = Accumulators::runs / runs;
  if (box.is_empty()) return;
  if constexpr (std::decay_t<decltype(to.out)>::reduces_rows) {
    if (to.is_final) return detail::reduce_strips(mine, to, box);
  }
  const int height = transposed ? Columns : Rows, breadth = transposed ? Rows : Columns;
  const bool vectors = to.takes_vectors && box.columns % sums_in_vector<Accumulator> == 0 &&
                       breadth % sums_in_vector<Accumulator> == 0;

  CB_UNROLL_BY(1)
  for (unsigned p = first_patch; p < patches; ++p) {
    const int down = transposed ? mine.column(p * runs) : mine.row(p * runs);
    const int across = transposed ? mine.row(p * runs) : mine.column(p * runs);
    if (down >= box.rows || across >= box.columns) {
      if constexpr (Accumulators::patches_make_one_row) break;
      continue;
    }
    register_array<register_array<Accumulator, width>, runs> values;
    detail::with_constant<0, patches - 1>(static_cast<int>(p), [&](auto number) {
      CB_UNROLL
      for (int r = 0; r < runs; ++r) values.set(r, mine.run(number.value * runs + r));
    });
    const unsigned thread = opaque_thread_x();
    const int row = mine.first_row(thread), column = mine.first_column(thread);
    if (transposed) {
      CB_UNROLL
      for (int e = 0; e < each; ++e)
        *buffer.at(column * Rows + row, (mine.column(e / width) + e % width) * Rows +
                                            mine.row(e / width)) = values[e / width][e % width];
    } else {
      CB_UNROLL
      for (int r = 0; r < runs; ++r)
        detail::store_array(
            buffer.at(row * Columns + column, mine.row(r) * Columns + mine.column(r)), values[r]);
    }
    __syncwarp();

    const matrix_box part{box.batch, box.top + down, box.left + across,
                          lesser(box.rows - down, height), lesser(box.columns - across, breadth)};
    to.deliver([&]<class Output>(const Output& out) {
      constexpr int together = lesser(items_within(128, sizeof(Accumulator)), 16);
      if constexpr (Columns == wide_patch_columns && !Output::is_mere_conversion) {
        if (vectors && !transposed && part.rows == Rows && part.columns > Columns / 2)
          return detail::store_wide_patch(buffer, out, part);
      }
      if (vectors && sums_in_vector<Accumulator> > 1) {
        detail::store_patch<sums_in_vector<Accumulator>, together>(buffer, breadth, out, part);
      } else {
        detail::store_patch<1, lesser(together, 4)>(buffer, breadth, out, part);
      }
    });
    __syncwarp();
  }
}

}  // namespace detail
}  // namespace cb
