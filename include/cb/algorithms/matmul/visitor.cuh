// Each tiled kernel leaves a warp's accumulators in a pattern of its own. A kernel only describes
// that pattern, and the code here takes the accumulators through the epilogue, whatever it is.
//
// A warp's tile is made of `patches`, each of a size to fit its `buffer`. A thread's share comes
// in `runs` of `width` neighbours along a row, patch by patch. Run r has the values `run(r)`, and
// starts `row(r)` down and `column(r)` across from the thread's first element, which is at
// `first_row()` and `first_column()`. Each of its rows has `runs_in_row`, which are the runs
// `run_at(i, j)`, and `lanes_in_row` neighbouring lanes take those in turn.
#pragma once

#include <cb/algorithms/matmul/cursor.cuh>
#include <cb/algorithms/matmul/strips.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// A patch in shared memory. Its rows are padded, so that a fragment is written with no bank
/// conflict.
template <class Accumulator, int Rows, int Columns>
struct patch_buffer {
  static constexpr int padding = sizeof(Accumulator) <= 8 ? 8 : 0;
  static constexpr int pitch = Columns + padding, transposed_pitch = Rows + padding / 2;
  static constexpr int size = greater(pitch * Rows, transposed_pitch* Columns);
  shared_array<Accumulator, size> elements;
};

/// A lane's place as its warp goes down a patch. Neighbouring lanes take a row, N elements each, so
/// their stores coalesce. If rows are short, the warp takes `step` of them at once.
struct patch_walk {
  int row, column, step;

  __device__ patch_walk(int n, int columns) {
    const int bits = 32 - __clz((columns - 1) >> log2_of(n));
    row = lane() >> bits;
    column = (lane() & ((1 << bits) - 1)) * n;
    step = warp_size >> bits;
  }
};

/// Stores a lane's vectors of a patch: the first is `from` and goes `at`, and `rows` remain from
/// there.
template <int N, class Accumulator, class Output>
__device__ void store_down(const Accumulator* from, int pitch, const Output& out, coords<3> at,
                           int rows, int step) {
  constexpr int together = sizeof(Accumulator) <= widest_access ? 4 : 1;
  auto to = detail::cursor_at(out.c, at);
  CB_UNROLL_BY(1)
  for (; rows > 0; rows -= together * step) {
    register_array<register_array<Accumulator, N>, together> sums;
    CB_UNROLL
    for (int r = 0; r < together; ++r, from += step * pitch)
      if (r * step < rows) sums.set(r, detail::load_array<N>(from));
    CB_UNROLL
    for (int r = 0; r < together; ++r, at[1] += step, to.go_down(step))
      if (r * step < rows) to.store(out.finish(sums[r], at[0], at[1], at[2]));
  }
}

/// Stores a warp's accumulators, from `first_patch` on, by way of shared memory. This takes any
/// edge and any alignment, and it is a real loop, so the epilogue is compiled a few times and not
/// once for each register. If `transposed`, their rows are the box's columns. An output that
/// reduces its rows has them reduced instead.
template <class Accumulators, class Accumulator, int Rows, int Columns, class Destination>
__device__ __forceinline__ void store_patches(const Accumulators& mine,
                                              patch_buffer<Accumulator, Rows, Columns>& buffer,
                                              const Destination& to, const output_box& box,
                                              unsigned first_patch = 0, bool transposed = false) {
  constexpr int width = Accumulators::width, runs = Accumulators::runs / Accumulators::patches;
  constexpr int in_vector = sums_in_vector<Accumulator>;
  if (box.rows <= 0 || box.columns <= 0) return;
  if constexpr (decltype(to.out)::reduces_rows) {
    if (to.is_final) return detail::reduce_strips(mine, to, box);
  }
  const int pitch = transposed ? buffer.transposed_pitch : buffer.pitch;
  const int height = transposed ? Columns : Rows, breadth = transposed ? Rows : Columns;
  const bool vectors = to.takes_vectors && box.columns % in_vector == 0;
  const patch_walk walk = vectors ? patch_walk(in_vector, lesser(box.columns, breadth))
                                  : patch_walk(1, lesser(box.columns, breadth));
  Accumulator* const patch = buffer.elements.data();
  Accumulator* const written =
      patch + (transposed ? mine.first_column() * pitch + mine.first_row()
                          : mine.first_row() * pitch + mine.first_column());

  CB_UNROLL_BY(1)
  for (unsigned p = first_patch; p < Accumulators::patches; ++p) {
    const int down = transposed ? mine.column(p * runs) : mine.row(p * runs);
    const int across = transposed ? mine.row(p * runs) : mine.column(p * runs);
    if (down >= box.rows || across >= box.columns) {
      if constexpr (Accumulators::patches_make_one_row) break;
      continue;
    }

    register_array<register_array<Accumulator, width>, runs> values;
    detail::with_constant<0, Accumulators::patches - 1>(static_cast<int>(p), [&](auto number) {
      CB_UNROLL
      for (int r = 0; r < runs; ++r) values.set(r, mine.run(number.value * runs + r));
    });
    if (transposed) {
      CB_UNROLL
      for (int e = 0; e < runs * width; ++e)
        written[(mine.column(e / width) + e % width) * buffer.transposed_pitch +
                mine.row(e / width)] = values[e / width][e % width];
    } else {
      CB_UNROLL
      for (int r = 0; r < runs; ++r)
        detail::store_array(written + mine.row(r) * buffer.pitch + mine.column(r), values[r]);
    }
    __syncwarp();

    const coords<3> at{box.batch, box.top + (down + walk.row), box.left + (across + walk.column)};
    const int rows = lesser(box.rows - down, height) - walk.row;
    const Accumulator* const from = patch + (walk.row * pitch + walk.column);
    if (rows > 0 && across + walk.column < box.columns)
      to.deliver([&](const auto& out) {
        vectors ? detail::store_down<in_vector>(from, pitch, out, at, rows, walk.step)
                : detail::store_down<1>(from, pitch, out, at, rows, walk.step);
      });
    __syncwarp();
  }
}

/// The epilogue's results for `Count` runs from `first`, for a kernel that stores them itself. The
/// thread's first element is at `at`.
template <int Count, class Accumulators, class Output>
__device__ auto finish_runs(const Accumulators& mine, int first, const Output& out,
                            const coords<3>& at) {
  register_array<register_array<typename Output::stored, Accumulators::width>, Count> results;
  CB_UNROLL
  for (int r = 0; r < Count; ++r) {
    results.set(r, out.finish(mine.run(first + r), at[0], at[1] + mine.row(first + r),
                              at[2] + mine.column(first + r)));
  }
  return results;
}

}  // namespace detail
}  // namespace cb
