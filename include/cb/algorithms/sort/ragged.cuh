// Segments, whose lengths only the device knows. Each block has an equal stretch of their merge
// path. It sorts the short ones there, as many at a time as it has threads for, and lists the
// pieces of the long ones for the kernels that follow.
#pragma once

#include <cb/algorithms/common/offsets_path.cuh>
#include <cb/algorithms/sort/long_lines.cuh>
#include <cb/tile/warp_scan.cuh>

namespace CB_LOCAL cb {
namespace detail {

struct listed_pieces {
  static constexpr bool are_known = false;
  using counter = unsigned long long;  // which atomics take

  struct header {
    counter count, longest;
  };
  header* totals;
  line_piece* list;
  index_t room;

  /// Segments that overlap might need more room. Their call throws, so none need be sorted.
  CB_HOST_DEVICE index_t count() const {
    const auto listed = static_cast<index_t>(totals->count);
    return listed <= room ? listed : 0;
  }
  CB_HOST_DEVICE index_t longest() const { return static_cast<index_t>(totals->longest); }
  CB_HOST_DEVICE line_piece operator[](index_t p) const { return list[p]; }

  /// For every lane of a warp.
  __device__ void add(const sort_line& line, int size) const {
    const auto pieces = ceil_div<index_t>(line.length, size);
    index_t first = 0;
    if (lane() == 0) {
      first = static_cast<index_t>(atomicAdd(&totals->count, static_cast<counter>(pieces)));
      atomicMax(&totals->longest, static_cast<counter>(line.length));
    }
    first = detail::shuffle_from(first, 0);
    for (index_t number = lane(); number < lesser(pieces, room - first); number += warp_size)
      list[first + number] = {line, number};
  }
};

/// The segments that a block sorts at once. They lie together in x.
struct segment_batch {
  int segments, elements;
  line_share own;
};

/// For every thread: takes segments from `first` on, for as long as there are threads for them. It
/// has none if the first is long, or has bad offsets.
template <int Items, class Offsets>
__device__ segment_batch next_batch(const Offsets& offsets, index_t first, index_t last) {
  __shared__ int threads_up_to[most_sorting_threads], ends[most_sorting_threads];
  const auto threads = static_cast<int>(blockDim.x);
  const index_t s = lesser(first + thread_x(), last - 1), end = offsets[s + 1],
                length = end - offsets[s];
  const bool may_join = first + thread_x() < last && length >= 0 && length <= threads * Items;
  const int needed =
      cb::block_scan(may_join ? ceil_div(static_cast<int>(length), Items) : threads + 1, plus{});
  threads_up_to[thread_x()] = needed;
  ends[thread_x()] = static_cast<int>(end - offsets[first]);
  const int segments = __syncthreads_count(needed <= threads ? 1 : 0);
  if (segments == 0) return {};

  int low = 0;
  for (int high = segments; low < high;) {
    const int middle = (low + high) / 2;
    if (threads_up_to[middle] <= thread_x()) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  segment_batch batch{segments, ends[segments - 1], {}};
  if (low < segments) {
    const int start = low > 0 ? ends[low - 1] : 0;
    batch.own = {start, ends[low] - start, thread_x() - (low > 0 ? threads_up_to[low - 1] : 0)};
  }
  return batch;
}

/// `pieces` are of that `size`, which is a block's room.
template <class Lines, class Order>
static __global__ void __launch_bounds__(most_sorting_threads, 2)
    sort_short_segments(Lines lines, index_t stretch, Order order, listed_pieces pieces, int size) {
  using tile_type = tile_of_lines<Lines>;
  const tile_type tile(static_cast<int>(blockDim.x) * tile_type::items);
  wait_for_previous_kernel();
  let_next_kernel_start();
  const auto segments_before = [&](index_t block) {
    return lesser(detail::offsets_within(lines.offsets, block * stretch), lines.count());
  };
  // Even and odd lanes search side by side.
  const index_t found = segments_before(block_x() + lane() % 2),
                last = detail::shuffle_from(found, 1);
  for (index_t s = detail::shuffle_from(found, 0); s < last;) {
    const segment_batch batch = detail::next_batch<tile_type::items>(lines.offsets, s, last);
    const sort_line first = lines.line(s);
    s += greater(batch.segments, 1);
    if (batch.segments == 0 && first.length > 0 && thread_x() < warp_size) pieces.add(first, size);
    if (batch.elements == 0) continue;

    detail::start_loading_striped(tile.values, lines.part_of(lines.x, first), batch.elements);
    wait_for_words();
    __syncthreads();
    tile.sort_own(batch.own, order);
    tile.merge_lines(batch.own, order);
    const auto out = lines.part_of(lines.out, first);
    detail::for_each_place(batch.elements, in_line_order{}, [&](const auto& place) {
      detail::store_sorted(out, place.at, tile.at(place.slot));
    });
  }
}

/// A block's last batch may be nearly empty, so it should have several.
inline constexpr index_t most_batches = 6;

template <class X, class Out, class Offsets, class Order>
void sort_ragged(const context& ctx, const segments_to_sort<X, Out, Offsets>& lines,
                 const Order& order) {
  using Lines = segments_to_sort<X, Out, Offsets>;
  using tile = tile_of_lines<Lines>;
  const int threads = long_line_sorter<Lines>::most_threads(), size = threads * tile::items;
  const index_t steps = detail::path_length(lines.offsets),
                stretch = clamped<index_t>(steps / (8 * device_info().multiprocessors), size / 2,
                                           most_batches * size);
  const auto sort_short = [&](const listed_pieces& pieces) {
    detail::enqueue(ctx, {.name = "sort_short_segments", .tile = {size}, .dependent_launch = true},
                    {ceil_div(steps, stretch), threads, tile::bytes_for(size)},
                    sort_short_segments<Lines, Order>, lines, stretch, order, pieces, size);
  };
  if (lines.elements() <= size) return sort_short({});

  const index_t room = 2 * lines.elements() / size;  // each long one has under twice its share
  const scratch<listed_pieces::header> totals(ctx, 1);
  const scratch<line_piece> list(ctx, room);
  const long_line_sorter<Lines> sorter(ctx, lines, threads, room);
  const listed_pieces pieces{totals.data(), list.data(), room};
  totals.clear(ctx);
  sort_short(pieces);
  sorter.sort(ctx, pieces, order);
}

}  // namespace detail
}  // namespace cb
