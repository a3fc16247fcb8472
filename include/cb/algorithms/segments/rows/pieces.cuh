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

/// Rows of one segment that one group takes: all, or the `part` of that number.
struct row_stretch {
  index_t segment, start;  // which is its first row
  index_t first;           // of the rows that are `left`
  int left;
  index_t part;
  bool is_cut;
};

struct piece_start {
  index_t segment;      // the first that starts in the piece, or after it
  index_t part, parts;  // of the segment before that, where part 0 means that the piece has none
};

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
    starts[i] = {segment, 0, 0};
    if (segment == 0) return;
    const index_t s = segment - 1, first = (offsets[s] + s) / length,
                  last = (offsets[segment] - 1 + s) / length;
    if (first < i && i <= last) starts[i] = {segment, i - first, last - first + 1};
  }

  /// Calls `open(stretch)`, `take(stretch, rows, rows_left)` for each batch of its rows, and
  /// `close(stretch)`, for each of a piece's stretches. It is one loop, so that a warp's groups
  /// keep in step. With `OnlyParts` it passes over whole segments.
  template <int Batch, bool OnlyParts = false, class Open, class Take, class Close>
  __device__ __forceinline__ void walk(index_t piece, const Open& open, const Take& take,
                                       const Close& close) const {
    const piece_start own = starts[piece];
    const index_t end = starts[piece + 1].segment;
    row_stretch now{};
    const auto turn_to = [&](index_t segment, index_t part) {
      now.segment = segment;
      if (segment >= end) return;
      const index_t start = offsets[segment], stop = offsets[segment + 1],
                    edge = (piece + 1) * length - segment, first = greater(start, edge - length);
      now = {segment, start,
             first,   static_cast<int>(clamped<index_t>(lesser(stop, edge) - first, 0, length)),
             part,    part > 0 || stop > edge};
      if (OnlyParts && !now.is_cut) now.left = 0;
      open(now);
    };
    turn_to(own.segment - (own.part > 0 ? 1 : 0), own.part);
    CB_UNROLL_BY(1)
    while (now.segment < end) {
      if (now.left > 0) {
        take(now, row_numbers<Batch>{now.first, detail::make_array<int, Batch>([&](int k) {
                                       return k == 0 ? 0 : lesser(k, now.left - 1);
                                     })},
             now.left);
        now.first += Batch;
        now.left -= Batch;
      }
      if (now.left > 0) continue;
      close(now);
      // Only a piece's last segment can be cut.
      turn_to(OnlyParts ? greater(now.segment + 1, end - 1) : now.segment + 1, 0);
    }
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

  explicit piece_threads(index_t all_columns)
      : columns(all_columns),
        chunks(ceil_div(columns, Width * most_lanes)),
        lanes(ceil_div(columns, Width * chunks)) {}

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
