// The copy engine stores an expression in an output, whatever their layouts. That is all there is
// to `transform`, `transpose` and `permute`, and other algorithms use it to fill or repack an
// array.
#pragma once

#include <cb/algorithms/common/copy/planner.cuh>
#include <cb/cpu/copy.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// `in` has the shape and the element type of `out`, and isn't empty.
template <class In, class Out>
void copy_operand(const context& ctx, const In& in, const Out& out) {
  if constexpr (on_gpu) {
    detail::copy_on_gpu(ctx, in, out);
  } else {
    detail::copy_on_host(in, out);
    record_host_work(ctx);
  }
}

}  // namespace detail
}  // namespace cb
