// Ten kernels that most courses teach, in plain CUDA, on either back end. Built with `cb::tracing`,
// this also shows how each uses memory, and checks that none has a race.
#include <iostream>

#include "../example.cuh"
#include "compaction.cuh"
#include "convolution.cuh"
#include "group_sum.cuh"
#include "histogram.cuh"
#include "last_block_max.cuh"
#include "matmul.cuh"
#include "n_body.cuh"
#include "saxpy.cuh"
#include "scan.cuh"
#include "transpose.cuh"

bool try_all() {
  return try_saxpy() && try_matmul() && try_transpose() && try_group_sum() &&
         try_last_block_max() && try_scan() && try_histogram() && try_convolution() &&
         try_n_body() && try_compaction();
}

bool course() {
#ifdef CB_TRACING
  const cb::profile_result seen = cb::profile(try_all);
  std::cout << seen;
  for (const auto& kernel : seen.kernels)
    if (!kernel.races.empty()) return false;
#endif
  return try_all();
}

int main() { return run(course); }
