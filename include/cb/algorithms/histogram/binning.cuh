// Which of `bins` equal bins from lo to hi a sample falls in.
#pragma once

#include <cb/algorithms/histogram/double_double.cuh>
#include <cb/core/functor/number.cuh>
#include <cb/core/runtime/arithmetic.cuh>
#include <cb/core/runtime/error.cuh>
#include <cb/tile/vector.cuh>

#include <cmath>
#include <limits>
#include <utility>

namespace cb::detail {

inline constexpr index_t no_bin = -1;

/// For integer samples and bounds, exactly. They count on [lo, hi), as ranges of integers do.
template <class T>
class integer_bins {
 public:
  integer_bins(const char* call, __int128_t lo, __int128_t hi, index_t bins)
      : lo_(lo), range_(hi - lo), bins_(bins) {
    require(lo < hi, call, "lo must be below hi, but they are ", static_cast<long double>(lo),
            " and ", static_cast<long double>(hi));
    constexpr index_t roomy = index_t{1} << 61;
    narrow_ = sizeof(T) < 8 && -roomy < lo && hi < roomy && range_ * bins < roomy;
    if (narrow_) by_range_ = divisor<index_t>(static_cast<index_t>(range_));
  }

  CB_HOST_DEVICE index_t operator()(const T& x) const {
    if (narrow_) {
      const index_t offset = static_cast<index_t>(x) - static_cast<index_t>(lo_);
      return offset >= 0 && offset < by_range_.value() ? by_range_.divide(offset * bins_) : no_bin;
    }
    const __int128_t offset = static_cast<__int128_t>(x) - lo_;
    return offset >= 0 && offset < range_ ? static_cast<index_t>(offset * bins_ / range_) : no_bin;
  }

 private:
  __int128_t lo_, range_;
  index_t bins_;
  bool narrow_;  // whether 64 bits are enough
  divisor<index_t> by_range_;
};

// Anything else is binned in floating point. Scaling a sample rounds it, so that only finds the
// nearest edge. An exact comparison then says which side of that edge the sample is on. Edge e is
// (lo * bins + (hi - lo) * e) / bins. The last bin includes hi, so that bins from the least sample
// to the greatest count them all.

/// Rounding a 64-bit integer up could carry it over an edge.
template <class Real = double, class T>
CB_HOST_DEVICE Real rounded_down(const T& sample) {
  const auto x = detail::convert<Real>(sample);
  if constexpr (integer<T> && sizeof(T) >= 8) {
    if (fabs(x) >= 0x1p53 && static_cast<__int128_t>(x) > static_cast<__int128_t>(sample))
      return nextafter(x, -HUGE_VAL);
  }
  return x;
}

template <class T, class Real>
CB_HOST_DEVICE bool is_exactly(const T& sample, Real bound) {
  bool is_equal =
      detail::rounded_down<Real>(sample) == bound && (on_gpu || !detail::is_nan(sample));
  if constexpr (integer<T> && sizeof(T) >= 8)
    is_equal = is_equal && static_cast<__int128_t>(bound) == static_cast<__int128_t>(sample);
  return is_equal;
}

/// Converting a real to an integer is slow. Adding this rounds it, and leaves it in the low bits.
template <class Real>
inline constexpr Real integer_shift = sizeof(Real) == 4 ? 0x1.8p23 : 0x1.8p52;

/// For bounds with so few digits that a `Real` holds `bins` times any edge, as nearly all have. One
/// FMA then makes the comparison, and nothing branches. A `Real` must hold a sample too.
template <class Real>
class short_bounds_bins {
  using limits = std::numeric_limits<Real>;
  using bits = decltype(detail::bits_of(Real{}));

 public:
  static bool serves(double lo, double hi, index_t bins) {
    const double reach = greater(-lo, hi) * static_cast<double>(bins),
                 scale = static_cast<double>(bins) / (hi - lo);
    // With more bins, rounding could miss the nearest edge.
    if (bins > index_t{1} << (limits::digits - 4) || greater(2 * reach, scale) > limits::max() ||
        scale < limits::min())
      return false;
    const int last_digit = greater(std::ilogb(reach) + 2 - limits::digits, limits::min_exponent);
    const auto is_short = [&](double bound) {
      return std::ldexp(std::trunc(std::ldexp(bound, -last_digit)), last_digit) == bound;
    };
    return is_short(lo) && is_short(hi);
  }

  short_bounds_bins(double lo, double hi, index_t bins)
      : lo_(static_cast<Real>(lo)),
        hi_(static_cast<Real>(hi)),
        range_(hi_ - lo_),
        bins_(static_cast<Real>(bins)),
        scale_(bins_ / range_),
        origin_(0 - lo_ * bins_),
        count_(static_cast<bits>(bins)) {}

  template <class T>
  CB_HOST_DEVICE index_t operator()(const T& sample) const {
    constexpr Real shift = integer_shift<Real>;
    const Real x = detail::rounded_down<Real>(sample), shifted = (x - lo_) * scale_ + shift;
    const bits nearest = detail::bits_of(shifted) - detail::bits_of(shift);
    // Under `-ffast-math` a host compiler would cancel the subtraction.
    const Real edge = on_gpu ? shifted - shift : static_cast<Real>(nearest);
    const Real past_edge = std::fma(x, bins_, std::fma(edge, -range_, origin_));
    const bool is_below = static_cast<std::make_signed_t<bits>>(detail::bits_of(past_edge)) < 0,
               is_top = detail::is_exactly(sample, hi_);
    const bits bin = nearest - (is_below || is_top ? 1 : 0);
    return bin < count_ ? static_cast<index_t>(bin) : no_bin;  // NaN and outliers are far beyond
  }

 private:
  Real lo_, hi_, range_, bins_, scale_;
  Real origin_;  // never -0, which would put a sample of -0 below an edge at 0
  bits count_;
};

/// For any other bounds, such as 0.1. The comparison is slow, so it is made only close to an edge.
class long_bounds_bins {
 public:
  /// With this many, scaling errs by under half of the last fraction bit.
  static constexpr index_t most_bins = index_t{1} << 36;

  long_bounds_bins(double lo, double hi, index_t bins)
      : lo_(lo),
        hi_(hi),
        bins_(static_cast<double>(bins)),
        scale_(bins_ / (hi - lo)),
        unit_(greater(-lo, hi) > 1 ? 1 / static_cast<double>(power_of_two_above(bins)) : 1) {}

  template <class T>
  CB_HOST_DEVICE index_t operator()(const T& sample) const {
    const double x = detail::rounded_down(sample);
    // NaN fails both comparisons, except on a host under `-ffast-math`.
    const bool inside = x >= lo_ && x < hi_ && (on_gpu || !is_nan(x));
    if (!inside) return detail::is_exactly(sample, hi_) ? static_cast<index_t>(bins_) - 1 : no_bin;
    constexpr double shift = integer_shift<double> / (1 << fraction_bits);
    const std::uint64_t position = bits_of((x - lo_) * scale_ + shift) - bits_of(shift);
    const auto bin = static_cast<index_t>(position >> fraction_bits);
    if (position % (1 << fraction_bits) != 0) [[likely]]
      return bin;
    return is_below_edge(x, static_cast<double>(bin)) ? bin - 1 : bin;
  }

 private:
  static constexpr int fraction_bits = 13;

  /// `x` is within the outer two edges.
  CB_HOST_DEVICE bool is_below_edge(double x, double e) const {
    if (e == 0 || e == bins_) return e != 0;
    const double_double edge =
        exact_product(lo_, (bins_ - e) * unit_) + exact_product(hi_, e * unit_);
    // A sample that isn't the edge is much farther from it than the sum's error.
    return fma(x, bins_ * unit_, -edge.high) - edge.low < -0x1p-80 * fabs(edge.high);
  }

  double lo_, hi_, bins_, scale_;
  double unit_;  // a power of two that keeps products of the bounds from overflowing
};

/// Checks the bounds, and calls `f(bin_of)`.
template <class T, class Lo, class Hi, class F>
void with_binning(const char* call, Lo given_lo, Hi given_hi, index_t bins, F f) {
  if constexpr (integer<T> && integer<Lo> && integer<Hi>) {
    f(integer_bins<T>(call, given_lo, given_hi, bins));
  } else {
    const auto lo = detail::convert<double>(given_lo), hi = detail::convert<double>(given_hi);
    require(lo < hi && detail::is_finite(hi - lo) &&
                detail::is_finite(static_cast<double>(bins) / (hi - lo)),
            call, "lo must be below hi, and their distance finite, but they are ", lo, " and ", hi);
    require(bins <= long_bounds_bins::most_bins, call, bins,
            " bins are more than the limit of 2^36");
    // 16-bit samples come too fast for the GPU's arithmetic in `double`.
    using short_bins = short_bounds_bins<std::conditional_t<float16<T>, float, double>>;
    if (bins == 0 || short_bins::serves(lo, hi, bins)) return f(short_bins(lo, hi, bins));
    f(long_bounds_bins(lo, hi, bins));
  }
}

}  // namespace cb::detail
