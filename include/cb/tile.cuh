// The tile layer, on which cb's tuned kernels are written, and yours can be. A kernel loads a tile,
// computes on it and stores it. The layer sees to strides, alignment and ragged ends.
#pragma once

#include <cb/core/runtime/hide_macros.cuh>

#include <cb/kernel.cuh>
#include <cb/tile/load.cuh>
#include <cb/tile/matrix/mma.cuh>
#include <cb/tile/matrix/pipeline.cuh>
#include <cb/tile/matrix/reduce.cuh>
#include <cb/tile/matrix/store_rows.cuh>
#include <cb/tile/matrix/task_queue.cuh>
#include <cb/tile/matrix/writer.cuh>
#include <cb/tile/reduce.cuh>
#include <cb/tile/scan.cuh>
#include <cb/tile/shared_matrix.cuh>
#include <cb/tile/store.cuh>

#include <cb/core/runtime/restore_macros.cuh>
