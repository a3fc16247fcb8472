#pragma once

#include <cb/core/operand/state.cuh>
#include <cb/strategy.cuh>
#include <cb/tile/block.cuh>

namespace CB_LOCAL cb {
namespace algorithm {

/// `run(context, x, reducer, out)` stores the finished reduction of `x`, which has any rank and
/// isn't empty, in `out`, which has rank 1 and one element.
struct reduce {};

}  // namespace algorithm
}  // namespace cb
