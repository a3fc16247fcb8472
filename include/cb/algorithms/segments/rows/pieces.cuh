// How groups of lanes share out segments of rows. Each takes some of the columns, and an equal
// piece of the merge path, on which a segment has a step for each row and one for its end. A
// segment that runs over several pieces is cut into parts.
//
//   steps  | a a . b | b b b b | b . . c | . d d .
//   part     0 0   0   1 1 1 1   2     0     0 0
#pragma once

#include <cb/algorithms/common/offsets_path.cuh>
#include <cb/algorithms/segments/algorithm.cuh>
#include <cb/tile/row_patch.cuh>

namespace CB_LOCAL cb {
namespace detail {

struct piece_start {
  index_t row;
  index_t segment;      // the first that starts in the piece, or after it
  index_t part, parts;  // of the segment before that, where part 0 means that the piece has none
};

/// Rows that follow one another, and the segments that they are of. Some of those may be empty.
struct row_run {
  index_t row, segment;  // the first of each
  int rows, segments;
  bool starts_within = false, ends_within = false;  // a segment
};

/// A segment's share of a run.
enum class stretch : std::uint8_t { empty, whole, first_part, later_part };

template <class Offsets>
struct segment_pieces {
  Offsets offsets;
  index_t length, count;
  piece_start* starts;  // for each piece, and one more

  /// Checks the i-th offset, and finds where the i-th piece starts.
  CB_HOST_DEVICE void operator()(index_t i) const {
    if (i < offsets.size()) offsets.check(i);
    if (i > count) return;
    const index_t segment = lesser(detail::offsets_within(offsets, i * length), offsets.segments());
    starts[i] = {offsets[segment], segment, 0, 0};
    if (segment == 0) return;
    const index_t s = segment - 1, first = (offsets[s] + s) / length,
                  last = (offsets[segment] - 1 + s) / length;
    if (first < i && i <= last) starts[i] = {i * length - s, segment, i - first, last - first + 1};
  }

  __device__ row_run run_of(index_t piece) const {
    const piece_start own = starts[piece], next = starts[piece + 1];
    const index_t segment = own.segment - (own.part > 0 ? 1 : 0);
    return {own.row,
            segment,
            static_cast<int>(clamped<index_t>(next.row - own.row, 0, length)),
            static_cast<int>(clamped<index_t>(next.segment - segment, 0, length)),
            own.part > 0,
            next.part > 0};
  }

  /// Only a run's first segment and its last can be cut. These are those parts, or else nothing.
  __device__ row_run later_part_in(const row_run& run) const {
    if (!run.starts_within) return {};
    return {.row = run.row,
            .segment = run.segment,
            .rows = rows_before(run.segment + 1, run),
            .segments = 1,
            .starts_within = true};
  }
  __device__ row_run first_part_in(const row_run& run) const {
    if (!run.ends_within || run.segments <= (run.starts_within ? 1 : 0)) return {};
    const index_t last = run.segment + run.segments - 1;
    const int skipped = rows_before(last, run);
    return {.row = run.row + skipped,
            .segment = last,
            .rows = run.rows - skipped,
            .segments = 1,
            .ends_within = true};
  }

  /// Calls `take(values, row, index, is_first)` for each row of x in the run, where the index is
  /// within its segment, and `close(segment, stretch)` after each segment's. A batch of rows may
  /// span several segments, so short ones keep as many loads in flight as long ones do.
  template <int Batch, class X, class Columns, class Take, class Close>
  __device__ __forceinline__ void walk(row_run run, const X& x, const Columns& columns,
                                       const Take& take, const Close& close) const {
    if (run.segments == 0) return;
    if (run.rows == 0) {
      CB_UNROLL_BY(1)
      for (int s = 0; s < run.segments; ++s) close(run.segment + s, stretch::empty);
      return;
    }
    index_t start = offsets[run.segment];
    int stop = rows_before(run.segment + 1, run);
    bool is_empty = true;
    CB_UNROLL_BY(1)
    for (; run.segments > 0; run.row += Batch, run.rows -= Batch, stop -= Batch) {
      const auto values = detail::load_rows<arrays_of<X, Columns::how>>(
          x, row_numbers<Batch>::from(run.row, run.rows), columns);
      if (stop > Batch && !is_empty) {  // within a segment, no row needs a test
        CB_UNROLL
        for (int k = 0; k < Batch; ++k) take(values[k], run.row + k, run.row + k - start, false);
        continue;
      }
      CB_UNROLL_BY(1)
      for (int taken = 0;;) {
        CB_UNROLL
        for (int k = 0; k < Batch; ++k) {
          if (k < taken || k >= stop) continue;
          take(values[k], run.row + k, run.row + k - start, is_empty);
          is_empty = false;
        }
        if (stop > Batch) break;
        --run.segments;
        close(run.segment, is_empty                               ? stretch::empty
                           : run.starts_within                    ? stretch::later_part
                           : run.ends_within && run.segments == 0 ? stretch::first_part
                                                                  : stretch::whole);
        if (run.segments == 0) break;
        run.starts_within = false;
        is_empty = true;
        taken = stop;
        start = run.row + stop;
        stop = rows_before(++run.segment + 1, run);
      }
    }
  }

 private:
  __device__ int rows_before(index_t segment, const row_run& run) const {
    return static_cast<int>(offsets.within(segment, run.row, run.row + run.rows) - run.row);
  }
};

inline constexpr int row_segment_threads = 128;

/// Which piece and columns each thread has. Pieces count faster than chunks of columns, so a `take`
/// reads only a strip of its matrix at a time, and finds more of that in the cache.
template <int Width, column_share How>
struct piece_threads {
  static constexpr column_share how = How;
  static constexpr index_t most_lanes = warp_size;
  index_t columns, chunks;
  divisor<index_t> lanes, pieces;  // since threads never meet, a group may have any number of lanes

  /// Two lanes' vectors fill a sector, which chunks had better not share.
  explicit piece_threads(index_t all_columns)
      : columns(all_columns),
        chunks(ceil_div(columns, Width * most_lanes)),
        lanes(round_up<index_t>(ceil_div(columns, Width * chunks), chunks > 1 ? 2 : 1)) {}

  struct share {
    index_t piece;
    own_columns<Width, How> columns;
    index_t place;  // among the threads that a piece has
    __device__ bool exists() const { return columns.first <= columns.last; }
  };

  index_t in_piece() const { return chunks * lanes.value(); }
  index_t blocks() const {
    return ceil_div<index_t>(pieces.value() * in_piece(), row_segment_threads);
  }

  __device__ share own() const {
    const auto [group, rank] = lanes.split(thread_in_grid());
    const auto [chunk, piece] = pieces.split(group);
    const index_t before = chunk * lanes.value();
    return {piece,
            {before * Width + rank * (How == column_share::vector ? Width : 1), columns - 1,
             static_cast<int>(lanes.value())},
            before + rank};
  }
};

}  // namespace detail
}  // namespace cb
