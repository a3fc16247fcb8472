#pragma once

#include <cb/core/operand/flat.cuh>
#include <cb/core/runtime/bad_value.cuh>
#include <cb/core/runtime/scratch.cuh>
#include <cb/strategy.cuh>
#include <cb/tile/thread.cuh>

namespace CB_LOCAL cb {
namespace algorithm {

/// `run(context, values, indices, out)`: `values` is (n, ...) and of the output's type, `indices`
/// is (n), and `out` is (k, ...). None is empty. A rung skips the indices that are out of range.
struct scatter {};

}  // namespace algorithm
}  // namespace cb
