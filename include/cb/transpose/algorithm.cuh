#pragma once

#include <cb/operand/output.cuh>
#include <cb/operand/plan.cuh>
#include <cb/simt/thread.cuh>
#include <cb/strategy.cuh>

namespace CB_LOCAL cb {
namespace algorithm {

/// `run(context, in, out)` sets `out(batch, j, i)` to `in(batch, i, j)`. Both have rank 3 and the
/// same element type, and aren't empty.
struct transpose {};

}  // namespace algorithm
}  // namespace cb
