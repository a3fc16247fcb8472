// Rows that fit in a block. It takes a box of as many as it has threads for, so each is read once
// and written once, whichever way it lies in memory.
#pragma once

#include <cb/algorithms/common/sorting/shared_runs.cuh>
#include <cb/algorithms/sort/algorithm.cuh>
#include <cb/tile/dependent_launch.cuh>
#include <cb/tile/staging.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// A block's indices count within one line or piece.
template <class Lines>
using tile_of_lines = shared_runs<typename Lines::element,
                                  std::conditional_t<Lines::has_indices, std::uint16_t, ignored>>;

/// An operand's part in a box of rows. If it lies by columns, its last two axes trade places, so
/// that neighbouring threads take neighbours in memory.
template <class Node>
class box_of_rows {
  static constexpr int rank = Node::rank, last = rank - 1;

 public:
  /// `slots` are the box's strides in shared memory.
  box_of_rows(const Node& all, const coords<rank>& sides, const coords<rank>& slots)
      : by_columns_(detail::fastest_axis(all) != last),
        all_(detail::reorder(all, turned(row_major_order<rank>()))),
        place_(turned(sides)),
        slots_(narrowed(turned(slots))),
        volume_(static_cast<int>(sides.product())),
        is_one_stretch_(!by_columns_ && is_one_stretch(all, sides)),
        length_(static_cast<int>(sides[last])),
        gap_(static_cast<int>(slots[last - 1] - sides[last])) {}

  /// Calls `f(operand, count, place_of)`, with the arguments of a striped load or store.
  template <class F>
  __device__ __forceinline__ void sweep(box<rank, index_t> b, const F& f) const {
    if (is_one_stretch_)  // which takes a third of the instructions
      return f(all_.template line<true>(b.corner, 1), static_cast<int>(b.size.product()),
               [&](int e) { return element_slot<coords<1>>{{e}, e + length_.divide(e) * gap_}; });
    b.size = turned(b.size);
    f(detail::starting_at(all_, turned(b.corner)), volume_, [&](int e) {
      const coords<rank, int> at = place_(e);
      return element_slot<coords<rank, int>>{at, detail::offset_of(at, slots_), b.holds(at)};
    });
  }

 private:
  /// Whether a box's rows follow one another in each array, with no gaps.
  static bool is_one_stretch(const Node& all, const coords<rank>& sides) {
    bool follow = all.has_unit_stride();
    all.for_each_leaf([&](const auto& leaf) {
      for (int axis = 0; axis < last; ++axis)
        follow =
            follow && (sides[axis] == 1 ||
                       leaf.stride(axis) == leaf.stride(last) * row_major_strides(sides)[axis]);
    });
    return follow;
  }

  template <class I>
  CB_HOST_DEVICE coords<rank, I> turned(const coords<rank, I>& each) const {
    return by_columns_ ? each.with(last, each[last - 1]).with(last - 1, each[last]) : each;
  }

  bool by_columns_;
  Node all_;
  unravel<rank, int> place_;
  coords<rank, int> slots_;
  int volume_;
  bool is_one_stretch_;
  divisor<int> length_;
  int gap_;  // after each row in shared memory
};

template <int Rank>
struct row_boxes {
  coords<Rank> shape;
  coords<Rank, int> sides;
  unravel<Rank> box_at;
  unravel<Rank, int> row_at;
  divisor<int> team;  // of the threads that share a row
  int rows, pitch;
  int rounds;  // in which threads take rows alone, or 0 if they have teams
};

template <class Tile, class X, class Out, class Order>
static __global__ void __launch_bounds__(most_sorting_threads, 2)
    sort_rows(box_of_rows<X> x, box_of_rows<Out> out, row_boxes<X::rank> boxes, Order order) {
  const Tile tile(boxes.rows * boxes.pitch);
  const box<X::rank, index_t> own(detail::corner_at(boxes.box_at(block_x()), boxes.sides),
                                  boxes.sides, boxes.shape);
  wait_for_previous_kernel();
  let_next_kernel_start();
  x.sweep(own, [&](const auto&... from) { detail::start_loading_striped(tile.values, from...); });
  wait_for_words();
  __syncthreads();

  // Only rows that need no merge are so many that a thread has several.
  const auto share_of = [&](int round) {
    const auto [row, rank] = boxes.team.split(round * static_cast<int>(blockDim.x) + thread_x());
    return line_share{row * boxes.pitch, own.holds(boxes.row_at(row)) ? own.size[X::rank - 1] : 0,
                      rank};
  };
  tile.template sort<Tile::template longest_alone<Order>>(
      boxes.rounds == 0 ? share_of(0) : line_share{}, boxes.rounds, share_of, order);

  out.sweep(own, [&](const auto& to, int count, const auto& place_of) {
    detail::for_each_place(count, place_of, [&](const auto& place) {
      detail::store_sorted(to, place.at, tile.at(place.slot));
    });
  });
}

inline constexpr int least_sorting_threads = 128;

/// A box of columns should be so wide.
inline constexpr int sorted_columns_bytes = 64;

/// The block that leaves the fewest threads idle. Of those that are about as good, the smallest
/// waits least at its barriers.
inline int threads_for_teams(int team, int least, int most) {
  const auto busy = [&](int threads) { return double(threads - threads % team) / threads; };
  int best = lesser(round_up(greater(team, least), warp_size), most);
  for (int threads = best; threads <= most; threads += warp_size)
    if (busy(threads) > busy(best) + 0.05) best = threads;
  return best;
}

/// For rows that fit in a block. Returns false if they are too far apart for offsets of 32 bits.
template <class X, class Out, class Order>
bool sort_short_rows(const context& ctx, const rows_to_sort<X, Out>& all, const Order& order) {
  using tile = tile_of_lines<rows_to_sort<X, Out>>;
  constexpr int rank = X::rank, last = rank - 1;
  const auto length = static_cast<int>(all.longest());
  const int most = tile::most_threads();
  const int team =
                length <= tile::template longest_alone<Order> ? 1 : ceil_div(length, tile::items),
            together = detail::fastest_axis(all.x) == last
                           ? 1
                           : items_within(sorted_columns_bytes, sizeof(value_t<X>)),
            threads =
                threads_for_teams(team, greater(together * team, least_sorting_threads), most),
            pitch = (team == 1 ? length : team * tile::items) | 1;

  coords<rank> sides = all.x.shape();
  index_t room = team == 1 ? threads * ceil_div(tile::items, pitch) : threads / team;
  for (int axis = last - 1; axis >= 0; --axis) {
    if (room < sides[axis]) sides[axis] = room < together ? room : room - room % together;
    room /= sides[axis];
  }
  if (!detail::has_small_offsets(all.x, sides) || !detail::has_small_offsets(all.out, sides))
    return false;

  const coords<rank> slots = row_major_strides(sides.with(last, pitch)),
                     counts = boxes_over(all.x.shape(), sides);
  const auto rows = static_cast<int>(sides.product() / length);
  const int started = lesser(threads, round_up(rows * team, warp_size));
  detail::enqueue(ctx, box_launch("sort_rows", sides),
                  {counts.product(), started, tile::bytes_for(rows * pitch)},
                  sort_rows<tile, X, Out, Order>, box_of_rows<X>(all.x, sides, slots),
                  box_of_rows<Out>(all.out, sides, slots),
                  row_boxes<rank>{all.x.shape(), narrowed(sides), unravel<rank>(counts),
                                  unravel<rank, int>(sides.with(last, 1)), divisor<int>(team), rows,
                                  pitch, team == 1 ? ceil_div(rows, started) : 0},
                  order);
  return true;
}

}  // namespace detail
}  // namespace cb
