#include <cb/kernel.cuh>

#include "support/testing.cuh"

using namespace testing;
TEST_SUITE_BEGIN("kernel");

namespace {

__global__ void count_threads(int* of_block, int* of_warp) {
  const unsigned t = threadIdx.x + blockDim.x * threadIdx.y;
  of_block[t] = cb::block_reduce(cb::block_reduce(1, cb::plus{}), cb::maximum{});
  of_warp[t] = cb::warp_reduce(1, cb::plus{});
}

__global__ void compose_all(const affine* maps, affine* result) {
  const affine all = cb::block_reduce(maps[threadIdx.x], compose{});
  if (threadIdx.x == blockDim.x - 1) *result = all;
}

__global__ void compose_prefixes(const affine* maps, affine* of_block, affine* of_warp) {
  const unsigned t = threadIdx.x + blockDim.x * threadIdx.y;
  of_block[t] = cb::block_scan(maps[t], compose{});
  of_warp[t] = cb::warp_scan(maps[t], compose{});
}

__global__ void reverse(cb::tensor_view<int, 1> x) {
  int* const staged = cb::dynamic_shared<int>();
  for (const index_t i : cb::grid_stride(x.size())) staged[i] = x(i);
  __syncthreads();
  for (const index_t i : cb::grid_stride(x.size())) x(i) = staged[x.size() - 1 - i];
}

// NOLINTBEGIN(readability-implicit-bool-conversion): CUDA's votes take an int
__global__ void talk_in_warp(int* out) {
  const int lane = static_cast<int>(threadIdx.x);
  const int votes = __popc(__ballot_sync(~0U, lane % 3 == 0)) + __any_sync(~0U, lane == 5) +
                    __all_sync(~0U, lane > 0);
  int value = __shfl_xor_sync(~0U, lane, 1) + 100 * __shfl_up_sync(~0U, lane, 2, 8);
  if (lane < 16) value += __shfl_sync(0xffffU, 10000 * lane, 3);
  out[lane] = value;
  atomicAdd(out + 32, votes + __syncthreads_count(lane < 4));
}
// NOLINTEND(readability-implicit-bool-conversion)

}  // namespace

TEST_CASE("block_reduce and warp_reduce serve blocks of any size and shape") {
  for (const cb::dims block : {cb::dims{1}, cb::dims{48}, cb::dims{7, 9}, cb::dims{1024}}) {
    const index_t n = block.count();
    const mirrored<int> of_block(dense(n)), of_warp(dense(n));
    cb::launch({1, block}, count_threads, of_block.device.data(), of_warp.device.data());
    for (index_t t = 0; t < n; ++t) {
      of_block.host(t) = static_cast<int>(n);
      of_warp.host(t) = static_cast<int>(std::min<index_t>(32, n - t / 32 * 32));
    }
    CHECK((of_block.matches() && of_warp.matches()));
  }
}

TEST_CASE("block_reduce keeps order") {
  dice die(19);
  const mirrored<affine> maps(dense(200), [&] { return affine::random(die); }), result(dense(1));
  cb::launch({1, 200}, compose_all, maps.device.data(), result.device.data());
  result.host(0) = std::accumulate(&maps.host(0), &maps.host(200), affine{1, 0}, compose{});
  CHECK(result.matches());
}

TEST_CASE("block_scan and warp_scan keep order, in blocks of any size and shape") {
  for (const cb::dims block : {cb::dims{1}, cb::dims{48}, cb::dims{7, 19}, cb::dims{1024}}) {
    const index_t n = block.count();
    dice die(n);
    const mirrored<affine> maps(dense(n), [&] { return affine::random(die); }), of_block(dense(n)),
        of_warp(dense(n));
    cb::launch({1, block}, compose_prefixes, maps.device.data(), of_block.device.data(),
               of_warp.device.data());
    std::partial_sum(&maps.host(0), &maps.host(n), &of_block.host(0), compose{});
    for (index_t t = 0; t < n; t += 32)
      std::partial_sum(&maps.host(t), &maps.host(std::min(t + 32, n)), &of_warp.host(t), compose{});
    CHECK((of_block.matches() && of_warp.matches()));
  }
}

TEST_CASE("shuffles, votes and atomics mean the same on both back ends") {
  const mirrored<int> out(dense(33), [] { return 0; });
  cb::launch({1, 32}, talk_in_warp, out.device.data());
  for (int lane = 0; lane < 32; ++lane)
    out.host(lane) = (lane ^ 1) + 100 * (lane % 8 < 2 ? lane : lane - 2) + (lane < 16 ? 30000 : 0);
  out.host(32) = 32 * (11 + 1 + 0 + 4);
  CHECK(out.matches());
}

TEST_CASE(
    "a launch on a stream may take more than 48 KiB of shared memory, and is timed by events") {
  int next = 0;
  const mirrored<int> x(dense(15000), [&] { return next++; });
  const cb::stream stream;
  cb::event start, stop;
  start.record(stream);
  cb::launch(cb::on(stream), {1, 128, 15000 * sizeof(int)}, reverse, x.device);
  stop.record(stream);
  CHECK(stop.seconds_since(start) > 0);
  std::reverse(&x.host(0), &x.host(15000));
  CHECK(x.matches());
}

TEST_CASE("bad launches are refused") {
  const mirrored<int> x(dense(1));
  CHECK_THROWS_AS(cb::launch({1, 1025}, reverse, x.device), cb::argument_error);
  CHECK_THROWS_AS(cb::launch({{1, 65536}, 1}, reverse, x.device), cb::argument_error);
  CHECK_THROWS_AS(cb::launch({index_t{1} << 32, 1}, reverse, x.device), cb::argument_error);
  CHECK_THROWS_AS(cb::launch({1, 1, 1 << 20}, reverse, x.device), cb::unsupported_error);
  CHECK_NOTHROW(cb::launch({0, 32}, reverse, x.device));
}

TEST_CASE("occupancy names the resource that runs out") {
  const cb::device_properties& device = cb::device_info();
  CHECK(&device == &cb::device_info());
  CHECK((device.multiprocessors > 0 && device.memory_bytes > 0 &&
         (device.peak_bytes_per_second > 1e10) == cb::on_gpu));
  CHECK(cb::occupancy(talk_in_warp, 256).limited_by == cb::resource::threads);
  CHECK(cb::occupancy(talk_in_warp, 256).fraction == 1);
  CHECK(cb::occupancy(talk_in_warp, 32).limited_by == cb::resource::blocks);
  const cb::kernel_occupancy hungry = cb::occupancy(reverse, 128, device.shared_bytes_per_block);
  CHECK(hungry.limited_by == cb::resource::shared_memory);
  CHECK(hungry.blocks_per_multiprocessor == 1);
}

#ifndef CB_TRACING
TEST_CASE("a build that doesn't trace can't profile, and says how to") {
  CHECK_THROWS_WITH_AS(cb::profile([] {}), doctest::Contains("cb::tracing"), cb::unsupported_error);
}
#endif
