#pragma once

#include <cb/core/operand/output.cuh>
#include <cb/core/operand/plan.cuh>
#include <cb/strategy.cuh>
#include <cb/tile/thread.cuh>

namespace CB_LOCAL cb {
/// A tag for each algorithm, which says what its `rung` is given.
namespace algorithm {

/// `run(context, in, out)` copies. The functor is already part of the expression `in`, which has
/// the shape and the element type of `out`, and isn't empty.
struct transform {};

}  // namespace algorithm
}  // namespace cb
