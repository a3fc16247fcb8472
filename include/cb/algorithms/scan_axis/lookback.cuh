// One kernel for lines of any length, side by side or one after another (see `tiling.cuh`):
//
//   1. The block copies its tile to shared memory, in memory's order.
//   2. Each thread adds up some consecutive rows of one column, and those totals are scanned.
//   3. If the tile is a piece, each column looks back for the total of the pieces before.
//   4. Each thread scans its rows in place, and the block copies the tile out.
#pragma once

#include <cb/algorithms/scan_axis/tiling.cuh>
#include <cb/tile/lines.cuh>
#include <cb/tile/lookback.cuh>

namespace CB_LOCAL cb {
namespace detail {

template <class Tuning, class X, class Reducer, class Results>
class axis_tile {
  using state = typename Tuning::state;
  using slot = typename Tuning::slot;
  using tiling = axis_tiling<X::rank>;
  static constexpr int along = tiling::along, across = tiling::across, down = tiling::down,
                       rows_each = Tuning::rows_each;

 public:
  __device__ axis_tile(const X& x, const Reducer& reducer, const tiling& cut, int number)
      : x_(x), reducer_(reducer), cut_(cut), number_(number) {
    const coords<X::rank> at = corner();
    const auto rows =
        static_cast<int>(lesser<index_t>(x.extent(down) - at[down], cut.lines) *
                         lesser<index_t>(x.extent(along) - at[along], cut.piece_length.value()));
    width_ = static_cast<int>(lesser<index_t>(x.extent(across) - at[across], columns()));
    const bool works = group() < cut.groups && column() < width_;
    copied_ = works ? ceil_div(rows - group(), cut.groups) : 0;
    scanned_ = works ? clamped(rows - group() * rows_each, 0, rows_each) : 0;
  }

  __device__ void load() const {
    slot* const mine = detail::opaque_shared(slots() + thread_x());
    const int apart = detail::opaque(cut_.groups * columns());
    const auto fill = [&](int k, const value_t<X>& value) { mine[k * apart].fill(value); };
    const coords<X::rank> top = column_top();
    if (cut_.lines_abut) {
      const auto line = x_.line(top.with(along, top[along] + group()), cut_.groups);
      detail::load_then_use<rows_each, rows_each>(
          line, copied_, [](const auto& from, unsigned k) { return from(k); }, fill);
    } else {
      detail::load_then_use<rows_each, lesser(11, rows_each)>(
          x_, copied_, [&](const auto& from, int k) { return from[place(top, k)]; }, fill);
    }
  }

  /// Leaves in `totals` what each thread's last line comes to, up to the thread's last row.
  __device__ void scan_totals() const {
    running<state> own;
    walk(own,
         [&](slot& /*place*/, const value_t<X>& x, index_t i) { own.add_element(reducer_, x, i); });
    const int last_row = group() * rows_each + greater(scanned_ - 1, 0);
    const int groups_before =
        scanned_ > 0
            ? group() - (last_row - cut_.piece_length.split(last_row).remainder) / rows_each
            : 0;
    state total = own.total();
    state* const mine = detail::opaque_shared(totals() + thread_x());
    *mine = total;
    const int farthest = lesser(cut_.groups - 1, ceil_div(cut_.piece_length.value(), rows_each));
    for (int distance = 1; distance <= farthest; distance *= 2) {  // Hillis and Steele's scan
      __syncthreads();
      if (distance <= groups_before) total = reducer_.combine(mine[-distance * columns()], total);
      __syncthreads();
      *mine = total;
    }
  }

  /// Leaves in `before` each column's total over the pieces before.
  __device__ void look_back(const totals_tree<state>& trees) const {
    constexpr int lanes = Tuning::lanes_in_look_back;
    const auto combine = detail::combiner_of(reducer_);
    const index_t first_tree = block_of_lines() * x_.extent(across) + left();
    const auto for_each_column = [&](const auto& f) {
      // A warp goes on together, so lanes past the last column repeat it.
      for (int c = thread_x() / lanes; c - lane() / lanes < width_; c += threads_in_block() / lanes)
        f(trees[first_tree + lesser(c, width_ - 1)], c);
    };
    if (piece() + 1 < cut_.pieces.value())
      for_each_column([&](const auto& tree, int c) {
        tree.template publish<lanes>(
            piece(), totals()[(cut_.groups - 1) * columns() + lesser(c, width_ - 1)], combine);
      });
    if (piece() > 0)
      for_each_column([&](const auto& tree, int c) {
        const state total = tree.template total_before<lanes>(piece(), combine);
        if (lane() % lanes == 0 && c < width_) before()[c] = total;
      });
  }

  __device__ void scan(const Results& results) const {
    running<state> total;
    if (scanned_ > 0 && piece() > 0) total.add(reducer_, before()[column()]);
    if (scanned_ > 0 && first_row() > 0) total.add(reducer_, totals()[thread_x() - columns()]);
    walk(total, [&](slot& place, const value_t<X>& x, index_t i) {
      place.replace(results.advance(total, x, i));
    });
  }

  __device__ void store(const Results& results) const {
    const slot* const mine = detail::opaque_shared(slots() + thread_x());
    const int apart = cut_.groups * columns();
    const coords<X::rank> top = column_top();
    if (cut_.lines_abut) {
      const auto line = results.out.node().line(top.with(along, top[along] + group()), cut_.groups);
      CB_UNROLL_BY(4)
      for (index_t k = 0; k < copied_; ++k)
        line.store(coords<1>{k}, mine[static_cast<int>(k) * apart].after);
    } else {
      for (int k = 0; k < copied_; ++k)
        results.out.node().store(place(top, k), mine[k * apart].after);
    }
  }

 private:
  // Shared memory has the slots, and then two states for each thread.
  __device__ static slot* slots() { return dynamic_shared<slot>(); }
  __device__ static state* totals() {
    return reinterpret_cast<state*>(slots() + threads_in_block() * rows_each);
  }
  __device__ static state* before() { return totals() + threads_in_block(); }

  __device__ int columns() const { return cut_.columns.value(); }
  __device__ int group() const { return cut_.columns.divide(thread_x()); }
  __device__ int column() const { return cut_.columns.split(thread_x()).remainder; }

  __device__ index_t left() const {
    return index_t{cut_.stripes.split(number_).remainder} * columns();
  }
  __device__ int piece() const { return cut_.pieces.split(cut_.stripes.divide(number_)).remainder; }
  __device__ int block_of_lines() const { return cut_.pieces.divide(cut_.stripes.divide(number_)); }
  __device__ index_t piece_start() const { return index_t{piece()} * cut_.piece_length.value(); }

  __device__ coords<X::rank> corner() const {
    const auto block = cut_.block_at(block_of_lines());
    coords<X::rank> at{};
    CB_UNROLL
    for (int axis = 0; axis <= down; ++axis)
      at[axis] = index_t{block[axis]} * (axis == down ? cut_.lines : 1);
    return at.with(across, left()).with(along, piece_start());
  }
  __device__ coords<X::rank> column_top() const { return corner().with(across, left() + column()); }

  /// For copying, the groups take rows in turn. This is the thread's k-th, where lines don't abut.
  __device__ coords<X::rank> place(const coords<X::rank>& top, int k) const {
    const auto [line, row] = cut_.piece_length.split(group() + k * cut_.groups);
    return top.with(down, top[down] + line).with(along, row);
  }

  /// Of those that this thread scans, within its piece.
  __device__ int first_row() const {
    return cut_.piece_length.split(group() * rows_each).remainder;
  }

  /// Calls `visit(slot, element, index)` for this thread's rows, and clears `total` where a line
  /// starts.
  template <class Visit>
  __device__ void walk(running<state>& total, const Visit& visit) const {
    const int length = cut_.piece_length.value(), apart = detail::opaque(columns());
    int row = detail::opaque(first_row());
    slot* const mine = detail::opaque_shared(
        slots() + (scanned_ > 0 ? group() * rows_each * columns() + column() : 0));
    detail::visit_slots<rows_each>(
        scanned_, [&](int k) { return mine[k * apart]; },
        [&](int k, const slot& held) {
          if (row == length) {
            row = 0;
            total.clear();
          }
          visit(mine[k * apart], held.before, piece_start() + row++);
        });
  }

  const X& x_;
  const Reducer& reducer_;
  const tiling& cut_;
  int number_, width_;
  int copied_, scanned_;  // how many rows this thread takes
};

template <class Tuning, class X, class Reducer, class Results>
static __global__ void __launch_bounds__(Tuning::most_threads, Tuning::blocks_per_multiprocessor)
    scan_axis_lookback(X x, Reducer reducer, Results results, axis_tiling<X::rank> tiling,
                       totals_tree<typename Tuning::state> trees) {
  wait_for_previous_kernel();
  let_next_kernel_start();

  const axis_tile<Tuning, X, Reducer, Results> tile(x, reducer, tiling,
                                                    static_cast<int>(trees.take_ticket()));
  tile.load();
  __syncthreads();
  tile.scan_totals();
  __syncthreads();
  if (tiling.pieces.value() > 1) {
    tile.look_back(trees);
    __syncthreads();
  }
  tile.scan(results);
  __syncthreads();
  tile.store(results);
}

}  // namespace detail

template <>
struct rung<algorithm::scan_axis, tag::lookback> {
  template <class X, class Reducer, class Results>
  static void run(const context& ctx, const X& x, const Reducer& reducer, const Results& results) {
    using namespace detail;
    using tuning = axis_scan_tuning<X, Reducer, Results>;
    ctx.supports(tuning::fits(warp_size),
                 "via::lookback has no room in shared memory for these types");
    const auto tiling = detail::cut_into_tiles<tuning>(x, results.out.node());
    const auto start = [&](const totals_tree<typename tuning::state>& trees) {
      detail::enqueue(ctx,
                      {.name = "scan_axis_lookback",
                       .tile = {tiling.lines * tiling.piece_length.value(), tiling.columns.value()},
                       .dependent_launch = true},
                      {tiling.tiles, tiling.threads(), tuning::shared_bytes(tiling.threads())},
                      scan_axis_lookback<tuning, X, Reducer, Results>, x, reducer, results, tiling,
                      trees);
    };
    detail::with_totals_tree<typename tuning::state>(
        ctx, {tiling.pieces.value(), detail::line_starts(x).product()}, start);
  }
};

}  // namespace cb
