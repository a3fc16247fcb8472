// Reducing an axis that isn't the fastest in memory; here it comes first. Each thread walks down a
// few columns with a total for each, so loads coalesce and threads never meet. If that makes too
// few threads, the rows are cut into slices, whose totals form a shorter matrix to reduce in turn.
#pragma once

#include <cb/algorithms/common/reduction/rows.cuh>
#include <cb/algorithms/common/reduction/serial_sums.cuh>
#include <cb/tile/patch.cuh>
#include <cb/tile/staging.cuh>

namespace CB_LOCAL cb {
namespace detail {

template <int Rank>
struct column_slices {
  unravel<Rank> place;  // of a task: its slice, ..., its place across the columns
  index_t tasks;
  // Slice p has the rows p * spacing + k * step, for k below `length`.
  index_t spacing, step, length;
  bool stores_vectors;
};

/// With a state this large, a thread takes many rows of one column, not a few rows of four. It has
/// as many bytes in flight, for a quarter of the states.
template <class Reducer, class X>
concept has_costly_state = X::widest_element == 4 && sizeof(state_t<Reducer, X>) >= 16 &&
                           sizeof(state_t<Reducer, X>) <= 32;
inline constexpr int loads_of_one_column = 16;

/// A gather takes two trips to memory, and many registers for each row. Where its rows are few, a
/// thread keeps more loads in flight with one row of many columns.
inline constexpr int gathered_columns = 8, most_gathered_rows = 16, gathered_blocks_at_once = 4;
template <int Width, bool InVectors>
inline constexpr bool takes_single_rows = !InVectors && Width == gathered_columns;

/// A thread's `Width` columns make a vector if `InVectors`. Otherwise they lie a row of threads
/// apart.
template <int Width, bool InVectors, class X, class Reducer, class Results>
static __global__ void __launch_bounds__(axis_threads, takes_single_rows<Width, InVectors>
                                                           ? gathered_blocks_at_once
                                                           : 0)
    reduce_columns(X x, Reducer reducer, Results results, column_slices<X::rank> slices) {
  using state = state_t<Reducer, X>;
  constexpr int loads = takes_single_rows<Width, InVectors> ? 1 : axis_loads<state>,
                last = X::rank - 1;
  wait_for_previous_kernel();
  let_next_kernel_start();
  if (thread_in_grid() >= slices.tasks) return;
  const auto at = slices.place(thread_in_grid());
  const auto column = [&](int c) {
    return InVectors ? at[last] * Width + c : at[last] + c * ceil_div(x.extent(last), Width);
  };

  running<state> totals[Width];
  index_t row = at[0] * slices.spacing;
  const index_t end = lesser(row + slices.length * slices.step, x.extent(0));
  const auto add_rows = [&]<int Count>(std::integral_constant<int, Count> /*count*/) {
    constexpr int width = InVectors ? Width : 1, in_row = Width / width;
    const auto index = [&](int k) { return row + k * slices.step; };
    const auto values = [&] {
      if constexpr (takes_single_rows<Width, InVectors>) {
        const int most = column(Width - 1) < x.extent(last) ? Width - 1 : Width - 2;
        return detail::load_patch<1, Width, 0>(
            x.line(at.with(0, row), ceil_div(x.extent(last), Width)),
            [&](int c) { return coords<1, int>{lesser(c, most)}; });
      } else {
        return detail::load_patch<width, Count * in_row, last>(x, [&](int v) {
          return at.with(0, index(v / in_row))
              .with(last, InVectors ? column(0) : lesser(column(v % in_row), x.extent(last) - 1));
        });
      }
    }();
    CB_UNROLL
    for (int c = 0; c < Width; ++c) {
      const auto element = [&](int k) { return values[k * in_row + c / width][c % width]; };
      totals[c].add(reducer, detail::reduce_items<Count>(reducer, element, index));
    }
    row += Count * slices.step;
  };
  if constexpr (Width == 1 && has_costly_state<Reducer, X>) {
    while (row + (loads_of_one_column - 1) * slices.step < end)
      add_rows(std::integral_constant<int, loads_of_one_column>{});
  }
  while (row + (loads - 1) * slices.step < end) add_rows(std::integral_constant<int, loads>{});
  if constexpr (!takes_single_rows<Width, InVectors>) {
    if (row + 2 * slices.step < end) add_rows(std::integral_constant<int, 3>{});
    if (row + slices.step < end) add_rows(std::integral_constant<int, 2>{});
    if (row < end) add_rows(std::integral_constant<int, 1>{});
  }

  results.deliver([&](const auto& to) {
    if (InVectors && slices.stores_vectors)
      return to.store(at.with(last, column(0)),
                      detail::make_array<state, Width>([&](int c) { return totals[c].total(); }));
    CB_UNROLL
    for (int c = 0; c < Width; ++c)
      if (column(c) < x.extent(last)) to.store(at.with(last, column(c)), totals[c].total());
  });
}

inline constexpr index_t shortest_column_slice = 32;

template <int Width, bool InVectors, class X, class Reducer, class Out>
void reduce_columns_in_slices(const context& ctx, const X& x, const Reducer& reducer,
                              const Out& out);

/// Reduces the totals of slices, which are the first axis. They are still in the L2 cache, so long
/// columns of them are quickest read as rows.
template <class Partials, class Reducer, class Out>
void reduce_partials(const context& ctx, const Partials& partials, const Reducer& reducer,
                     const Out& out) {
  constexpr int last = Out::rank - 1;
  const bool are_slow_to_combine =
      sizeof(value_t<Partials>) >= 16 && out.size() < resident_threads() / 8;
  if (partials.extent(0) > (are_slow_to_combine ? 12 : 2 * shortest_column_slice)) {
    detail::reduce_rows_in_slices<1>(ctx, detail::move_axis(partials, 0, last),
                                     detail::resume(reducer), detail::move_axis(out, 0, last));
  } else {
    detail::reduce_columns_in_slices<2, false>(ctx, partials, detail::resume(reducer), out);
  }
}

/// Enqueues `reduce_columns` on slices of `length` rows, and then reduces the slices' totals.
template <int Width, bool InVectors, class X, class Reducer, class Out>
void start_columns(const context& ctx, const X& x, const Reducer& reducer, const Out& out,
                   index_t length) {
  using state = state_t<Reducer, X>;
  using results = reduction_destination<X, Reducer, Out>;
  constexpr int last = X::rank - 1;
  const index_t count = ceil_div(x.extent(0), length);
  const scratch<state> partials(ctx, count > 1 ? count * out.size() : 0);
  const results to{
      {reducer, out}, detail::row_major(partials.data(), out.shape().with(0, count)), count == 1};

  // With the rows striped across the slices a warp reads neighbouring ones, but out of order.
  constexpr bool striped = reorderable<Reducer, X>;
  const auto tasks = out.shape().with(last, ceil_div(x.extent(last), Width)).with(0, count);
  const column_slices<X::rank> slices{
      unravel(tasks),
      tasks.product(),
      striped ? 1 : length,
      striped ? count : 1,
      length,
      count > 1 ? detail::vectorizable<Width>(to.partials) : detail::vectorizable<Width>(out)};
  detail::enqueue(
      ctx, {.name = "reduce_columns", .slices = static_cast<int>(count), .dependent_launch = true},
      {ceil_div(slices.tasks, axis_threads), axis_threads},
      reduce_columns<Width, InVectors, X, Reducer, results>, x, reducer, to, slices);
  if (count > 1) detail::reduce_partials(ctx, to.partials, reducer, out);
}

template <int Width, bool InVectors, class X, class Reducer, class Out>
void reduce_columns_in_slices(const context& ctx, const X& x, const Reducer& reducer,
                              const Out& out) {
  using state = state_t<Reducer, X>;
  constexpr int last = X::rank - 1;
  // All threads have the same work, so a few more than run at once would leave the device nearly
  // idle for as long again.
  const auto kernel =
      reduce_columns<Width, InVectors, X, Reducer, reduction_destination<X, Reducer, Out>>;
  const index_t resident = detail::resident_blocks(kernel, axis_threads) * axis_threads;
  const index_t rows = x.extent(0);
  const index_t per_slice = out.shape().with(last, ceil_div(x.extent(last), Width)).product();
  const index_t wanted =
      lesser(per_slice > resident && per_slice < 2 * resident ? 2 : resident / per_slice,
             detail::affordable_slices<state>(x, out.size()));
  const index_t length =
      ceil_div(rows, clamped(rows / shortest_column_slice, 1, greater(wanted, 1)));

  const auto start = [&](index_t rows_per_slice) {
    detail::start_columns<Width, InVectors>(ctx, x, reducer, out, rows_per_slice);
  };
  if (!detail::had_scratch([&] { start(lesser(length, longest_serial_sum)); },
                           detail::may_sum_serially<Reducer, X>(rows / axis_loads<state>)))
    start(rows);
}

template <class X, class Reducer, class Out>
void reduce_down_columns(const context& ctx, const X& x, const Reducer& reducer, const Out& out) {
  constexpr int width = axis_width<X>;
  if constexpr (has_costly_state<Reducer, X>) {
    if (x.extent(0) >= (sizeof(state_t<Reducer, X>) > 16 ? 64 : 512))
      return detail::reduce_columns_in_slices<1, false>(ctx, x, reducer, out);
  }
  if (detail::has_whole_vectors<width>(x))
    return detail::reduce_columns_in_slices<width, true>(ctx, x, reducer, out);
  const index_t columns = x.extent(X::rank - 1);
  if constexpr (has_gather<X> && sizeof(state_t<Reducer, X>) <= 8) {
    if (x.extent(0) <= most_gathered_rows && columns >= gathered_columns * warp_size &&
        detail::has_small_offsets(x, unit_box<X::rank>().with(X::rank - 1, columns)))
      return detail::reduce_columns_in_slices<gathered_columns, false>(ctx, x, reducer, out);
  }
  // Four columns a thread keep more in flight, but with a row of few warps they cut its
  // reads into short pieces.
  if (columns > warp_size && columns < 32 * warp_size)
    return detail::reduce_columns_in_slices<lesser(width, 2), false>(ctx, x, reducer, out);
  detail::reduce_columns_in_slices<lesser(width, 4), false>(ctx, x, reducer, out);
}

}  // namespace detail
}  // namespace cb
