#pragma once

#include <cb/algorithms/common/offsets.cuh>
#include <cb/algorithms/matmul/algorithm.cuh>

namespace CB_LOCAL cb {
namespace algorithm {

/// `run(context, p, offsets)`, where p is as in `matmul`, with a batch for each group. All batches
/// have the same `a` and the same output, and group g stores only its rows from `offsets[g]` up to
/// `offsets[g + 1]`. The rung checks the offsets. Only k may be 0.
struct matmul_segments {};

}  // namespace algorithm
}  // namespace cb
