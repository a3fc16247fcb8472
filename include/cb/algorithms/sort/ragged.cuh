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
  header* totals = nullptr;
  line_piece* list = nullptr;
  index_t room = 0;
  int size = 0, longest_left_out = 0;

  /// Segments that overlap might need more room. Their call throws, so none need be sorted.
  CB_HOST_DEVICE index_t count() const {
    const auto listed = static_cast<index_t>(totals->count);
    return listed <= room ? listed : 0;
  }
  CB_HOST_DEVICE index_t longest() const { return static_cast<index_t>(totals->longest); }
  CB_HOST_DEVICE line_piece operator[](index_t p) const { return list[p]; }

  /// For every lane of a warp.
  __device__ void add(const sort_line& line) const {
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

/// The segments that a block sorts at once, which lie together in x. One thread sorts each that has
/// up to `Items` elements, and may have several such. Longer ones get a team.
template <int Items>
class segment_batch {
  static constexpr int each = 4, most = each * most_sorting_threads;

 public:
  struct memory {
    std::uint16_t ends[most], teams_up_to[most];  // in elements, and in threads
    int segments;
  };

  /// For every thread: takes segments from `first` on, for as long as there is room for them. It
  /// has none if the first is long, or has bad offsets.
  template <class Offsets>
  __device__ segment_batch(memory& shared, const Offsets& offsets, index_t first, index_t last,
                           int longest)
      : shared_(shared) {
    const auto threads = static_cast<int>(blockDim.x);
    const index_t own = first + each * thread_x(), start = offsets[first];
    const auto cuts = detail::make_array<index_t, each + 1>(
        [&](int k) { return offsets[lesser(own + k, last)]; });
    int needed[each + 1] = {};
    CB_UNROLL
    for (int k = 0; k < each; ++k) {
      const bool may_join = own + k < last &&
                            detail::is_below<index_t>(cuts[k + 1] - cuts[k], longest + 1) &&
                            cuts[k + 1] - start <= threads * Items;
      const auto length = static_cast<unsigned>(cuts[k + 1] - cuts[k]);
      needed[k + 1] =
          needed[k] + (!may_join         ? threads + 1
                       : length <= Items ? 0
                                         : static_cast<int>(ceil_div<unsigned>(length, Items)));
    }
    const int before =
        detail::exclusive_block_scan<most_sorting_threads>(needed[each], 0, plus{}).before;
    int taken = 0;
    CB_UNROLL
    for (int k = 0; k < each; ++k) {
      shared.ends[each * thread_x() + k] = static_cast<std::uint16_t>(cuts[k + 1] - start);
      shared.teams_up_to[each * thread_x() + k] =
          static_cast<std::uint16_t>(before + needed[k + 1]);
      taken += before + needed[k + 1] <= threads ? 1 : 0;
    }
    if (before <= threads && (taken < each || thread_x() == threads - 1))
      shared.segments = each * thread_x() + taken;
    __syncthreads();
    segments = shared.segments;
  }

  __device__ int elements() const { return before(shared_.ends, segments); }

  /// Segment s, if it is one of the batch's, and for one thread.
  __device__ line_share alone(int s) const {
    const line_share line = s < segments ? line_of(s, 0) : line_share{};
    return {line.first, line.length <= Items ? line.length : 0, 0};
  }

  /// The segment in whose team this thread is, if any.
  __device__ line_share in_team() const {
    if (thread_x() >= before(shared_.teams_up_to, segments)) return {};
    const int s = detail::partition_point(
        0, segments - 1, [&](int k) { return shared_.teams_up_to[k] <= thread_x(); });
    return line_of(s, thread_x() - before(shared_.teams_up_to, s));
  }

  int segments;

 private:
  __device__ static int before(const std::uint16_t* totals, int s) {
    return s > 0 ? totals[s - 1] : 0;
  }
  __device__ line_share line_of(int s, int rank) const {
    return {before(shared_.ends, s), shared_.ends[s] - before(shared_.ends, s), rank};
  }

  const memory& shared_;
};

template <class Lines, class Order>
static __global__ void __launch_bounds__(most_sorting_threads, 2)
    sort_short_segments(Lines lines, index_t stretch, Order order, listed_pieces pieces) {
  using tile_type = tile_of_lines<Lines>;
  using batch_type = segment_batch<tile_type::items>;
  __shared__ typename batch_type::memory of_batch;
  const auto threads = static_cast<int>(blockDim.x);
  const tile_type tile(threads * tile_type::items);
  wait_for_previous_kernel();
  let_next_kernel_start();
  const index_t found = lesser(detail::offsets_within_by_half_warp(
                                   lines.offsets, (block_x() + 2 * lane() / warp_size) * stretch),
                               lines.count()),
                last = detail::shuffle_from(found, warp_size - 1);
  for (index_t s = detail::shuffle_from(found, 0); s < last;) {
    const batch_type batch(of_batch, lines.offsets, s, last, pieces.longest_left_out);
    const sort_line first = lines.line(s);
    const int elements = batch.elements();
    s += greater(batch.segments, 1);
    if (batch.segments == 0 && first.length > 0 && thread_x() < warp_size) pieces.add(first);
    if (elements == 0) continue;

    detail::with_known_stride(lines.part_of(lines.x, first), [&](const auto& x) {
      detail::start_loading_striped(tile.values, x, elements);
    });
    const line_share own = batch.in_team();
    wait_for_words();
    __syncthreads();
    tile.sort(
        own, ceil_div(batch.segments, threads),
        [&](int round) { return batch.alone(round * threads + thread_x()); }, order);
    detail::with_known_stride(lines.part_of(lines.out, first), [&](const auto& out) {
      detail::for_each_place(elements, in_line_order{}, [&](const auto& place) {
        detail::store_sorted(out, place.at, tile.at(place.slot));
      });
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
  using sorter_type = long_line_sorter<Lines, Order>;
  const int threads = tile::most_threads(), size = threads * tile::items;
  const index_t steps = detail::path_length(lines.offsets),
                stretch = clamped<index_t>(steps / (8 * device_info().multiprocessors), size / 2,
                                           most_batches * size);
  const auto sort_short = [&](const listed_pieces& pieces) {
    detail::enqueue(ctx, {.name = "sort_short_segments", .tile = {size}, .dependent_launch = true},
                    {ceil_div(steps, stretch), threads, tile::bytes_for(size)},
                    sort_short_segments<Lines, Order>, lines, stretch, order, pieces);
  };
  const int longest = sorter_type::longest_left_out();
  if (lines.elements() <= longest) return sort_short({.longest_left_out = longest});

  const int piece_size = sorter_type::most_threads() * tile::items;
  const index_t room =
      lines.elements() / piece_size + lines.elements() / longest;  // and a last of each line
  const scratch<listed_pieces::header> totals(ctx, 1);
  const scratch<line_piece> list(ctx, room);
  const sorter_type sorter(ctx, lines, sorter_type::most_threads(), room);
  const listed_pieces pieces{totals.data(), list.data(), room, piece_size, longest};
  totals.clear(ctx);
  sort_short(pieces);
  sorter.sort(ctx, pieces, order);
}

}  // namespace detail
}  // namespace cb
