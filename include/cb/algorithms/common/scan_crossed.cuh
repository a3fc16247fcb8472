// A scan whose input lies across its output, as a column-major matrix does across a row-major one.
// A tile can't be long in both, since its place in the scan is fixed. So the elements are first
// copied into the output, by boxes, and then scanned there.
#pragma once

#include <cb/algorithms/common/copy/boxes.cuh>
#include <cb/algorithms/common/copy/rows.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// x, or else `out` with a copy of x in it, if that is quicker to scan. The output must have the
/// elements' type.
template <class X, class Out>
X uncrossed(const context& ctx, const X& x, const Out& out) {
  if constexpr (X::rank > 1 && is_view<X> && std::convertible_to<Out, X> &&
                worth_staging<value_t<X>>) {
    // With a side under half a sector, the caches make up for the strides.
    const int of_input = detail::fastest_axis(x), of_output = detail::fastest_axis(out);
    if (of_input == of_output || x.stride(of_output) == 0 ||
        lesser(x.extent(of_input), x.extent(of_output)) * sizeof(value_t<X>) < sector_bytes / 2)
      return x;
    detail::for_each_planned_piece(x, out, [&](const X& from, const Out& to) {
      detail::copy_through_boxes(ctx, from, to, detail::memory_order(from));
    });
    return out;
  } else {
    return x;
  }
}

}  // namespace detail
}  // namespace cb
