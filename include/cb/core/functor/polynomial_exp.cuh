// `exp` for the host, with no branch and no table, so that a loop of it can be vectorised.
//
// x is n ln 2 + r, for a whole n and a small r. Then exp(x) is 2^n exp(r): a Taylor series, times
// a number whose exponent field is n.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <limits>
#include <type_traits>
#include <utility>

namespace cb::detail {

/// Within two units of the last place, but 0 or infinite within a factor of 2 of the normal range's
/// ends.
template <class Real>
  requires(sizeof(Real) == 4 || sizeof(Real) == 8)
inline Real polynomial_exp(Real x) {
  using limits = std::numeric_limits<Real>;
  using bits = std::conditional_t<sizeof(Real) == 4, std::uint32_t, std::uint64_t>;
  constexpr int fraction_bits = limits::digits - 1, bias = limits::max_exponent - 1;
  constexpr int degree = sizeof(Real) == 4 ? 7 : 13;
  // The first part is short, so that n times it is exact.
  constexpr double ln2_high = 355.0 / 512, ln2_low = -2.1219444005469058277e-4,
                   ln2 = ln2_high + ln2_low;

  // Beside so large a number there is no room for a fraction, so the sum's low bits are n.
  constexpr Real rounder = Real{1.5} * Real(bits{1} << fraction_bits);
  const bits n = std::bit_cast<bits>(x * Real(1 / ln2) + rounder) - std::bit_cast<bits>(rounder);
  const auto whole = static_cast<Real>(static_cast<std::int32_t>(n));
  const Real r = x - whole * Real(ln2_high) - whole * Real(ln2_low);

  constexpr auto coefficients = [] {
    std::array<Real, degree + 1> of_power{1};
    for (int k = 1; k <= degree; ++k) of_power[k] = of_power[k - 1] / k;
    return of_power;
  }();
  Real series = coefficients[degree];
  [&]<int... K>(std::integer_sequence<int, K...>) {
    ((series = series * r + coefficients[degree - 1 - K]), ...);
  }(std::make_integer_sequence<int, degree>{});

  const Real result = series * std::bit_cast<Real>((n + bias) << fraction_bits);
  const bits if_tiny = x < Real((1.5 - bias) * ln2) ? ~bits{0} : 0,
             if_huge = x > Real(bias * ln2) ? ~bits{0} : 0;
  return std::bit_cast<Real>((std::bit_cast<bits>(result) & ~(if_tiny | if_huge)) |
                             (std::bit_cast<bits>(limits::infinity()) & if_huge));
}

}  // namespace cb::detail
