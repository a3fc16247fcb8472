// `via::cublas`, for `matmul`, `gemm` and `transpose`. This is the only header that needs a library
// beyond the CUDA runtime: link with `-lcublas`.
#pragma once

#include <cb/core/runtime/hide_macros.cuh>

#include <cb/matmul.cuh>
#include <cb/transpose.cuh>

#if CB_CUDA
#include <cb/algorithms/matmul/cublas.cuh>
#include <cb/algorithms/transpose/cublas.cuh>
#else
namespace CB_LOCAL cb {

// Declared, so that the same source builds; `available(via::cublas)` is false.
template <>
struct rung<algorithm::matmul, tag::cublas> {};
template <>
struct rung<algorithm::transpose, tag::cublas> {};

}  // namespace cb
#endif

#include <cb/core/runtime/restore_macros.cuh>
