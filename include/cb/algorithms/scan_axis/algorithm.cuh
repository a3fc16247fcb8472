#pragma once

#include <cb/algorithms/common/scan_results.cuh>
#include <cb/strategy.cuh>

namespace CB_LOCAL cb {
namespace algorithm {

/// As `scan`, but of each line along the last axis. `x` isn't empty, and has three axes or more.
/// The last but one counts columns: lines that lie side by side in memory.
struct scan_axis {};

}  // namespace algorithm

namespace detail {

/// The reindexing that gives a rung its axes.
template <class X, class Out>
auto as_lines(const X& x, const Out& out, int axis) {
  constexpr int rank = clamped(X::rank + 1, 3, max_rank), added = rank - X::rank;
  auto order = detail::memory_order(out);
  const bool has_columns =
      std::any_of(std::ranges::find(order.values, axis) + 1, std::end(order.values),
                  [&](int a) { return x.extent(a) > 1; });
  *std::remove(std::begin(order.values), std::end(order.values), axis) = axis;
  const reindexing<X::rank> merged = detail::merged_forwards(order, axis, axis, out, x);

  reindexing<rank> lines{.origin = merged.origin};
  for (int a = 0; a < rank; ++a) {
    lines.shape[a] = a < added ? 1 : merged.shape[a - added];
    lines.walks[a] = a < added ? lines.nowhere : merged.walks[a - added];
    lines.steps[a] = a < added ? 1 : merged.steps[a - added];
  }
  if (!has_columns && lines.shape[0] == 1) {  // then that spare axis counts them
    std::rotate(lines.shape.values, lines.shape.values + 1, lines.shape.values + rank - 1);
    std::rotate(lines.walks.values, lines.walks.values + 1, lines.walks.values + rank - 1);
    std::rotate(lines.steps.values, lines.steps.values + 1, lines.steps.values + rank - 1);
  }
  return lines;
}

/// The shape of the lines' first elements.
template <class X>
CB_HOST_DEVICE coords<X::rank> line_starts(const X& x) {
  return x.shape().with(X::rank - 1, 1);
}

}  // namespace detail
}  // namespace cb
