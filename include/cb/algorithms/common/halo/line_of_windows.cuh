// One thread's line of windows, in a tile in shared memory. Neighbouring windows overlap. So where
// their height is one of a few usual ones, each element of the line is loaded once for them all.
#pragma once

#include <cb/algorithms/common/halo/register_reducer.cuh>
#include <cb/algorithms/common/halo/window_job.cuh>
#include <cb/tile/thread.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// A window's taps in a tile. Its height is along its first axis, and its `breadth` counts the taps
/// at each height.
struct tile_taps {
  unravel<most_window_axes, int> place;
  coords<most_window_axes, int> strides;
  int count, breadth;

  __device__ int offset(int tap) const { return detail::offset_of(place(tap), strides); }
};

/// A block's weights, for one line's channels.
template <class Term, class Weight>
struct line_weights {
  const Term& term;
  const Weight* first;
  int tap_stride, down, across;  // `down` is 0 unless a line runs through channels
};

template <class Job, int Length, int Width>
class line_of_windows {
  using T = typename Job::element;
  using vector = register_vector<T, Width>;

 public:
  using reducer_type = register_reducer<decltype(Job::reducer), typename Job::term, Width>;
  using state = typename reducer_type::state;
  using totals = register_array<state, Length>;

  /// The line's first window starts `lead` after `first`, which is aligned for a register.
  __device__ line_of_windows(const reducer_type& reducer, const tile_taps& taps, const T* first,
                             int lead)
      : reducer_(reducer), taps_(taps), first_(first), lead_(lead) {}

  /// Tap by tap, in order. Windows start `step` apart in the tile.
  template <class Weights>
  __device__ __forceinline__ totals one_by_one(int step, const Weights& weights) const {
    const auto lifted = [&](int tap) {
      const auto values = load<Length>(tap, step);
      return detail::make_array<state, Length>(
          [&](int m) { return lift(values[m], weights, tap, m); });
    };
    return add_up(taps_.count, lifted);
  }

  /// For windows of that `Height`, which start `Step` rows apart. The taps come out of order.
  template <int Height, int Step, class Weights>
  __device__ __forceinline__ totals sliding(const Weights& weights) const {
    constexpr int rows = (Length - 1) * Step + Height;
    if constexpr (Job::is_weighted) {
      totals sums;
      const auto add_column = [&](int column, bool is_first) {
        const auto values = load<rows>(column, taps_.strides[0]);
        CB_UNROLL
        for (int i = 0; i < rows * Height; ++i) {
          const int row = i / Height, height = i % Height, m = (row - height) / Step;
          if (row < height || (row - height) % Step != 0 || m >= Length) continue;
          const state term = lift(values[row], weights, height * taps_.breadth + column, 0);
          sums.set(m, is_first && height == 0 ? term : reducer_.combine(sums[m], term));
        }
      };
      add_column(0, true);
      CB_UNROLL_BY(1)
      for (int column = 1; column < taps_.breadth; ++column) add_column(column, false);
      return sums;
    } else {
      // With no weights, windows also share each row's total.
      const auto of_rows = add_up(taps_.breadth, [&](int column) {
        const auto values = load<rows>(column, taps_.strides[0]);
        return detail::make_array<state, rows>(
            [&](int row) { return reducer_.lift(values[row], 0); });
      });
      return detail::make_array<state, Length>([&](int m) {
        return detail::pairwise<Height>(reducer_,
                                        [&](int height) { return of_rows[m * Step + height]; });
      });
    }
  }

 private:
  /// Combines the arrays `lifted(0)` to `lifted(count - 1)`, element by element.
  template <class Lifted>
  __device__ __forceinline__ auto add_up(int count, const Lifted& lifted) const {
    auto sums = lifted(0);
    CB_UNROLL_BY(1)
    for (int i = 1; i < count; ++i) {
      const auto next = lifted(i);
      CB_UNROLL
      for (int k = 0; k < decltype(sums)::size; ++k)
        sums.set(k, reducer_.combine(sums[k], next[k]));
    }
    return sums;
  }

  /// So many vectors, `stride` apart, from that tap of the first window. A misaligned one is cut
  /// from two registers.
  template <int Count>
  __device__ __forceinline__ register_array<vector, Count> load(int tap, int stride) const {
    const int offset = lead_ + taps_.offset(tap), phase = offset & (Width - 1);
    const auto aligned = [&](int k, int more = 0) {
      return detail::vector_from(
          detail::load_array<Width>(first_ + (offset - phase) + k * stride + more));
    };
    if constexpr (Width > 1) {
      if (phase != 0)
        return detail::make_array<vector, Count>([&](int k) {
          return vector{{funnel_shift(aligned(k).parts[0], aligned(k, Width).parts[0],
                                      phase * int{sizeof(T)})}};
        });
    }
    return detail::make_array<vector, Count>(aligned);
  }

  /// For the line's m-th window.
  template <class Weights>
  __device__ __forceinline__ state lift(const vector& values,
                                        [[maybe_unused]] const Weights& weights, int tap,
                                        [[maybe_unused]] int m) const {
    if constexpr (Job::is_weighted) {
      const auto* const own = weights.first + tap * weights.tap_stride + m * weights.down;
      return reducer_.lift(register_vector<typename Job::term, Width>::of([&](int e) {
                             return detail::call_functor(weights.term, values[e],
                                                         own[e * weights.across]);
                           }),
                           tap);
    } else {
      return reducer_.lift(values, tap);
    }
  }

  const reducer_type& reducer_;
  const tile_taps& taps_;
  const T* first_;
  int lead_;
};

}  // namespace detail
}  // namespace cb
