// A new shape for the same values. Axes that lie in memory as one can be joined, and any axis can
// be split.
#pragma once

#include <cb/core/operand/plan.cuh>

namespace cb {
namespace detail {

/// The shape, with any extent of -1 replaced so that it has as many elements as `old`.
template <int Rank, int OldRank>
coords<Rank> completed_shape(const coords<Rank>& shape, const coords<OldRank>& old) {
  const char* const call = "reshaped";
  const auto unknowns = std::ranges::count(shape.values, -1);
  if (unknowns == 0) return detail::checked_shape(call, shape);
  require(unknowns == 1, call, "only one extent may be -1, but the shape is ", shape);
  const auto axis = static_cast<int>(std::ranges::find(shape.values, -1) - shape.values);
  const index_t others = detail::checked_shape(call, shape.with(axis, 1)).product();
  require(others > 0 && old.product() % others == 0, call, "x is ", old,
          ", so no single extent can stand for the -1 of ", shape);
  return shape.with(axis, old.product() / others);
}

}  // namespace detail

/// The values of x, in row-major order, in another shape. Nothing moves, so x's strides must allow
/// it. One extent may be -1, which stands for whatever makes the sizes agree.
/// \throws argument_error if they don't, or the sizes differ.
///
/// ```cpp
/// assert(cb::reshaped(cb::iota(6), 2, -1).extent(1) == 3);
/// ```
template <operand_like X, std::integral... Extents>
auto reshaped(X&& x, Extents... extents) {
  using namespace detail;
  const auto all = detail::as_node(std::forward<X>(x));
  const coords<sizeof...(Extents)> wanted{static_cast<index_t>(extents)...};
  reindexing<sizeof...(Extents)> w{.shape = detail::completed_shape(wanted, all.shape())};
  require(w.shape.product() == all.size(), "reshaped", "x is ", all.shape(), ", so it can't be ",
          w.shape);
  std::ranges::fill(w.walks.values, w.nowhere);
  if (all.size() == 0) return all.through(w);

  const auto joined = detail::plan_row_major(all);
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
