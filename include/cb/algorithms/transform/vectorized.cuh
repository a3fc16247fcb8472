// `grid_stride` has one element in flight for each thread, too little to keep memory busy. This
// rung has several loads of 16 bytes. Its kernel serves all of cb, and is in
// `common/copy/rows.cuh`.
#pragma once

#include <cb/algorithms/common/copy/rows.cuh>
#include <cb/algorithms/transform/algorithm.cuh>

namespace CB_LOCAL cb {

template <>
struct rung<algorithm::transform, tag::vectorized> {
  template <class In, class Out>
  static void run(const context& ctx, const In& in, const Out& out) {
    detail::for_each_planned_piece(
        in, out, [&](const In& from, const Out& to) { detail::copy_along_rows(ctx, from, to); });
  }
};

}  // namespace cb
