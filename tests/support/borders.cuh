// Borders as the tests work them out: by walking, where cb divides.
#pragma once

#include <cb/core/operand/box.cuh>

#include "any_layout.cuh"

namespace testing {

enum class border_rule : std::uint8_t { constant, clamp, wrap, reflect };

/// What a constant border holds in the tests.
inline constexpr int outside = 9;

/// The element that stands at a place, or -1 for the constant.
inline index_t element_at(border_rule kind, index_t place, index_t extent) {
  if (kind == border_rule::constant) return 0 <= place && place < extent ? place : -1;
  if (kind == border_rule::clamp || extent == 1) return std::clamp<index_t>(place, 0, extent - 1);
  while (place < 0 || place >= extent) {
    if (kind == border_rule::wrap) place += place < 0 ? extent : -extent;
    if (kind == border_rule::reflect) place = place < 0 ? -place : 2 * (extent - 1) - place;
  }
  return place;
}

template <class T, int Rank>
T value_at(const cb::tensor_view<T, Rank>& x, border_rule kind, coords<Rank> at) {
  for (int axis = 0; axis < Rank; ++axis) {
    at[axis] = element_at(kind, at[axis], x.extent(axis));
    if (at[axis] < 0) return convert<T>(outside);
  }
  return x[at];
}

/// Returns `f(border)`.
template <class F>
auto with_border(border_rule kind, const F& f) {
  if (kind == border_rule::constant) return f(cb::border::constant(outside));
  return f(kind == border_rule::clamp  ? cb::border::clamp
           : kind == border_rule::wrap ? cb::border::wrap
                                       : cb::border::reflect);
}

inline border_rule any_border(dice& die) { return static_cast<border_rule>(die.roll(0, 3)); }

/// Small whole numbers, whose sums are exact in any order.
inline auto random_digits(dice& die, index_t lowest = 0) {
  return [&die, lowest] { return static_cast<float>(die.roll(lowest, 7)); };
}

/// With its axes in memory in that order.
template <int Rank>
layout<Rank> in_order(const coords<Rank>& shape, const coords<Rank, int>& order) {
  layout<Rank> where{shape};
  const coords<Rank> strides = cb::detail::row_major_strides(cb::detail::in_order(shape, order));
  for (int position = 0; position < Rank; ++position)
    where.strides[order[position]] = strides[position];
  return where;
}

}  // namespace testing
