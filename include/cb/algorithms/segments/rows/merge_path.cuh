// Segments of rows, in equal pieces of their merge path: see `pieces.cuh`. Each thread goes down
// its own columns, so threads never meet, and any reducer keeps its order.
#pragma once

#include <cb/algorithms/segments/rows/parts.cuh>

#include <bit>

namespace CB_LOCAL cb {
namespace detail {

/// Columns for each thread, and the rows that it has in flight.
template <class X, class State>
inline constexpr int row_segment_width =
    static_cast<int>(std::bit_floor(static_cast<unsigned>(std::min(
        {items_within(widest_access, sizeof(value_t<X>)), items_within(32, sizeof(State)), 8}))));
template <class X>
inline constexpr int row_segment_batch = lesser(items_within(64, sizeof(value_t<X>)), 4);

/// As many as leave a thread the registers that it needs. Columns that are spread have an address
/// each.
template <class Threads, class State>
inline constexpr int row_segment_blocks = sizeof(State) > 8                      ? 1
                                          : Threads::how == column_share::spread ? 6
                                                                                 : 8;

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
static __global__ void __launch_bounds__(row_segment_threads,
                                         row_segment_blocks<Threads, state_t<Reducer, X>>)
    reduce_row_pieces(X x, Threads threads, Pieces pieces, Totals totals, Reducer reducer,
                      Finish finish) {
  using states = typename Totals::states;
  constexpr int batch = row_segment_batch<X>;
  const auto own = threads.own();
  wait_for_previous_kernel();
  let_next_kernel_start();
  if (!own.exists()) return;
  auto total = detail::zero_bits<states>();
  bool is_empty = true;
  pieces.template walk<batch, std::same_as<Finish, no_finisher>>(
      own.piece, [&](const row_stretch& /*stretch*/) { is_empty = true; },
      [&](const row_stretch& stretch, const row_numbers<batch>& rows, int count) {
        const auto values = detail::load_rows(x, rows, own.columns);
        CB_UNROLL
        for (int k = 0; k < batch; ++k) {
          if (k > 0 && k >= count) break;
          const index_t index = rows[k] - stretch.start;
          CB_UNROLL
          for (int e = 0; e < states::size; ++e)
            total.set(e, k == 0 && is_empty
                             ? reducer.lift(values[k][e], index)
                             : detail::with_element(reducer, total[e], values[k][e], index));
        }
        is_empty = false;
      },
      [&](const row_stretch& stretch) {
        if (is_empty) return finish.of_nothing(stretch.segment, own.columns);
        if (!stretch.is_cut) return finish(stretch.segment, own.columns, total);
        totals.of(own, stretch.part, stretch.part) = total;
      });
}

template <class X, class Threads, class Pieces, class Totals, class Reducer, class Results>
static __global__ void __launch_bounds__(row_segment_threads)
    scan_row_pieces(X x, Threads threads, Pieces pieces, Totals totals, Reducer reducer,
                    Results results) {
  using state = state_t<Reducer, X>;
  constexpr int batch = row_segment_batch<X>, width = Totals::states::size;
  const auto own = threads.own();
  wait_for_previous_kernel();
  let_next_kernel_start();
  if (!own.exists()) return;
  // What came before a part stays apart, since a large sum would swallow small terms.
  running<state> before[width], total[width];
  const running_combiner<Reducer> combine{reducer};
  pieces.template walk<batch>(
      own.piece,
      [&](const row_stretch& stretch) {
        CB_UNROLL
        for (int e = 0; e < width; ++e) before[e] = total[e] = {};
        if (stretch.part == 0) return;
        const auto earlier = totals.before(own, stretch.part, reducer);
        CB_UNROLL
        for (int e = 0; e < width; ++e) before[e] = running<state>(earlier[e]);
      },
      [&](const row_stretch& stretch, const row_numbers<batch>& rows, int count) {
        const auto values = detail::load_rows(x, rows, own.columns);
        CB_UNROLL
        for (int k = 0; k < batch; ++k) {
          if (k >= count) break;
          detail::store_row(results.out.node(), rows[k], own.columns, [&](int e) {
            const running<state> without = total[e];
            total[e].add_element(reducer, values[k][e], rows[k] - stretch.start);
            return results(combine(before[e], Results::exclusive ? without : total[e]));
          });
        }
      },
      [](const row_stretch& /*stretch*/) {});
}

/// Calls `f(plan)`, with the widest shares of a row that the operands allow.
template <class Reducer, class X, class Offsets, class Out, class F>
void with_row_segment_plan(const context& ctx, const X& x, const Offsets& offsets, const Out& out,
                           const F& f) {
  using state = state_t<Reducer, X>;
  constexpr int width = row_segment_width<X, state>;
  const index_t columns = x.extent(1);
  if constexpr (width > 1) {
    using enum column_share;
    if (detail::suits_row_patches<width, vector>(x) && detail::has_whole_vectors<width>(out))
      return f(row_segment_plan<Offsets, state, width, vector>(ctx, offsets, columns));
    if (detail::suits_row_patches<width, spread>(x))
      return f(row_segment_plan<Offsets, state, width, spread>(ctx, offsets, columns));
  }
  f(row_segment_plan<Offsets, state, 1, column_share::single>(ctx, offsets, columns));
}

template <class Plan, class X, class Reducer, class Finish>
void reduce_by_plan(const context& ctx, const Plan& plan, const X& x, const Reducer& reducer,
                    const Finish& finish) {
  plan.enqueue(ctx, "reduce_row_pieces",
               reduce_row_pieces<X, decltype(plan.threads), decltype(plan.pieces),
                                 decltype(plan.totals), Reducer, Finish>,
               x, plan.threads, plan.pieces, plan.totals, reducer, finish);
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
          plan.enqueue(ctx, "scan_row_pieces",
                       scan_row_pieces<X, decltype(plan.threads), decltype(plan.pieces),
                                       decltype(plan.totals), Reducer, Results>,
                       x, plan.threads, plan.pieces, plan.totals, reducer, results);
        });
  }
};

}  // namespace cb
