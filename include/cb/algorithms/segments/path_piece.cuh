// How the merge path is cut into tiles, and one block's piece of it. Here an offset takes `Weight`
// steps of the path, since it costs more time and more shared memory than a narrow element does.
#pragma once

#include <cb/algorithms/segments/tile.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// How many offsets and elements come before some step. Elements outside all segments are skipped.
struct alignas(16) path_cut {
  index_t offsets, elements;
};

/// For a whole warp, in which each group has a step of its own. A search is a chain of loads, so
/// each lane tries one place, and the chain is shorter.
template <int Weight, class Offsets>
__device__ path_cut find_cut(const tile::group& g, const Offsets& offsets, index_t step) {
  index_t low = 0, high = offsets.size(), last_before = 0;
  const int first_lane = lane() - g.lane();
  while (__any_sync(all_lanes, low < high ? 1 : 0) != 0) {
    const index_t stride = greater(high - low - 1, 0) / g.lanes() + 1,
                  j = low + (g.lane() + 1) * stride - 1;
    const index_t offset = j < high ? offsets[j] : 0;
    const bool is_before = j < high && offset + Weight * j < step;
    const int before =
        __popc(__ballot_sync(all_lanes, is_before ? 1 : 0) >> first_lane & first_lanes(g.lanes()));
    const index_t last = detail::shuffle_from(offset, first_lane + greater(before - 1, 0));
    if (before > 0) last_before = last;
    low += before * stride;
    high = lesser(high, low + stride - 1);
  }
  return {low, clamped(greater(step - Weight * low, last_before), offsets[0],
                       offsets[offsets.segments()])};
}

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
template <class Tile, int Weight, class Offsets>
struct path_piece {
  const Offsets& offsets;
  index_t first_end, first;  // its first offset, and its first element
  int ends, count;
  index_t passed_over;  // offsets between this tile's and the next one's, which only bad cuts leave
  bool has_fallen = false;  // whether this thread has met offsets that fall

  __device__ path_piece(const Offsets& all, const path_cut* cuts, index_t tile) : offsets(all) {
    const path_cut from = tile > 0 ? cuts[tile - 1] : path_cut{0, offsets[0]};
    const path_cut to =
        tile + 1 < gridDim.x ? cuts[tile] : path_cut{offsets.size(), offsets[offsets.segments()]};
    first_end = from.offsets;
    first = from.elements;
    ends = static_cast<int>(clamped(to.offsets - first_end, 0, ceil_div(Tile::length, Weight)));
    passed_over = to.offsets - first_end - ends;
    // The last offset's steps may reach into the next tile.
    count = static_cast<int>(
        clamped(to.elements - first, 0, Tile::length - greater(Weight * (ends - 1) + 1, 0)));
  }

  /// Its elements of an operand.
  template <class X>
  __device__ tile::line<X> of(const X& x) const {
    return detail::row_at(x, {}).part(first, count);
  }

  /// How many elements of the tile's first segment come before the tile.
  __device__ index_t elements_before() const {
    return first_end > 0 ? greater(first - offsets[first_end - 1], 0) : 0;
  }

  /// How many of that segment's elements lie in the tile, if it ends here.
  __device__ int head() const {
    return static_cast<int>(clamped(offsets[first_end] - first, 0, count));
  }

  /// Whether the tile's first element belongs with the one before.
  __device__ bool continues() const { return ends == 0 || head() > 0; }

  /// Of the tile's first element, within its segment.
  __device__ index_t first_index() const { return continues() ? elements_before() : 0; }

  /// The block calls `f(s, last)` for each later segment that ends in the tile. `last` is the place
  /// of its last element, and is `count` or more if it has none.
  template <class F>
  __device__ void for_each_whole_segment(const F& f) {
    const auto places = detail::apply_lazily(last_place{static_cast<unsigned>(first), &has_fallen},
                                             offsets.starts(), offsets.ends());
    const tile::line<std::decay_t<decltype(places)>> of_tile{places, {first_end}, ends - 1};
    detail::for_each_batch<4, /*Pads=*/true>(
        Tile::block(), line_split<1, int>{0, ends - 1, 0, 0}, 0, {}, [&](const auto& batch) {
          detail::for_each_vector([&](int s, const auto& last) { f(first_end + s, last[0]); },
                                  detail::load_lazily(batch, of_tile));
        });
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

  /// The block marks the tile's ends while its elements are on their way, and then waits for those.
  __device__ void mark_ends(const Tile& segmented) {
    const auto mark = [&](index_t /*segment*/, unsigned last) {
      if (last < static_cast<unsigned>(count)) segmented.flags.mark(static_cast<int>(last));
    };
    __syncthreads();
    if (ends > 0 && thread_x() == Tile::threads - 1) mark(first_end - 1, head() - 1);
    for_each_whole_segment(mark);
    segmented.flags.count();
    segmented.elements.finish_loading(Tile::block());
  }
};

}  // namespace detail
}  // namespace cb
