#pragma once

#include <cb/core/operand/row.cuh>
#include <cb/core/operand/state.cuh>
#include <cb/strategy.cuh>
#include <cb/tile/warp.cuh>

namespace CB_LOCAL cb {
namespace algorithm {

/// `run(context, x, reducer, out)` reduces the last axis of `x`, which isn't empty. `out` has the
/// same rank, at least 2, with 1 for its last extent.
struct reduce_axis {};

}  // namespace algorithm
}  // namespace cb
