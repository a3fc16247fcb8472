#pragma once

#include <cb/operand/flat.cuh>
#include <cb/runtime/bad_value.cuh>
#include <cb/runtime/scratch.cuh>
#include <cb/simt/thread.cuh>
#include <cb/strategy.cuh>

namespace CB_LOCAL cb {
namespace algorithm {

/// `run(context, values, indices, out)`: `values` is (n, ...) and of the output's type, `indices`
/// is (n), and `out` is (k, ...). None is empty. A rung skips the indices that are out of range.
struct scatter {};

}  // namespace algorithm
}  // namespace cb
