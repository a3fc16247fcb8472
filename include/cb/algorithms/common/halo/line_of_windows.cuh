// One thread's line of windows, in a tile in shared memory. Neighbouring windows overlap. So where
// their height is one of a few usual ones, each element of the line is loaded once for them all.
#pragma once

#include <cb/algorithms/common/halo/register_reducer.cuh>
#include <cb/algorithms/common/halo/window_job.cuh>
#include <cb/tile/pillar.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// A window's taps in a tile. The first axis is the window's height.
class tap_walk {
 public:
  /// `strides` are in bytes.
  tap_walk(const coords<most_window_axes>& sizes, const coords<most_window_axes, int>& strides)
      : sizes_(narrowed(sizes)), strides_(strides), middles_(sizes_[1]) {}

  __device__ int height() const { return sizes_[0]; }
  __device__ int height_stride() const { return strides_[0]; }
  /// How many taps there are at each height.
  __device__ int breadth() const { return sizes_[1] * sizes_[2]; }

  struct place {
    int number = 0, offset = 0;
  };

  /// Calls `f(place)` in row-major order, for each tap but the first of so many `heights`.
  template <class F>
  __device__ __forceinline__ void after_first(int heights, const F& f) const {
    place tap{1, strides_[2]};
    int row = 0;
    CB_UNROLL_BY(1)
    while (true) {
      const int end = (row + 1) * sizes_[2];
      CB_UNROLL_BY(1)
      while (tap.number < end) {
        f(tap);
        tap = {tap.number + 1, tap.offset + strides_[2]};
      }
      if (++row == heights * sizes_[1]) return;
      const auto [height, middle] = middles_.split(row);
      tap.offset = height * strides_[0] + middle * strides_[1];
    }
  }

 private:
  coords<most_window_axes, int> sizes_, strides_;
  divisor<int> middles_;
};

/// A block's weights, for one line's channels.
template <class Term, class Weight>
struct line_weights {
  using value_type = Weight;
  static constexpr bool multiplies_by_floats = Term::is_product && std::same_as<Weight, float>;
  const Term& term;
  const Weight* first;
  int tap_stride, across;  // `across` is 0 unless neighbours are channels
};

inline constexpr int most_taps_along_row = 9;

template <class Job, int Length, int Width>
class line_of_windows {
  using T = typename Job::element;
  using vector = register_vector<T, Width>;
  using place = tap_walk::place;
  static constexpr bool is_one_register =
      Width > 1 && Width == elements_in_register<T>;  // wider ones are aligned

 public:
  using reducer_type = register_reducer<decltype(Job::reducer), typename Job::term, Width>;
  using state = typename reducer_type::state;
  using totals = register_array<state, Length>;

  /// The line's first window starts `lead` elements after `first`, which is aligned for a register.
  __device__ line_of_windows(const reducer_type& reducer, const tap_walk& taps, const T* first,
                             int lead)
      : reducer_(reducer),
        taps_(taps),
        first_(detail::opaque_shared(first)),
        lead_bytes_(lead * int{sizeof(T)}) {}

  /// Tap by tap, in order. Windows start `step` bytes apart in the tile.
  template <class Weights>
  __device__ __forceinline__ totals one_by_one(int step, const Weights& weights) const {
    return add_up(taps_.height(), [&](const place& tap) {
      const auto values = load<Length>(tap, step);
      return detail::make_array<state, Length>(
          [&](int m) { return lift(values[m], weights, tap.number); });
    });
  }

  /// For windows of that `Height`, which start `Step` rows apart. The taps come out of order. With
  /// no weights, windows also share each row's total.
  template <int Height, int Step>
  __device__ __forceinline__ totals sliding(const unweighted& /*weights*/, int /*length*/) const {
    constexpr int rows = (Length - 1) * Step + Height;
    const auto of_rows = add_up(1, [&](const place& column) {
      const auto values = load<rows>(column, taps_.height_stride());
      return detail::make_array<state, rows>(
          [&](int row) { return reducer_.lift(values[row], 0); });
    });
    return detail::make_array<state, Length>([&](int m) {
      return detail::pairwise<Height>(reducer_,
                                      [&](int height) { return of_rows[m * Step + height]; });
    });
  }

  /// With weights each window costs far more, so a line whose `length` is short skips its second
  /// half.
  template <int Height, int Step, class Term, class Weight>
  __device__ __forceinline__ totals sliding(const line_weights<Term, Weight>& weights,
                                            int length) const {
    constexpr int half = Length / 2, rows = (Length - 1) * Step + Height;
    auto sums = detail::zero_bits<totals>();
    const auto add_column = [&](const place& column, bool is_first) {
      const auto values = load<rows>(column, taps_.height_stride());
      CB_UNROLL
      for (int m = 0; m < Length; ++m) {
        if (m == half && length <= half) break;
        CB_UNROLL
        for (int height = 0; height < Height; ++height) {
          const state term =
              lift(values[m * Step + height], weights, height * taps_.breadth() + column.number);
          sums.set(m, is_first && height == 0 ? term : reducer_.combine(sums[m], term));
        }
      }
    };
    add_column({}, true);
    taps_.after_first(1, [&](const place& column) { add_column(column, false); });
    return sums;
  }

  /// For a few taps that are neighbours in a row, as the windows in a register are. Each element is
  /// then loaded and converted once for them all.
  template <class Term, class Weight>
  __device__ __forceinline__ totals along_row(int step,
                                              const line_weights<Term, Weight>& weights) const {
    auto sums = detail::zero_bits<totals>();
    auto low = load<Length>({}, step), high = low;
    CB_UNROLL
    for (int tap = 0; tap < most_taps_along_row; ++tap) {
      if (tap > 1 && tap == taps_.breadth()) break;
      const int shift = tap % Width;
      if (shift == 0) low = high;
      if (shift == 1) high = load<Length>({0, (tap - 1 + Width) * int{sizeof(T)}}, step);
      CB_UNROLL
      for (int m = 0; m < Length; ++m) {
        const state term = weigh(weights, tap, [&](int e) {
          return factor<line_weights<Term, Weight>>(e + shift < Width ? low[m] : high[m],
                                                    (e + shift) % Width);
        });
        sums.set(m, tap == 0 ? term : reducer_.combine(sums[m], term));
      }
    }
    return sums;
  }

 private:
  /// Combines the arrays `lifted(tap)` for the taps of so many heights, element by element.
  template <class Lifted>
  __device__ __forceinline__ auto add_up(int heights, const Lifted& lifted) const {
    auto sums = lifted(place{});
    taps_.after_first(heights, [&](const place& tap) {
      const auto next = lifted(tap);
      CB_UNROLL
      for (int k = 0; k < decltype(sums)::size; ++k)
        sums.set(k, reducer_.combine(sums[k], next[k]));
    });
    return sums;
  }

  /// So many vectors, `stride` bytes apart, from that tap of the first window. A misaligned one is
  /// cut from two registers.
  template <int Count>
  __device__ __forceinline__ register_array<vector, Count> load(const place& tap,
                                                                int stride) const {
    const int offset = lead_bytes_ + tap.offset, phase = is_one_register ? offset & 3 : 0;
    const auto aligned = [&](int k, int more = 0) {
      return detail::vector_from(detail::load_array<Width>(
          detail::bytes_after(first_, offset - phase + k * stride) + more));
    };
    if constexpr (is_one_register) {
      if (phase != 0)
        return detail::make_array<vector, Count>([&](int k) {
          return vector{{funnel_shift(aligned(k).parts[0], aligned(k, Width).parts[0], phase)}};
        });
    }
    return detail::make_array<vector, Count>(aligned);
  }

  /// A byte that is only to be multiplied by a float becomes one here, in two quick instructions:
  /// it replaces the last byte of 2^23. The instruction for that runs at an eighth of their rate.
  template <class Weights>
  __device__ static auto factor(const vector& values, int e) {
    if constexpr (std::same_as<vector, register_vector<std::uint8_t, 4>> &&
                  Weights::multiplies_by_floats) {
      return detail::from_bits<float>(permute_bytes(
                 values.parts[0], detail::from_bits<std::uint32_t>(0x1p23F), 0x7650 + e)) -
             0x1p23F;
    } else {
      return values[e];
    }
  }

  /// The terms of `element(e)` at that tap.
  template <class Weights, class Element>
  __device__ __forceinline__ state weigh(const Weights& weights, int tap,
                                         const Element& element) const {
    const auto* const first = weights.first + tap * weights.tap_stride;
    const auto own = Width > elements_in_register<T>
                         ? detail::load_array<Width>(first)
                         : detail::make_array<value_t<Weights>, Width>(
                               [&](int e) { return first[e * weights.across]; });
    return reducer_.lift(register_vector<typename Job::term, Width>::of([&](int e) {
                           return detail::call_functor(weights.term, element(e), own[e]);
                         }),
                         tap);
  }

  template <class Weights>
  __device__ __forceinline__ state lift(const vector& values,
                                        [[maybe_unused]] const Weights& weights, int tap) const {
    if constexpr (Job::is_weighted) {
      return weigh(weights, tap, [&](int e) { return factor<Weights>(values, e); });
    } else {
      return reducer_.lift(values, tap);
    }
  }

  const reducer_type& reducer_;
  const tap_walk& taps_;
  const T* first_;
  int lead_bytes_;
};

}  // namespace detail
}  // namespace cb
