// How threads share out a tile in registers. Each warp has a stretch of it, and its lanes take that
// stretch's vectors in turn, so that their loads and stores coalesce. With 2 warps of 4 lanes, and
// 2 vectors each:
//
//   thread   | 0 | 1 | 2 | 3 | 0 | 1 | 2 | 3 | 4 | 5 | 6 | 7 | 4 | 5 | 6 | 7 |
//   vector   |       0       |       1       |       0       |       1       |
//
// A line's head and tail (see `line_split`) go to the first and the last warp, an element for each
// lane.
#pragma once

#include <cb/tile/group.cuh>
#include <cb/tile/line.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// Which elements of a line a thread holds: `Count` vectors of `Width`, and perhaps one of each
/// end. CUB calls this arrangement warp-striped.
template <int Width, int Count>
struct warp_striped {
  static constexpr int width = Width, count = Count;
  int lanes, lane;
  int start;                // of the warp's first vector, within the line
  int vectors, head, tail;  // that the warp has
  index_t first_index;      // for a reducer, of the line's first element
  index_t head_start = 0;   // within the line
  // Where these are constants, the tests that they settle cost nothing.
  int sure = 0;             // how many vectors this thread is known to have
  bool is_aligned = false;  // whether it is known that each array that it meets `lines_up`

  /// One thread's batch of `Count` vectors from `first`, `step` vectors apart, all of which exist.
  __device__ warp_striped(int first, int step, index_t index)
      : lanes(step),
        lane(0),
        start(first),
        vectors(0),
        head(0),
        tail(0),
        first_index(index),
        sure(Count) {}

  /// For the t-th of the tiles that the group takes from a line. If that has a head or a tail, the
  /// group must have `Width` lanes.
  __device__ warp_striped(const tile::group& g, const line_split<Width, int>& split, int t,
                          index_t index)
      : lanes(g.lanes()), lane(g.lane()), first_index(index), head_start(split.start - split.head) {
    const int room = Count * lanes, first = t * (Count * g.size()) + g.warp() * room,
              left = split.vectors - first;
    start = split.start + lesser(first, split.vectors) * Width;
    vectors = clamped(left, 0, room);
    head = first == 0 ? split.head : 0;
    tail = left <= room && (left > 0 || first == 0) ? split.tail : 0;
  }

  /// A batch, if its line has only so many vectors from the batch's first on: one at least.
  __device__ warp_striped cut_to(int left) const {
    warp_striped copy = *this;
    copy.sure = 1;
    copy.vectors = left;
    return copy;
  }

  /// This layout, for a rare case. The compiler would otherwise work out that case's offsets ahead
  /// of any loop, and keep them in registers.
  __device__ warp_striped hidden() const {
    warp_striped copy = *this;
    copy.start = detail::opaque(start);
    copy.lanes = detail::opaque(lanes);
    return copy;
  }

  __device__ bool has(int k) const { return k < sure || k * lanes + lane < vectors; }
  /// How many of the group's lanes in this warp have a vector k.
  __device__ int lanes_with(int k) const { return clamped(vectors - k * lanes, 0, lanes); }
  /// Where vector k starts, from `start`.
  __device__ int offset(int k) const { return (k * lanes + lane) * Width; }
  /// The same, but a vector past the end repeats the first, so that loads need no branches between
  /// them.
  __device__ int source(int k) const { return offset(has(k) ? k : 0); }
  __device__ index_t index(int k) const { return first_index + (start + offset(k)); }

  __device__ bool lies_within(index_t length) const {
    return start + (vectors * Width + tail) <= length;
  }

  // End 0 is the head, and end 1 the tail.
  __device__ bool has_ends() const { return Width > 1 && (head | tail) != 0; }
  __device__ int lanes_with_end(int end) const { return Width == 1 ? 0 : end == 0 ? head : tail; }
  __device__ bool has_end(int end) const { return lane < lanes_with_end(end); }
  /// Within the line.
  __device__ index_t place_of_end(int end) const {
    return end == 0 ? head_start + lane : start + vectors * Width + lane;
  }
};

/// How `for_each_batch` goes through a line.
struct batching {
  bool is_aligned = false;  // whether each array `lines_up`
  int skew = 0;             // how many threads come before the one with the first vector
};

/// Calls `f(layout)` with batches of up to `Count` vectors that make this thread's share of a line,
/// and then with single elements of its ends. Threads may differ in how many calls they make, and
/// nothing in a batch need be tested, so this suits work for which threads needn't meet. If it
/// `Pads`, the last batch may be short, which keeps its loads in flight together.
template <int Count, bool Pads = false, int Width, class F>
__device__ void for_each_batch(const tile::group& g, const line_split<Width, int>& split,
                               index_t first_index, const batching& how, const F& f) {
  int next = g.rank() - how.skew + (g.rank() < how.skew ? g.size() : 0);
  const auto take = [&]<int N>(std::integral_constant<int, N> /*count*/) {
    warp_striped<Width, N> batch(split.start + next * Width, g.size(), first_index);
    batch.is_aligned = how.is_aligned;
    f(Pads ? batch.cut_to(split.vectors - next) : batch);
    next += N * g.size();
  };
  CB_UNROLL_BY(1)
  while (next + (Pads ? 0 : Count - 1) * g.size() < split.vectors)
    take(std::integral_constant<int, Count>{});
  if constexpr (Count > 2 && Count % 2 == 0 && !Pads) {
    if (next + g.size() < split.vectors) take(std::integral_constant<int, 2>{});
  }
  if constexpr (Count > 1 && !Pads) {
    CB_UNROLL_BY(1)
    while (next < split.vectors) take(std::integral_constant<int, 1>{});
  }
  if constexpr (Width > 1) {
    CB_UNROLL_BY(1)
    for (int e = g.rank(); e < split.head + split.tail; e += g.size()) {
      warp_striped<1, 1> end(
          split.start - split.head + (e < split.head ? e : e + split.vectors * Width), 1,
          first_index);
      end.is_aligned = how.is_aligned;
      f(end);
    }
  }
}

/// Calls `f(end)` for each end of which this thread has an element.
template <int Width, int Count, class F>
__device__ void for_each_end(const warp_striped<Width, Count>& layout, const F& f) {
  if constexpr (Width > 1) {
    if (!layout.has_ends()) return;
    if (layout.has_end(0)) f(0);
    if (layout.has_end(1)) f(1);
  }
}

}  // namespace detail
}  // namespace cb
