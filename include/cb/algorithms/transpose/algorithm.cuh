#pragma once

#include <cb/core/operand/output.cuh>
#include <cb/core/operand/plan.cuh>
#include <cb/strategy.cuh>
#include <cb/tile/thread.cuh>

namespace CB_LOCAL cb {
namespace algorithm {

/// `run(context, in, out)` sets `out(batch, j, i)` to `in(batch, i, j)`. Both have rank 3 and the
/// same element type, and aren't empty.
struct transpose {};

}  // namespace algorithm
}  // namespace cb
