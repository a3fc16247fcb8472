// Threads that work together: a grid, parts of a warp, a barrier, and CUB's collectives.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>

#include <cub/cub.cuh>
#include <cuda/barrier>

#include "support.cuh"

TEST_SUITE_BEGIN("groups");

namespace {

namespace cg = cooperative_groups;

/// Each block's value moves on by a block at each turn. Its shared memory must outlast the
/// barriers.
template <class T>
__global__ void pass_round(T* values, int turns) {
  __shared__ T sum;
  const cg::grid_group grid = cg::this_grid();
  if (threadIdx.x == 0) sum = 0;
  for (int turn = 0; turn < turns; ++turn) {
    const T next = values[(blockIdx.x + 1) % gridDim.x];
    grid.sync();
    if (threadIdx.x == 0) sum += values[blockIdx.x] = next;
    grid.sync();
  }
  if (threadIdx.x == 0) values[blockIdx.x] = sum;
}

__global__ void sum_by_parity(int* out) {
  const auto warp = cg::tiled_partition<32>(cg::this_thread_block());
  const auto side = cg::binary_partition(warp, threadIdx.x % 2 == 1);
  const int sum = cg::reduce(side, static_cast<int>(threadIdx.x), cg::plus<int>());
  if (side.thread_rank() == 0) out[threadIdx.x] = sum;
}

__global__ void reverse_at_barrier(int* x) {
  using barrier = cuda::barrier<cuda::thread_scope_block>;
  __shared__ int staged[64];
  alignas(barrier) __shared__ unsigned char bytes[sizeof(barrier)];
  auto* const gate = reinterpret_cast<barrier*>(bytes);
  if (threadIdx.x == 0) init(gate, 64);
  __syncthreads();
  staged[threadIdx.x] = x[threadIdx.x];
  gate->wait(gate->arrive());
  x[threadIdx.x] = staged[63 - threadIdx.x];
}

struct larger {
  __device__ int operator()(int a, int b) const { return a < b ? b : a; }
};

__global__ void use_warps(int* out) {
  using reducer = cub::WarpReduce<int, 8>;
  using scanner = cub::WarpScan<int>;
  __shared__ reducer::TempStorage for_reducers[4];
  __shared__ scanner::TempStorage for_scanner;
  const int lane = static_cast<int>(threadIdx.x);
  const int sum = reducer(for_reducers[lane / 8]).Sum(lane, 3);
  if (lane % 8 == 0) out[lane / 8] = sum;
  int before = 0, total = 0;
  scanner(for_scanner).ExclusiveSum(lane, before, total);
  if (lane == 5) out[4] = before, out[5] = total;
}

constexpr int threads = 80, items = 3, tile = threads * items;

__global__ void reduce_block(const int* x, int* out) {
  using reducer = cub::BlockReduce<int, threads>;
  __shared__ reducer::TempStorage storage;
  int own[items];
  cub::BlockLoad<int, threads, items>().Load(x, own, tile - 1, -5);
  const int sum = reducer(storage).Sum(own);
  __syncthreads();
  const int most = reducer(storage).Reduce(own[0], larger{}, 35);
  if (threadIdx.x == 0) out[0] = sum, out[1] = most;
}

struct running_prefix {
  int total = 1000;
  __device__ int operator()(int of_tile) {
    total += of_tile;
    return total - of_tile;
  }
};

__global__ void scan_tiles(int* x, int* out) {
  using scanner = cub::BlockScan<int, threads>;
  __shared__ scanner::TempStorage storage;
  running_prefix prefix;
  for (int first = 0; first < 2 * tile; first += tile) {
    int own[items];
    cub::BlockLoad<int, threads, items>().Load(x + first, own);
    scanner(storage).ExclusiveSum(own, own, prefix);
    __syncthreads();
    cub::BlockStore<int, threads, items>().Store(x + first, own);
  }
  int most = 0, of_block = 0;
  scanner(storage).InclusiveScan(static_cast<int>(threadIdx.x * 7 % 50), most, larger{}, of_block);
  if (threadIdx.x == 8) out[0] = most, out[1] = of_block;
}

}  // namespace

TEST_CASE("a cooperative grid meets, if it fits the device") {
  const on_device<int> values(ints{1, 10, 100, 1000, 10000});
  int* data = values.get();
  int turns = 2;
  void* arguments[] = {static_cast<void*>(&data), &turns};
  OK(cudaLaunchCooperativeKernel((void*)pass_round<int>, 5, 96, arguments));
  CHECK(values.read() == ints{110, 1100, 11000, 10001, 11});
  CHECK(cudaLaunchCooperativeKernel(pass_round<int>, 1 << 20, 96, arguments) ==
        cudaErrorCooperativeLaunchTooLarge);
  CHECK(cudaGetLastError() == cudaErrorCooperativeLaunchTooLarge);
}

TEST_CASE("a warp parts by a predicate") {
  const on_device<int> out(2);
  sum_by_parity<<<1, 32>>>(out.get());
  CHECK(out.read() == ints{240, 256});
}

TEST_CASE("cuda::barrier waits for all who are expected") {
  const on_device<int> x(counting(64));
  reverse_at_barrier<<<1, 64>>>(x.get());
  const ints seen = x.read();
  CHECK(ints(seen.rbegin(), seen.rend()) == counting(64));
}

TEST_CASE("CUB reduces and scans a warp") {
  const on_device<int> out(6);
  use_warps<<<1, 32>>>(out.get());
  CHECK(out.read() == ints{3, 27, 51, 75, 10, 496});
}

TEST_CASE("CUB reduces and scans a block whose last warp isn't full") {
  const ints values = counting(2 * tile);
  const on_device<int> x(values), out(2);
  reduce_block<<<1, threads>>>(x.get(), out.get());
  CHECK(out.read() == ints{(tile - 1) * (tile - 2) / 2 - 5, 34 * items});
  scan_tiles<<<1, threads>>>(x.get(), out.get());
  ints expected(values.size());
  std::exclusive_scan(values.begin(), values.end(), expected.begin(), 1000);
  CHECK(x.read() == expected);
  CHECK(out.read() == ints{49, 49});
}
