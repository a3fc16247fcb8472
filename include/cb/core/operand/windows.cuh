// Sliding windows: two axes that walk the same one.
#pragma once

#include <cb/core/operand/slices.cuh>

#include <numeric>

namespace cb {
namespace detail {

/// Changes no value. It marks an operand's type, so that only a reduction of windows compiles the
/// kernels for them.
struct windows_mark : identity {};

template <class Node>
inline constexpr bool is_windows = false;
template <class X>
inline constexpr bool is_windows<expression<windows_mark, X>> = true;

/// Whether `windows` is applied anywhere in an operand.
template <class Node>
inline constexpr bool has_windows = false;
template <class F, class... Children>
inline constexpr bool has_windows<expression<F, Children...>> =
    (std::same_as<F, windows_mark> || ... || has_windows<Children>);

template <class Node>
const auto& unmarked(const Node& x) {
  if constexpr (is_windows<Node>) {
    return cuda::std::get<0>(x.children());
  } else {
    return x;
  }
}

}  // namespace detail

/// The windows of `size` neighbours along an axis, one at each `step`. That axis counts the
/// windows, and a new last axis runs within one. A `reduce_axis` of that is pooling, or a moving
/// average. Nothing is stored.
/// \throws argument_error if the axis is out of range or shorter than `size`, if `size` is
/// negative, or if `step` is under 1.
///
/// ```cpp
/// cb::reduce_axis(cb::windows(cb::iota(n + 2), 0, 3), -1, z, cb::mean);
/// assert(z[0] == 1 && z[n - 1] == n);
/// ```
template <operand_like X>
auto windows(X&& x, int axis, index_t size, index_t step = 1) {
  using namespace detail;
  constexpr int rank = node_t<X>::rank;
  static_assert(rank < max_rank, "cb::windows: it adds an axis, and an operand has at most 6");
  const char* const call = "windows";
  const auto all = detail::as_input(std::forward<X>(x));
  axis = checked_axis(call, axis, rank);
  require(0 <= size && size <= all.extent(axis), call, "a window of ", size,
          " doesn't fit in axis ", axis, " of ", all.shape());
  require(step >= 1, call, "the step must be at least 1, but it is ", step);

  reindexing<rank + 1> sliding;
  std::ranges::copy(all.shape().values, sliding.shape.values);
  std::iota(sliding.walks.values, sliding.walks.values + rank, 0);
  sliding.shape[axis] = (all.extent(axis) - size) / step + 1;
  sliding.steps[axis] = sliding.shape[axis] > 1 ? step : 1;
  sliding.shape[rank] = size;
  sliding.walks[rank] = axis;
  checked_shape(call, sliding.shape);
  return detail::apply_lazily(windows_mark{}, detail::unmarked(all).through(sliding));
}

}  // namespace cb
