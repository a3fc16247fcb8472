// A new shape for the same values. Axes that lie in memory as one can be joined, and any axis can
// be split.
#pragma once

#include <cb/operand/plan.cuh>

namespace cb {

/// The values of x, in row-major order, in another shape. Nothing moves, so x's strides must allow
/// it.
/// \throws argument_error if they don't, or the sizes differ.
///
/// ```cpp
/// assert(cb::reshaped(cb::iota(6), 2, 3).extent(1) == 3);
/// ```
template <operand_like X, std::integral... Extents>
auto reshaped(X&& x, Extents... extents) {
  using namespace detail;
  const auto all = detail::as_node(std::forward<X>(x));
  window<sizeof...(Extents)> w{.shape = detail::checked_extents("reshaped", extents...)};
  require(w.shape.product() == all.size(), "reshaped", "x is ", all.shape(), ", so it can't be ",
          w.shape);
  std::ranges::fill(w.walks.values, w.nowhere);
  if (all.size() == 0) return all.through(w);

  const auto joined = detail::merged_axes(row_major_order<all.rank>(), no_axis, all);
  int part = all.rank - 1;
  index_t covered = 1;  // of that part
  for (int axis = sizeof...(Extents) - 1; axis >= 0; --axis) {
    if (w.shape[axis] == 1) continue;
    if (covered == joined.shape[part]) {
      --part;
      covered = 1;
    }
    w.walks[axis] = joined.walks[part];
    w.steps[axis] = covered;
    covered *= w.shape[axis];
    require(joined.shape[part] % covered == 0, "reshaped", "the strides of x, which is ",
            all.shape(), ", don't allow ", w.shape, ": copy it first");
  }
  return all.through(w);
}

}  // namespace cb
