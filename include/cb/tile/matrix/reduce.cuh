// Reducing an accumulator's rows or columns. Four neighbouring lanes share a row, and every fourth
// lane a column, so a few shuffles finish what each thread starts in its own registers.
#pragma once

#include <cb/tile/matrix/accumulator.cuh>
#include <cb/tile/ptx/warpgroup.cuh>
#include <cb/tile/warp.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// `Lanes` lanes that are `Apart` share a line, which comes in `Count` stretches. Each lane has
/// `state_of(k)` for its part of the k-th, and all get the state of the line.
template <int Count, int Lanes, int Apart, class Reducer, class StateOf>
__device__ auto reduce_shared_line(const Reducer& reducer, const StateOf& state_of) {
  using state = decltype(state_of(0));
  constexpr bool in_any_order = commutes<Reducer, state>;
  const auto over_lanes = [&](state own) {
    CB_UNROLL
    for (int bit = Apart; bit < Lanes * Apart; bit *= 2) {
      const state other = detail::by_words(
          own, [=](unsigned word) { return __shfl_xor_sync(all_lanes, word, bit); });
      own = !in_any_order && (threadIdx.x & bit) != 0 ? reducer.combine(other, own)
                                                      : reducer.combine(own, other);
    }
    return own;
  };
  // If order doesn't matter, the lanes meet only once.
  const auto stretch = [&](int k) { return in_any_order ? state_of(k) : over_lanes(state_of(k)); };
  state total = stretch(0);
  CB_UNROLL
  for (int k = 1; k < Count; ++k) total = reducer.combine(total, stretch(k));
  return in_any_order ? over_lanes(total) : total;
}

/// An operator as a reducer.
template <class Op>
struct kernel_operator {
  Op op;

  template <class T>
  __device__ T lift(const T& x, index_t /*index*/) const {
    return x;
  }
  template <class T>
  __device__ T combine(const T& a, const T& b) const {
    return detail::convert<T>(detail::call_in_kernel(op, a, b));
  }
  template <class T>
  __device__ T finish(const T& total) const {
    return total;
  }
};

template <class Op, class T>
inline constexpr bool commutes<kernel_operator<Op>, T> = commutes<Op, T>;

/// Each warp of a warpgroup has states for the same 16 columns, four to a lane. All get those of
/// the four warps together.
template <class State, class Reducer>
__device__ register_array<State, 4> reduce_over_warpgroup(const register_array<State, 4>& own,
                                                          const Reducer& reducer) {
  __shared__ shared_array<register_array<State, 4>, max_block_threads / warp_size * 4> of_lane;
  const int warp = thread_x() / warp_size, warpgroup = warp / warps_in_warpgroup;
  const auto slot = [&](int of_warp) { return &of_lane[of_warp * 4 + thread_x() % 4]; };
  if (thread_x() % warp_size < 4) ::new (static_cast<void*>(slot(warp))) auto(own);
  ptx::sync_warpgroup(warpgroup);
  const int first = warpgroup * warps_in_warpgroup;
  const auto totals = detail::make_array<State, 4>([&](int j) {
    State total = (*slot(first))[j];
    for (int w = 1; w < warps_in_warpgroup; ++w)
      total = reducer.combine(total, (*slot(first + w))[j]);
    return total;
  });
  ptx::sync_warpgroup(warpgroup);  // before the next call shares other states
  return totals;
}

}  // namespace detail

namespace tile {

/// The reduction of each row, as an accumulator of one column. An element's index is its column.
template <class T, int Rows, int Columns, int Warps, reducer_like<T> Reducer>
  requires(Columns > 1)
__device__ accumulator<reducer_result_t<Reducer, T>, Rows, 1, Warps> reduce_rows(
    const accumulator<T, Rows, Columns, Warps>& x, const Reducer reducer) {
  using state = reducer_state_t<Reducer, T>;
  return accumulator<reducer_result_t<Reducer, T>, Rows, 1, Warps>::of([&](int i, int /*only*/) {
    const auto lifted = [&](int j) -> state { return reducer.lift(x.own(i, j), x.column_of(j)); };
    return reducer.finish(detail::reduce_shared_line<Columns / 8, 4, 1>(
        reducer,
        [&](int k) -> state { return reducer.combine(lifted(2 * k), lifted(2 * k + 1)); }));
  });
}

/// The same, by an associative operator such as `cb::plus{}`.
template <class T, int Rows, int Columns, int Warps, class Op>
  requires(Columns > 1 && !reducer_like<Op, T> && detail::takes_elements<Op, T, T>)
__device__ accumulator<T, Rows, 1, Warps> reduce_rows(const accumulator<T, Rows, Columns, Warps>& x,
                                                      const Op op) {
  return tile::reduce_rows(x, detail::kernel_operator<Op>{op});
}

/// Whether any is true in this warp's rows. So a branch on it is taken by the whole warp.
template <int Rows, int Columns, int Warps>
__device__ bool any_in_warp(const accumulator<bool, Rows, Columns, Warps>& x) {
  bool is_any = false;
  CB_UNROLL
  for (const bool value : x.values) is_any |= value;
  return __any_sync(detail::all_lanes, is_any ? 1 : 0) != 0;
}

/// The reduction of each column, as an accumulator of one row. An element's index is its row. The
/// warps of a warpgroup wait for each other.
template <class T, int Rows, int Columns, int Warps, reducer_like<T> Reducer>
  requires(Rows > 1 && Columns > 1)
__device__ accumulator<reducer_result_t<Reducer, T>, 1, Columns, Warps> reduce_columns(
    const accumulator<T, Rows, Columns, Warps>& x, const Reducer reducer) {
  using state = reducer_state_t<Reducer, T>;
  // A warp's rows are neighbours only 16 at a time, if other warps have those between.
  constexpr int own_rows = Rows / Warps / 8, together = Warps == 1 ? own_rows : 2;
  accumulator<reducer_result_t<Reducer, T>, 1, Columns, Warps> result;
  CB_UNROLL
  for (int left = 0; left < Columns / 4; left += 4) {
    const auto of_rows_from = [&](int top) {
      auto states = detail::make_array<state, 4>([&](int j) {
        return detail::reduce_shared_line<together, 8, 4>(reducer, [&](int k) -> state {
          return reducer.lift(x.own(top + k, left + j), x.row_of(top + k));
        });
      });
      if constexpr (Warps > 1) states = detail::reduce_over_warpgroup(states, reducer);
      return states;
    };
    auto totals = of_rows_from(0);
    CB_UNROLL
    for (int top = together; top < own_rows; top += together) {
      const auto next = of_rows_from(top);
      totals =
          detail::make_array<state, 4>([&](int j) { return reducer.combine(totals[j], next[j]); });
    }
    CB_UNROLL
    for (int j = 0; j < 4; ++j) result.own(0, left + j) = reducer.finish(totals[j]);
  }
  return result;
}

}  // namespace tile
}  // namespace cb
