// Segments of rows, in equal pieces of their merge path: see `pieces.cuh`. Each thread goes down
// its own columns, so threads never meet, and any reducer keeps its order.
#pragma once

#include <cb/algorithms/segments/rows/parts.cuh>

#include <bit>

namespace CB_LOCAL cb {
namespace detail {

/// Columns for each thread.
template <class X, class State>
inline constexpr int row_segment_width =
    static_cast<int>(std::bit_floor(static_cast<unsigned>(std::min(
        {items_within(widest_access, sizeof(value_t<X>)), items_within(32, sizeof(State)), 8}))));

/// The rows that a thread has in flight, and as many blocks as leave it the registers for them.
template <class X, class State, column_share How>
struct row_segment_tuning {
  static constexpr bool has_wide_totals =
      row_segment_width<X, State> * sizeof(State) > widest_access;
  /// A plain sparse product waits twice for each batch: for its indices, and then for its rows.
  static constexpr bool is_sparse =
      How == column_share::vector && takes_one_array<X> && !has_wide_totals;
  static constexpr int batch = is_sparse ? 8 : lesser(items_within(64, sizeof(value_t<X>)), 4);
  static constexpr int blocks = [] {
    if (sizeof(State) > 8) return 1;
    if (is_sparse) return 7;
    const int most = How == column_share::spread ? 6 : 8;  // those columns have an address each
    return has_gather<X> && has_wide_totals ? most - 2 : most;
  }();
};

/// Stores a segment's results.
template <class Results>
struct segment_finisher {
  Results results;

  template <class Columns, class States>
  __device__ void operator()(index_t segment, const Columns& columns, const States& total) const {
    detail::store_row(results.out().node(), segment, columns,
                      [&](int e) { return results.finish(total[e]); });
  }

  template <class Columns>
  __device__ void of_nothing(index_t segment, const Columns& columns) const {
    CB_UNROLL_BY(1)
    for (int e = 0; e < Columns::width; ++e)
      if (columns.has(e)) results.store_nothing(coords<2>{segment, columns[e]});
  }
};

/// A scan needs only the totals of the parts.
struct no_finisher {
  __device__ void operator()(const auto&... /*total*/) const {}
  __device__ void of_nothing(const auto&... /*place*/) const {}
};

template <class X, class Threads, class Pieces, class Totals, class Reducer, class Finish>
static __global__ void __launch_bounds__(
    row_segment_threads, row_segment_tuning<X, state_t<Reducer, X>, Threads::how>::blocks)
    reduce_row_pieces(Threads threads, X x, Pieces pieces, Totals totals, Reducer reducer,
                      Finish finish) {
  using states = typename Totals::states;
  using tuning = row_segment_tuning<X, state_t<Reducer, X>, Threads::how>;
  const auto own = threads.own();
  wait_for_previous_kernel();
  let_next_kernel_start();
  if (!own.exists()) return;
  auto total = detail::zero_bits<states>();
  const auto reduce = [&](const row_run& run) {
    pieces.template walk<tuning::batch>(
        run, x, own.columns,
        [&](const auto& values, index_t /*row*/, index_t index, bool is_first) {
          CB_UNROLL
          for (int e = 0; e < states::size; ++e)
            total.set(e, is_first ? reducer.lift(values[e], index)
                                  : detail::with_element(reducer, total[e], values[e], index));
        },
        [&](index_t segment, stretch share) {
          if (share == stretch::whole) return finish(segment, own.columns, total);
          if (share == stretch::empty) return finish.of_nothing(segment, own.columns);
          totals.in(own.piece, own.place, share == stretch::first_part) = total;
        });
  };
  const row_run run = pieces.run_of(own.piece);
  if constexpr (std::same_as<Finish, no_finisher>) {
    CB_UNROLL_BY(1)
    for (const bool is_later : {true, false})
      reduce(is_later ? pieces.later_part_in(run) : pieces.first_part_in(run));
  } else {
    reduce(run);
  }
}

template <class X, class Threads, class Pieces, class Totals, class Reducer, class Results>
static __global__ void __launch_bounds__(row_segment_threads)
    scan_row_pieces(Threads threads, X x, Pieces pieces, Totals totals, Reducer reducer,
                    Results results) {
  using state = state_t<Reducer, X>;
  constexpr int width = Totals::states::size;
  const auto own = threads.own();
  wait_for_previous_kernel();
  let_next_kernel_start();
  if (!own.exists()) return;
  // What came before a part stays apart, since a large sum would swallow small terms.
  running<state> before[width]{}, total[width]{};
  const running_combiner<Reducer> combine{reducer};
  const row_run run = pieces.run_of(own.piece);
  if (run.starts_within) {
    const auto earlier = totals.before(own, pieces.starts[own.piece].part, reducer);
    CB_UNROLL
    for (int e = 0; e < width; ++e) before[e] = running<state>(earlier[e]);
  }
  pieces.template walk<row_segment_tuning<X, state, Threads::how>::batch>(
      run, x, own.columns,
      [&](const auto& values, index_t row, index_t index, bool /*is_first*/) {
        detail::store_row(results.out.node(), row, own.columns, [&](int e) {
          const running<state> without = total[e];
          total[e].add_element(reducer, values[e], index);
          return results(combine(before[e], Results::exclusive ? without : total[e]));
        });
      },
      [&](index_t /*segment*/, stretch /*share*/) {
        CB_UNROLL
        for (int e = 0; e < width; ++e) before[e] = total[e] = {};
      });
}

/// Calls `f(plan)`, with the widest shares of a row that the operands allow.
template <class Reducer, class X, class Offsets, class Out, class F>
void with_row_segment_plan(const context& ctx, const X& x, const Offsets& offsets, const Out& out,
                           const F& f) {
  using state = state_t<Reducer, X>;
  constexpr int width = row_segment_width<X, state>;
  const auto with = [&]<int Width, column_share How>() {
    f(row_segment_plan<Offsets, state, Width, How>(ctx, offsets, x.extent(1),
                                                   row_segment_tuning<X, state, How>::blocks));
  };
  using enum column_share;
  if constexpr (width > 1) {
    if (detail::suits_row_patches<width, vector, arrays_of<X, vector>>(x) &&
        detail::has_whole_vectors<width>(out))
      return with.template operator()<width, vector>();
    if (detail::suits_row_patches<width, spread, arrays_of<X, spread>>(x))
      return with.template operator()<width, spread>();
  }
  with.template operator()<1, single>();
}

template <class Plan, class X, class Reducer, class Finish>
void reduce_by_plan(const context& ctx, const Plan& plan, const X& x, const Reducer& reducer,
                    const Finish& finish) {
  plan.enqueue(ctx, "reduce_row_pieces", /*shift=*/0,
               reduce_row_pieces<X, decltype(plan.threads), decltype(plan.pieces),
                                 decltype(plan.totals), Reducer, Finish>,
               x, plan.pieces, plan.totals, reducer, finish);
  plan.join(ctx, reducer, finish);
}

}  // namespace detail

template <>
struct rung<algorithm::reduce_row_segments, tag::merge_path> {
  static constexpr bool checks_offsets = true;

  template <class X, class Offsets, class Reducer, class Results>
  static void run(const context& ctx, const X& x, const Offsets& offsets, const Reducer& reducer,
                  const Results& results) {
    detail::with_row_segment_plan<Reducer>(
        ctx, x, offsets, results.out().node(), [&](const auto& plan) {
          detail::reduce_by_plan(ctx, plan, x, reducer, detail::segment_finisher<Results>{results});
        });
  }
};

template <>
struct rung<algorithm::scan_row_segments, tag::merge_path> {
  static constexpr bool checks_offsets = true;

  template <class X, class Offsets, class Reducer, class Results>
  static void run(const context& ctx, const X& x, const Offsets& offsets, const Reducer& reducer,
                  const Results& results) {
    using namespace detail;
    detail::with_row_segment_plan<Reducer>(
        ctx, x, offsets, results.out.node(), [&](const auto& plan) {
          if (plan.may_have_parts()) detail::reduce_by_plan(ctx, plan, x, reducer, no_finisher{});
          plan.enqueue(ctx, "scan_row_pieces", /*shift=*/0,
                       scan_row_pieces<X, decltype(plan.threads), decltype(plan.pieces),
                                       decltype(plan.totals), Reducer, Results>,
                       x, plan.pieces, plan.totals, reducer, results);
        });
  }
};

}  // namespace cb
