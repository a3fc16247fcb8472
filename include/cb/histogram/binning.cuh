// Which of `bins` equal bins on [lo, hi) a sample falls in.
#pragma once

#include <cb/functor/number.cuh>
#include <cb/runtime/arithmetic.cuh>
#include <cb/runtime/error.cuh>

#include <cmath>
#include <utility>

namespace cb::detail {

inline constexpr index_t no_bin = -1;

/// For integer samples and bounds, exactly.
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
    const __int128_t offset = x - lo_;
    return offset >= 0 && offset < range_ ? static_cast<index_t>(offset * bins_ / range_) : no_bin;
  }

 private:
  __int128_t lo_, range_;
  index_t bins_;
  bool narrow_;  // whether 64 bits are enough
  divisor<index_t> by_range_;
};

/// In `double`, since `float` can't tell millions of bins apart.
class real_bins {
 public:
  // Up, so an edge belongs to the bin above it.
  real_bins(const char* call, double lo, double hi, index_t bins)
      : lo_(lo),
        hi_(hi),
        last_(bins - 1),
        scale_(std::nextafter(static_cast<double>(bins) / (hi - lo), HUGE_VAL)) {
    require(lo < hi && std::isfinite(hi - lo) && std::isfinite(scale_), call,
            "lo must be below hi, and their distance finite, but they are ", lo, " and ", hi);
  }

  template <class T>
  CB_HOST_DEVICE index_t operator()(const T& sample) const {
    const auto x = convert<double>(sample);
    return x >= lo_ && x < hi_ ? lesser(scaled(x - lo_), last_) : no_bin;
  }

 private:
  CB_HOST_DEVICE index_t scaled(double offset) const {
#ifdef __CUDA_ARCH__
    // Conversions are slow. Adding 2^52, rounding down, leaves the whole part in the low bits.
    return __double_as_longlong(__dadd_rd(__dmul_rn(offset, scale_), 0x1p52)) &
           ((index_t{1} << 52) - 1);
#else
    return static_cast<index_t>(offset * scale_);
#endif
  }
  double lo_, hi_;
  index_t last_;
  double scale_;
};

template <class T, class Lo, class Hi>
auto make_binning(const char* call, Lo lo, Hi hi, index_t bins) {
  if constexpr (std::integral<T> && std::integral<Lo> && std::integral<Hi>) {
    return integer_bins<T>(call, lo, hi, bins);
  } else {
    return real_bins(call, convert<double>(lo), convert<double>(hi), bins);
  }
}

}  // namespace cb::detail
