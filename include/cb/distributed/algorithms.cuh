// All of `cb::distributed`, for `<cb/mpi.cuh>` and `<cb/nccl.cuh>`.
#pragma once

#include <cb/distributed/histogram.cuh>
#include <cb/distributed/matmul.cuh>
#include <cb/distributed/reduce.cuh>
#include <cb/distributed/scan.cuh>
#include <cb/distributed/transpose.cuh>
