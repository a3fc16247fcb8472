// One kernel for lines of any length, in any layout. A block stages a box of either whole lines or
// pieces of long ones (see `tile/staging.cuh`), and a group of its threads takes each:
//
//   1. Each thread adds up some neighbouring elements, and the group scans those totals.
//   2. If the line is a piece, the group looks back for the total of the pieces before.
//   3. Each thread scans its elements, and the block stores the box.
#pragma once

#include <cb/algorithms/common/line_boxes.cuh>
#include <cb/algorithms/scan_axis/algorithm.cuh>
#include <cb/tile/lookback.cuh>
#include <cb/tile/thread_reduce.cuh>

namespace CB_LOCAL cb {
namespace detail {

template <class State>
struct axis_scan_tuning {
  static constexpr int threads = 256;
  static constexpr int blocks_at_once = sizeof(State) <= 16 ? 4 : sizeof(State) <= 64 ? 2 : 1;
  static constexpr int batch = sizeof(State) <= 16 ? 8 : 1;  // elements that a thread reads at once

  /// For each line. They share out the 31 totals that it may have to read at a time.
  static constexpr int lanes_in_look_back = sizeof(State) <= 4 ? 4 : 8;
  static constexpr int most_pieces_in_box = threads / lanes_in_look_back;

  /// Groups of several warps or blocks keep a total for each in shared memory.
  static int room() {
    return shared_bytes_for_one_of(blocks_at_once) -
           (warp_size + most_blocks_in_cluster + 1) * int{sizeof(running<State>)};
  }
};

/// The lines run along the first axis.
template <int Rank>
struct axis_scan_plan {
  unravel<Rank> box_at;
  coords<Rank, int> sides;
  unravel<Rank, int> line_at;  // within a box
  coords<Rank> line_strides;   // that number all the lines
  int lines;                   // of a box
  int threads, share;          // of a group, and the elements that each has
  index_t pieces;              // of a line
};

/// For a whole warp, whose groups each have a piece of some line. Returns the total of the pieces
/// before.
template <int Lanes, class State, class Reducer>
__device__ running<State> link_pieces(const tile::group& g, const totals_tree<State>& tree,
                                      index_t piece, bool is_last, const running<State>& total,
                                      const Reducer& reducer) {
  const auto combine = detail::combiner_of(reducer);
  if (!is_last && g.warp() == 0)
    tree.template publish<Lanes>(piece, total.total(), combine, total.any() && g.rank() == 0);
  if (piece == 0) return {};
  return running<State>(
      detail::shuffle_from(tree.template total_before<Lanes>(piece, combine), lane() & -Lanes));
}

template <class Tuning, class X, class Out, class Reducer, class Results>
static __global__ void __launch_bounds__(Tuning::threads, Tuning::blocks_at_once)
    scan_axis_lookback(X x, Out out, Reducer reducer, Results results, axis_scan_plan<X::rank> plan,
                       totals_tree<state_t<Reducer, X>> trees) {
  using place = coords<1, int>;
  using point = coords<X::rank, int>;
  const tile::group g = tile::this_group(plan.threads);
  const int log_threads = __ffs(plan.threads) - 1;
  wait_for_previous_kernel();
  let_next_kernel_start();
  const coords<X::rank> number = plan.box_at(trees.take_ticket());
  const box<X::rank, index_t> b(detail::corner_at(number, plan.sides), plan.sides, x.shape());
  detail::load_box(x, b);

  CB_UNROLL_BY(1)
  for (int done = 0; done < plan.lines; done += Tuning::threads >> log_threads) {
    const int line = done + (thread_x() >> log_threads), first = g.rank() * plan.share;
    const point start = plan.line_at(line).with(0, 0);
    const bool exists = line < plan.lines && b.holds(start);
    const int count = exists ? clamped(b.size[0] - first, 0, plan.share) : 0;
    const point at = count > 0 ? start.with(0, first) : point{};
    const auto elements = detail::line_of(x, b, at, point{1});
    const index_t index = b.corner[0] + first;

    running<state_t<Reducer, X>> total;
    if (plan.threads > 1) {
      detail::in_batches<Tuning::batch>(count, [&](int k, auto batch) {
        total.add(reducer, detail::reduce_batch<batch.value>(reducer, index + k, 1, [&](int e) {
                    return elements[place{k + e}];
                  }));
      });
      const auto totals = g.exclusive_scan(total, reducer);
      total.clear();
      if (plan.pieces > 1) {
        // A group with no line goes along with its warp, and reads the first line's tree.
        const index_t tree =
            detail::offset_of(b.corner, plan.line_strides) +
            (exists ? detail::offset_of(detail::widened(start), plan.line_strides) : 0);
        total = detail::link_pieces<Tuning::lanes_in_look_back>(
            g, trees[tree], number[0], number[0] + 1 == plan.pieces, totals.all, reducer);
      }
      if (count > 0) total.add_any(reducer, totals.before);
    }

    const auto scanned = detail::line_of(out, b, at, point{1});
    detail::in_batches<Tuning::batch>(count, [&](int k, auto batch) {
      // All are read first, since the compiler can't tell that the stores don't change them.
      const auto values = detail::make_array<value_t<X>, batch.value>(
          [&](int e) -> value_t<X> { return elements[place{k + e}]; });
      CB_UNROLL
      for (int e = 0; e < batch.value; ++e)
        scanned.store(place{k + e}, results.advance(total, values[e], index + k + e));
    });
  }
  detail::store_box(out, b);
}

/// The lines of x and of `out` run along the first axis.
template <class X, class Out, class Reducer, class Results>
void scan_in_boxes(const context& ctx, const X& x, const Out& out, const Reducer& reducer,
                   const Results& results) {
  using state = state_t<Reducer, X>;
  using tuning = axis_scan_tuning<state>;
  constexpr int rank = X::rank;
  constexpr std::size_t element_bytes = greater(sizeof(value_t<X>), sizeof(value_t<Out>));
  constexpr staging_area empty{.threads = tuning::threads, .first_padded_axis = 0};
  const int room = tuning::room();
  const auto picker = detail::pick_line_boxes(
      x.shape(), greater<index_t>(room / element_bytes, 1), tuning::threads,
      [&](const coords<rank>& sides) {
        if (sides.product() * element_bytes > static_cast<std::size_t>(room) ||
            !detail::has_small_offsets(x, sides) || !detail::has_small_offsets(out, sides))
          return false;
        staging_area area = empty;
        detail::staged_in_place(x, out, sides, area);
        return area.bytes <= room;
      });

  // A box of columns must be two cache lines wide, or as wide as they are many.
  const index_t side_by_side =
      greater(detail::lines_side_by_side(x, 0), detail::lines_side_by_side(out, 0));
  const auto narrowest = lesser<index_t>(
      lesser<index_t>(side_by_side, items_within(2 * cache_line_bytes, element_bytes)),
      tuning::most_pieces_in_box);
  const auto whole = picker.of_whole_lines(narrowest);
  const coords<rank> sides =
      whole ? *whole : picker.of_pieces(lesser<index_t>(side_by_side, tuning::most_pieces_in_box));

  const coords<rank> boxes = boxes_over(x.shape(), sides);
  const auto length = static_cast<int>(sides[0]),
             lines = static_cast<int>(sides.product() / length);
  constexpr int shortest_share = 4;
  const int threads = 1 << log2_of(greater(lesser(tuning::threads / lines, length / shortest_share),
                                           boxes[0] > 1 ? tuning::lanes_in_look_back : 1));
  // An odd share spreads a group's lanes over the banks.
  const axis_scan_plan<rank> plan{unravel(boxes),
                                  narrowed(sides),
                                  unravel<rank, int>(sides),
                                  row_major_strides(x.shape()).with(0, 0),
                                  lines,
                                  threads,
                                  ceil_div(length, threads) | 1,
                                  boxes[0]};
  staging_area area = empty;
  const auto staged = detail::staged_in_place(x, out, sides, area);
  detail::with_totals_tree<state>(
      ctx, {boxes[0], x.size() / x.extent(0)}, [&](const totals_tree<state>& trees) {
        detail::enqueue(ctx, box_launch("scan_axis_lookback", sides),
                        {boxes.product(), tuning::threads, static_cast<std::size_t>(area.bytes)},
                        scan_axis_lookback<tuning, std::decay_t<decltype(staged.first)>,
                                           std::decay_t<decltype(staged.second)>, Reducer, Results>,
                        staged.first, staged.second, reducer, results, plan, trees);
      });
}

}  // namespace detail

template <>
struct rung<algorithm::scan_axis, tag::lookback> {
  template <class X, class Reducer, class Results>
  static void run(const context& ctx, const X& x, const Reducer& reducer, const Results& results) {
    detail::scan_in_boxes(ctx, detail::move_axis(x, X::rank - 1, 0),
                          detail::move_axis(results.out.node(), X::rank - 1, 0), reducer, results);
  }
};

}  // namespace cb
