// One block's piece of the merge path, and how its offsets become the end bits of a segmented tile.
#pragma once

#include <cb/algorithms/segments/path.cuh>
#include <cb/algorithms/segments/tile.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// Within a tile, the low 32 bits of an offset say all.
struct last_place {
  unsigned first;
  bool* has_fallen;

  template <class Offset>
  CB_HOST_DEVICE unsigned operator()(const Offset& start, const Offset& end) const {
    *has_fallen |= end < start;
    // NOLINTNEXTLINE(bugprone-signed-char-misuse): an int8_t is a number here
    return start == end ? ~0U : static_cast<unsigned>(end) - first - 1;
  }
};

/// Bad offsets make bad cuts, so all is clamped.
template <class Tile, class Offsets>
struct path_piece {
  const Offsets& offsets;
  index_t first_end, first;  // its first offset, and its first element
  int ends, count;
  index_t passed_over;  // offsets between this tile's and the next one's, which only bad cuts leave
  bool has_fallen = false;  // whether this thread has met offsets that fall

  __device__ path_piece(const Offsets& all, const index_t* cuts, index_t tile) : offsets(all) {
    const index_t start = tile * Tile::length;
    const auto steps = lesser<index_t>(detail::path_length(offsets) - start, Tile::length);
    first_end = tile > 0 ? cuts[tile - 1] : 0;
    first = start - first_end;
    const index_t between_cuts = (tile + 1 < gridDim.x ? cuts[tile] : offsets.size()) - first_end;
    ends = static_cast<int>(clamped(between_cuts, 0, steps));
    passed_over = between_cuts - ends;
    count = static_cast<int>(lesser(steps - ends, offsets.elements - first));
  }

  /// Where the tile's first segment starts. The elements before offset 0 count as one too.
  __device__ index_t start() const {
    return first_end > 0 ? lesser(offsets[first_end - 1], first) : 0;
  }

  /// How many of that segment's elements lie in the tile, if it ends here.
  __device__ int head() const {
    return static_cast<int>(clamped(offsets[first_end] - first, 0, count));
  }

  /// Whether the tile's first element belongs with the one before.
  __device__ bool continues() const { return ends == 0 || head() > 0; }

  /// The block calls `f(s, last)` for each later segment that ends in the tile. `last` is the place
  /// of its last element, and is `count` or more if it has none.
  template <class F>
  __device__ void for_each_whole_segment(const F& f) {
    constexpr int batch = 4;
    const auto places = detail::apply_lazily(last_place{static_cast<unsigned>(first), &has_fallen},
                                             offsets.starts(), offsets.ends());
    CB_UNROLL_BY(1)
    for (int done = thread_x(); done < ends - 1; done += batch * Tile::threads) {
      const int mine = ceil_div(ends - 1 - done, Tile::threads);
      detail::load_line<batch, batch>(places, {first_end + done}, Tile::threads, mine,
                                      [&](int k, unsigned last) {
                                        if (k < mine) f(first_end + done + k * Tile::threads, last);
                                      });
    }
  }

  /// Offsets that never fall lie within x if the first and the last do. `cut_merge_path` checks
  /// those two, and each tile's first. So a tile need look closer only if it has seen a sign of
  /// trouble, or if it is the only one, and nothing was cut. It does so once it has published its
  /// total, for which other tiles are waiting.
  __device__ void check_offsets() const {
    if (!has_fallen && passed_over == 0 && gridDim.x > 1) [[likely]]
      return;
    CB_UNROLL_BY(1)
    for (index_t j = 1 + thread_x(); j < ends + passed_over; j += Tile::threads)
      offsets.check(first_end + j);
  }

  template <reading How, class X, class Reducer>
  __device__ Tile load(const X& x, const Reducer& reducer) {
    __shared__ unsigned all_bits[Tile::length / warp_size];
    unsigned* const bits = detail::opaque_shared(all_bits);
    const auto mark = [&](index_t /*segment*/, unsigned last) {
      if (last < static_cast<unsigned>(count))
        atomicOr(bits + last / warp_size, 1U << last % warp_size);
    };
    if (thread_x() < Tile::length / warp_size) bits[thread_x()] = 0;
    __syncthreads();
    Tile tile(reducer, first, count);
    tile.template load<How>(x);
    if (ends > 0 && thread_x() == Tile::threads - 1) mark(first_end - 1, head() - 1);
    for_each_whole_segment(mark);
    __syncthreads();
    const int mine = thread_x() * Tile::items;
    tile.mark_ends(bits[mine / warp_size] >> mine % warp_size & first_lanes(Tile::items),
                   [&](index_t /*last_start*/) { return continues() ? start() : first; });
    return tile;
  }
};

}  // namespace detail
}  // namespace cb
