// A scatter updates its output in place, so each step rounds to the output's type. Where that would
// lose the answer, the updates go to a wider table in scratch, which is rounded once.
#pragma once

#include <cb/histogram/algorithm.cuh>

namespace CB_LOCAL cb {
namespace detail {

template <class Op>
concept sums_or_multiplies = boils_down_to<Op, plus> || boils_down_to<Op, multiplies>;

/// The type in which `Value`s are combined into an output of T.
template <class T, class Value, class Op>
constexpr auto table_type() {
  if constexpr (!number<T> || !number<Value>) {
    return std::type_identity<T>{};
  } else if constexpr (integer<T> && integer<Value>) {
    // Sums and products have the same low bits, whenever the high ones are dropped.
    constexpr bool wraps = sums_or_multiplies<Op> && !std::same_as<T, bool>;
    return std::conditional<wraps, T, common_t<T, Value>>{};
  } else {
    constexpr bool as_it_is =
        std::same_as<common_t<T, Value>, T> && !(narrow_float<T> && sums_or_multiplies<Op>);
    return std::conditional<as_it_is, T, common_t<double, common_t<T, Value>>>{};
  }
}
template <class T, class Value, class Op>
using table_t = typename decltype(table_type<T, Value, Op>())::type;

/// An element that nothing changed keeps all its digits, though the table may not have held them.
struct rounded_back {
  template <class T, class Wide>
  CB_HOST_DEVICE T operator()(const T& before, const Wide& after) const {
    return !detail::is_nan(after) && detail::convert<Wide>(before) == after
               ? before
               : detail::convert<T>(after);
  }
};

/// Calls `scatter(table)` on a copy of `out` in the type `Wide`, and stores the result in `out`.
template <class Wide, class T, class Scatter>
void through_table(const context& ctx, const tensor_view<T, 2>& out, Scatter scatter) {
  if constexpr (std::same_as<Wide, T>) {
    scatter(out);
  } else {
    const scratch<Wide> storage(ctx, out.size());
    const auto table = detail::row_major(storage.data(), out.shape());
    detail::copy_operand(ctx, detail::apply_lazily(cast<Wide>{}, out), table);
    scatter(table);
    detail::copy_operand(ctx, detail::apply_lazily(rounded_back{}, out, table), out);
  }
}

/// What long sums of `float` are carried in; any other type is its own.
template <class T>
struct long_sum : std::type_identity<T> {};
template <>
struct long_sum<float> : std::type_identity<double> {};
template <template <class> class Complex>
  requires complex_number<Complex<float>>
struct long_sum<Complex<float>> : std::type_identity<Complex<double>> {};

struct row_unless_zero {
  template <class Sum>
  CB_HOST_DEVICE index_t operator()(index_t row, const Sum& sum) const {
    return detail::is_finite(sum) && sum == Sum{} ? no_bin : row;
  }
};

/// Calls `scatter(values, keys, out)`. Atomic sums can't be cut into runs, so if one key may get
/// too many terms they are first added up in `double`, and those sums are then scattered.
template <class Op, class Values, class Keys, class T, class Scatter>
void scatter_without_stalling(const context& ctx, const Values& values, const Keys& keys,
                              const tensor_view<T, 2>& out, Scatter scatter) {
  using wide = typename long_sum<T>::type;
  if constexpr (boils_down_to<Op, plus> && !std::same_as<wide, T>) {
    const auto in_double = [&] {
      const scratch<wide> storage(ctx, out.size());
      const auto sums = detail::row_major(storage.data(), out.shape());
      storage.clear(ctx);
      scatter(detail::apply_lazily(cast<wide>{}, values), keys, sums);
      scatter(detail::apply_lazily(cast<T>{}, sums),
              detail::apply_lazily(row_unless_zero{}, coordinate(out.shape(), 0), sums), out);
    };
    // A table costs more than the scatter itself unless it gets a term for each row, or several if
    // it is too large for the cache.
    constexpr index_t cached_bytes = index_t{32} << 20;
    const index_t terms = values.extent(0),
                  for_each_row = out.size() * index_t{sizeof(wide)} <= cached_bytes ? 1 : 8;
    const bool safe = terms <= longest_safe_run;
    if ((!safe || terms > greater(longest_run, for_each_row * out.extent(0))) &&
        detail::had_scratch(in_double, safe))
      return;
  }
  scatter(values, keys, out);
}

}  // namespace detail
}  // namespace cb
