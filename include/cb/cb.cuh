// All of cb's algorithms, and `thrust::device_vector`. `cublas.cuh`, `compare.cuh`, `cuda_api.cuh`
// and `dlpack.cuh` are apart.
#pragma once

#include <cb/attention.cuh>
#include <cb/conv.cuh>
#include <cb/einsum.cuh>
#include <cb/filter.cuh>
#include <cb/graph.cuh>
#include <cb/group.cuh>
#include <cb/histogram.cuh>
#include <cb/kernel.cuh>
#include <cb/matmul.cuh>
#include <cb/matmul_segments.cuh>
#include <cb/memory.cuh>
#include <cb/merge.cuh>
#include <cb/normalize.cuh>
#include <cb/pipeline.cuh>
#include <cb/quantile.cuh>
#include <cb/reduce.cuh>
#include <cb/scan.cuh>
#include <cb/scatter.cuh>
#include <cb/search.cuh>
#include <cb/segments.cuh>
#include <cb/sort.cuh>
#include <cb/stencil.cuh>
#include <cb/tensor.cuh>
#include <cb/tile.cuh>
#include <cb/top_k.cuh>
#include <cb/transform.cuh>
#include <cb/transpose.cuh>

#include <cb/core/runtime/hide_macros.cuh>

#include <thrust/device_vector.h>

#include <cb/core/runtime/restore_macros.cuh>
