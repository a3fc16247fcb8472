// All of `cb::distributed`, for `<cb/mpi.cuh>` and `<cb/nccl.cuh>`.
#pragma once

#include <cb/algorithms/distributed/histogram.cuh>
#include <cb/algorithms/distributed/matmul.cuh>
#include <cb/algorithms/distributed/reduce.cuh>
#include <cb/algorithms/distributed/scan.cuh>
#include <cb/algorithms/distributed/transpose.cuh>
