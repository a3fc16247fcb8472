// A sum by cooperative groups: each warp reduces, and adds its share to the total.
#pragma once

#include <numeric>

#include "sample.cuh"

static __global__ void group_sum(const int* x, int n, int* total) {
  namespace cg = cooperative_groups;
  const cg::grid_group grid = cg::this_grid();
  const cg::thread_block_tile<32> warp = cg::tiled_partition<32>(cg::this_thread_block());

  int sum = 0;
  for (int i = grid.thread_rank(); i < n; i += grid.size()) sum += x[i];
  sum = cg::reduce(warp, sum, cg::plus<int>());
  if (warp.thread_rank() == 0) atomicAdd(total, sum);
}

static bool try_group_sum() {
  constexpr int n = 10000;
  const auto x = sample<int>(n);
  const cb::tensor d_x(x, n);
  cb::tensor<int, 1> total(1);
  cb::launch({4, 128}, group_sum, d_x.data(), n, total.data());
  return total.to_host()[0] == std::accumulate(x.begin(), x.end(), 0);
}
