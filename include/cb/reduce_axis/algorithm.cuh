#pragma once

#include <cb/engine/reduction/state.cuh>
#include <cb/operand/row.cuh>
#include <cb/simt/warp.cuh>
#include <cb/strategy.cuh>

namespace CB_LOCAL cb {
namespace algorithm {

/// `run(context, x, reducer, out)` reduces the last axis of `x`, which isn't empty. `out` has the
/// same rank, at least 2, with 1 for its last extent.
struct reduce_axis {};

}  // namespace algorithm
}  // namespace cb
