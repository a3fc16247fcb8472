// `exp` with no branch and no table. The host can then vectorise a loop of it, and a GPU thread can
// overlap several.
//
// x is n ln 2 + r, for a whole n and a small r. Then exp(x) is 2^n exp(r): a Taylor series, times
// a number whose exponent field is n.
#pragma once

#include <cb/core/runtime/config.cuh>

#include <cuda/std/bit>
#include <cuda/std/limits>

#include <cstdint>
#include <type_traits>

namespace cb::detail {

/// The terms of exp(r) from the `Power` to the `Degree`, over r to that power, by Horner's rule.
template <int Degree, int Power = 0, std::uint64_t Factorial = 1, class Real>
CB_HOST_DEVICE inline Real taylor_series(Real r) {
  constexpr auto coefficient = Real(1.0 / Factorial);
  if constexpr (Power == Degree) {
    return coefficient;
  } else {
    return detail::taylor_series<Degree, Power + 1, Factorial*(Power + 1)>(r) * r + coefficient;
  }
}

/// Within two units of the last place, but 0 or infinite within a factor of 2 of the normal range's
/// ends.
template <class Real>
  requires(sizeof(Real) == 4 || sizeof(Real) == 8)
CB_HOST_DEVICE inline Real polynomial_exp(Real x) {
  using limits = cuda::std::numeric_limits<Real>;
  using bits = std::conditional_t<sizeof(Real) == 4, std::uint32_t, std::uint64_t>;
  constexpr int fraction_bits = limits::digits - 1, bias = limits::max_exponent - 1;
  constexpr int degree = sizeof(Real) == 4 ? 7 : 13;
  // The first part is short, so that n times it is exact.
  constexpr double ln2_high = 355.0 / 512, ln2_low = -2.1219444005469058277e-4,
                   ln2 = ln2_high + ln2_low;

  // Beside so large a number there is no room for a fraction, so the sum's low bits are n.
  constexpr Real rounder = Real{1.5} * Real(bits{1} << fraction_bits);
  const Real shifted = x * Real(1 / ln2) + rounder;
  const bits n = cuda::std::bit_cast<bits>(shifted) - cuda::std::bit_cast<bits>(rounder);
  // Under `-ffast-math` a host compiler would cancel the subtraction.
  const Real whole = on_gpu ? shifted - rounder : static_cast<Real>(static_cast<std::int32_t>(n));
  const Real r = x - whole * Real(ln2_high) - whole * Real(ln2_low);

  const Real series = detail::taylor_series<degree>(r);
  const Real result = series * cuda::std::bit_cast<Real>((n + bias) << fraction_bits);
  const bits if_tiny = x < Real((1.5 - bias) * ln2) ? ~bits{0} : 0,
             if_huge = x > Real(bias * ln2) ? ~bits{0} : 0;
  return cuda::std::bit_cast<Real>((cuda::std::bit_cast<bits>(result) & ~(if_tiny | if_huge)) |
                                   (cuda::std::bit_cast<bits>(limits::infinity()) & if_huge));
}

}  // namespace cb::detail
