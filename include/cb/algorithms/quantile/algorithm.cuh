#pragma once

#include <cb/algorithms/common/sorting/order.cuh>
#include <cb/core/operand/output.cuh>
#include <cb/strategy.cuh>

#include <cmath>

namespace CB_LOCAL cb {
namespace algorithm {

/// `run(context, rows)` stores the quantile of each of the `quantile_rows`. There is one, and they
/// aren't empty.
struct quantile {};

}  // namespace algorithm

namespace detail {

/// The quantile lies that `fraction` of the way from the element of that `rank`, in rising order,
/// to the next. `out` has one element for each row.
template <class X, class Out>
struct quantile_rows {
  using element = value_t<X>;
  using key = unsigned_of<greater<std::size_t>(sizeof(element), 4)>;
  static constexpr int last = X::rank - 1, key_bits = 8 * sizeof(element);

  X x;
  Out out;
  index_t rank;
  double fraction;
  unravel<X::rank> row_at{x.shape().with(last, 1)};

  CB_HOST_DEVICE index_t count() const { return out.size(); }
  CB_HOST_DEVICE index_t length() const { return x.extent(last); }

  /// A function from an index in row r to its key.
  CB_HOST_DEVICE auto operator()(index_t r) const {
    return [row = detail::line_through(x, row_at(r), coords<X::rank>{}.with(last, 1))](index_t i) {
      return key{detail::order_key<element>(row(i))};
    };
  }

  /// From the keys of that rank and the next, and the greatest, which shows any NaN.
  CB_HOST_DEVICE void store(index_t r, key low, key high, key greatest) const {
    const auto value = [](key own) {
      return detail::from_order_key<element>(static_cast<order_key_t<element>>(own));
    };
    const bool has_nan = detail::is_nan(value(greatest));
    const auto a = detail::convert<double>(value(low)), b = detail::convert<double>(value(high));
    using stored = value_t<Out>;
    out.store(row_at(r), has_nan                        ? detail::convert<stored>(value(greatest))
                         : fraction == 0 || low == high ? detail::convert<stored>(value(low))
                                                        : detail::convert<stored>(between(a, b)));
  }

 private:
  /// From the nearer end, as NumPy does, unless their difference overflows.
  CB_HOST_DEVICE double between(double a, double b) const {
    const double difference = b - a;
    if (detail::beyond_infinity(difference) >= 0) return a * (1 - fraction) + b * fraction;
    return fraction < 0.5 ? a + difference * fraction : b - difference * (1 - fraction);
  }
};

}  // namespace detail
}  // namespace cb
