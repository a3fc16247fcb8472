// These run on the GPU too, which holds the emulator to the hardware.
#include <cb/cuda_api.cuh>

#include "support/testing.cuh"

using namespace testing;
TEST_SUITE_BEGIN("cuda_api");

namespace {

namespace cg = cooperative_groups;

constexpr unsigned every_lane = 0xffffffff;

/// Kernels note the first line whose claim was false.
__device__ int false_claim;
#define CLAIM(...) ((__VA_ARGS__) ? 0 : atomicCAS(&false_claim, 0, __LINE__))

/// `one` is 1, which no compiler knows, so that the hardware does the work.
void check_claims(void (*kernel)(int one), const cb::config& shape = {1, 1}) {
  int line = 0;
  REQUIRE(cudaMemcpyToSymbol(false_claim, &line, sizeof(line)) == cudaSuccess);
  cb::launch(shape, kernel, 1);
  REQUIRE(cudaMemcpyFromSymbol(&line, false_claim, sizeof(line)) == cudaSuccess);
  CHECK(line == 0);
}

__global__ void deny(int one) { CLAIM(one == 2); }

__device__ bool is_near(float x, double expected) { return fabs(x - expected) < 1e-5; }

__global__ void do_arithmetic(int one) {
  const auto unit = static_cast<float>(one);
  const float nan = NAN * unit;
  CLAIM(min(-one, 2) == -1 && max(-one, 2) == 2 && min(-one, 2U) == 2);
  CLAIM(max(-3LL * one, -4LL) == -3 && min(std::size_t{5} * one, std::size_t{4}) == 4);
  CLAIM(min(nan, 2.0F) == 2 && max(2.0, nan) == 2 && min(0.5F * unit, 0.75) == 0.5);
  CLAIM(is_near(rsqrtf(4 * unit), 0.5) && rsqrt(16.0 * one) == 0.25 &&
        is_near(__frsqrt_rn(unit / 4), 2));
  CLAIM(is_near(__expf(unit), M_E) && is_near(__exp10f(-unit), 0.1) &&
        is_near(__powf(2 * unit, 3), 8));
  CLAIM(is_near(__logf(2 * unit), M_LN2) && is_near(__log2f(8 * unit), 3) &&
        is_near(__log10f(100 * unit), 2));
  CLAIM(isnan(__powf(-2 * unit, 2)));
  float sine = 0, cosine = 0;
  __sincosf(unit, &sine, &cosine);
  CLAIM(is_near(sine, 0.841471) && is_near(cosine, 0.540302) && is_near(__tanf(unit), 1.557408));
  CLAIM(is_near(__sinf(unit), sine) && is_near(__cosf(unit), cosine) &&
        is_near(__fdividef(unit, 4), 0.25));
  CLAIM(__saturatef(2 * unit) == 1 && __saturatef(-unit) == 0 && __saturatef(nan) == 0);

  const float wide = unit + 0x1p-12F;  // its square needs 25 bits
  CLAIM(__fmaf_rn(wide, wide, -1) == 0x1p-11F + 0x1p-24F);
  CLAIM(__fadd_rn(__fmul_rn(wide, wide), -1) == 0x1p-11F && __fsub_rn(unit, 3) == -2);
  CLAIM(__fdiv_rn(unit, 3) == 0x1.555556p-2F && __frcp_rn(4 * unit) == 0.25F &&
        __fsqrt_rn(9 * unit) == 3);

  const float tie = -2.5F * unit;
  CLAIM(__float2int_rn(tie) == -2 && __float2int_rz(tie) == -2 && __float2int_ru(tie) == -2);
  CLAIM(__float2int_rd(tie) == -3 && __float2int_ru(-tie) == 3 && __float2int_rn(3.5F * unit) == 4);
  CLAIM(__float2int_rn(1e20F * unit) == INT32_MAX && __float2int_rz(nan) == 0);
  CLAIM(__float2uint_rn(tie) == 0 && __float2uint_rz(1e20F * unit) == UINT32_MAX);
  CLAIM(__int2float_rn(16777217 * one) == 0x1p24F && __uint2float_rn(0U - one) == 0x1p32F);
}

__global__ void do_bit_tricks(int one) {
  const unsigned word = 0x12345678U * one;
  const unsigned long long wide = 0x0000123400000100ULL * one;
  CLAIM(__float_as_int(-2.0F * one) == INT32_MIN + 0x40000000 &&
        __int_as_float(0x3f800000 * one) == 1);
  CLAIM(__float_as_uint(1.0F * one) == 0x3f800000 && __uint_as_float(0xc0000000 * one) == -2);
  CLAIM(__double_as_longlong(2.0 * one) == 1LL << 62 &&
        __longlong_as_double((1LL << 62) * one) == 2);
  CLAIM(__popc(word) == 13 && __clz(word) == 3 && __ffs(word) == 4 && __brev(word) == 0x1e6a2c48);
  CLAIM(__popcll(wide) == 6 && __clzll(wide) == 19 && __ffsll(wide) == 9 &&
        __brevll(wide) == 0x008000002c480000);
  CLAIM(__clz(one - 1) == 32 && __ffs(one - 1) == 0 && __clzll(one - 1) == 64);
  CLAIM(__funnelshift_l(0xabcd0000, word, 40 * one) == 0x345678ab);
  CLAIM(__funnelshift_r(word, 0xabcd, 8 * one) == 0xcd123456);
  CLAIM(__byte_perm(word, 0xaabbccdd, 0x7403 * one) == 0xaadd7812);
  CLAIM(__mulhi(-(1 << 30) * one, 12) == -3 && __umulhi(word, 256) == 0x12 &&
        __umul64hi(wide, 1ULL << 32) == 0x1234);
  CLAIM(__mul24(0x7fffffff * one, 3) == -3 && __umul24(word, 2) == 0x68acf0);
}

static_assert(alignof(float4) == 16 && alignof(float2) == 8 && alignof(float3) == 4 &&
              alignof(uchar4) == 4 && alignof(double2) == 16 && sizeof(int3) == 12);

__device__ int4 four_numbers = {1, 2, 3, 4};

__global__ void use_vectors(int one) {
  CLAIM(make_float4(1, 2, 3, 4.0F * one).w == 4 && make_uint3(1, 2, one).z == 1 &&
        make_double2(one, 2).y == 2);
  CLAIM(__ldg(&four_numbers).z == 3 && __ldg(&four_numbers.y) == 2);
}

__global__ void use_atomics(int one) {
  __shared__ unsigned u;
  __shared__ int i;
  __shared__ float f;
  __shared__ unsigned long long w;
  u = one, i = INT32_MAX, f = 0.5F, w = 1ULL << 40;
  CLAIM(atomicInc(&u, 7) == 1 && atomicInc(&u, 2) == 2 && atomicDec(&u, 5) == 0 &&
        atomicDec(&u, 3) == 5 && u == 3);
  CLAIM(atomicOr(&u, 12) == 3 && atomicAnd(&u, 6) == 15 && atomicXor(&u, 3) == 6 && u == 5);
  CLAIM(atomicAdd(&i, one) == INT32_MAX && atomicSub(&i, one) == INT32_MIN &&
        atomicExch(&i, 7) == INT32_MAX);
  CLAIM(atomicMin(&i, -2) == 7 && atomicMax(&i, 3) == -2 && atomicCAS(&i, 4, 9) == 3 &&
        atomicCAS(&i, 3, 9) == 3 && i == 9);
  CLAIM(atomicAdd_block(&f, 0.25F) == 0.5F && f == 0.75F &&
        atomicMax_block(&w, 5ULL) == 1ULL << 40);
}

__global__ void shuffle_and_vote(int one) {
  const int lane = static_cast<int>(threadIdx.x % 32) * one;
  CLAIM(__shfl_sync(every_lane, lane, 35) == 3 &&
        __shfl_sync(every_lane, 0.5 * lane, 9, 8) == 0.5 * (lane - lane % 8 + 1));
  CLAIM(__shfl_down_sync(every_lane, lane, 3, 8) == (lane % 8 < 5 ? lane + 3 : lane));
  CLAIM(__shfl_up_sync(every_lane, lane, 3, 8) == (lane % 8 >= 3 ? lane - 3 : lane));
  CLAIM(__shfl_down_sync(every_lane, lane, 33 * one) == min(lane + 1, 31));
  // It may reach an earlier group of lanes, but not a later one.
  CLAIM(__shfl_xor_sync(every_lane, lane, 9, 8) == (lane % 16 >= 8 ? lane ^ 9 : lane));
  CLAIM(__ballot_sync(every_lane, lane % 4 == 1) == 0x22222222);
  CLAIM(__any_sync(every_lane, lane == 5) == 1 && __all_sync(every_lane, lane != 5) == 0);
  CLAIM(__syncthreads_count(lane < 3) == 6 && __syncthreads_or(threadIdx.x == 40) != 0 &&
        __syncthreads_and(threadIdx.x != 40) == 0);

  // Lanes may meet from different lines.
  int got = 0;
  if (lane % 2 == 0) {
    got = __shfl_xor_sync(every_lane, lane, 1);
  } else {
    got = __shfl_xor_sync(every_lane, -lane, 1);
  }
  CLAIM(got == (lane % 2 == 0 ? -lane - 1 : lane - 1));

  // A mask may name lanes that have returned.
  if (lane >= 20) return;
  CLAIM(__ballot_sync(every_lane, 1) == 0xfffff && __shfl_sync(every_lane, lane, 19) == 19);
}

__global__ void match_and_reduce(int one) {
  const int lane = static_cast<int>(threadIdx.x) * one;
  if (lane % 2 == 1) CLAIM(__activemask() == 0xaaaaaaaa);
  __syncwarp();
  CLAIM(__match_any_sync(every_lane, lane / 4) == 0xfU << lane / 4 * 4);
  int all_match = 0;
  CLAIM(__match_all_sync(every_lane, 2.5, &all_match) == every_lane && all_match != 0);
  CLAIM(__match_all_sync(every_lane, lane / 16, &all_match) == 0 && all_match == 0);
#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 800
  const unsigned half = lane < 16 ? 0xffff : 0xffff0000, bit = 1U << lane;
  CLAIM(__reduce_add_sync(half, -lane) == (lane < 16 ? -120 : -376) &&
        __reduce_add_sync(half, bit) == half);
  CLAIM(__reduce_min_sync(every_lane, 5 - lane) == -26 &&
        __reduce_max_sync(every_lane, 5 - lane) == 5);
  CLAIM(__reduce_min_sync(every_lane, bit) == 1 &&
        __reduce_max_sync(every_lane, bit) == 0x80000000);
  CLAIM(__reduce_or_sync(half, bit) == half && __reduce_and_sync(half, ~bit) == ~half &&
        __reduce_xor_sync(half, bit | 1) == (half & ~1U));
#endif
}

/// For a grid of 2 x 3 blocks of 16 x 4 threads.
__global__ void use_block_and_grid(int one) {
  __shared__ int ranks[64];
  const cg::thread_block block = cg::this_thread_block();
  const unsigned t = threadIdx.y * 16 + threadIdx.x, b = blockIdx.y * 2 + blockIdx.x;
  CLAIM(block.thread_rank() == t && block.size() == 64 && block.num_threads() == 64);
  CLAIM(block.group_index().y == blockIdx.y && block.thread_index().y == threadIdx.y &&
        block.dim_threads().y == 4);
  ranks[t] = static_cast<int>(t) * one;
  cg::sync(block);
  CLAIM(ranks[63 - t] == 63 - static_cast<int>(t));

  const cg::thread_group quad = cg::tiled_partition(block, 4);
  block.sync();
  ranks[t] = static_cast<int>(quad.thread_rank() + quad.size());
  quad.sync();
  CLAIM(ranks[t ^ 3] == 7 - static_cast<int>(t % 4));

  const cg::grid_group grid = cg::this_grid();
  CLAIM(grid.thread_rank() == b * 64 + t && grid.size() == 384 && grid.num_threads() == 384);
  CLAIM(grid.block_rank() == b && grid.num_blocks() == 6 && grid.dim_blocks().y == 3 &&
        grid.block_index().x == blockIdx.x);
}

__global__ void use_tiles(int one) {
  const auto warp = cg::tiled_partition<32>(cg::this_thread_block());
  const cg::thread_block_tile<8> tile = cg::tiled_partition<8>(warp);
  const int t = static_cast<int>(threadIdx.x) * one, rank = t % 8, first = t - rank;
  CLAIM(static_cast<int>(tile.thread_rank()) == rank && tile.size() == 8);
  CLAIM(warp.meta_group_rank() == threadIdx.x / 32 && warp.meta_group_size() == 2);
  CLAIM(tile.meta_group_rank() == threadIdx.x % 32 / 8 && tile.meta_group_size() == 4);
  CLAIM(tile.shfl(t, 2) == first + 2 && tile.shfl_xor(t, 5) == (t ^ 5) &&
        tile.shfl(make_int4(0, 0, 0, t), 0).w == first);
  CLAIM(tile.shfl_down(t, 2) == (rank < 6 ? t + 2 : t) &&
        tile.shfl_up(t, 2) == (rank >= 2 ? t - 2 : t));
  CLAIM(tile.ballot(rank < 3) == 7 && tile.any(t == 9) == (first == 8 ? 1 : 0) &&
        tile.all(t != 9) == (first == 8 ? 0 : 1));
  int all_match = 0;
  CLAIM(tile.match_any(t / 2) == 3U << rank / 2 * 2 && tile.match_all(first, all_match) == 0xff);

  CLAIM(cg::reduce(tile, t, cg::plus<int>()) == 8 * first + 28 &&
        cg::reduce(tile, 0.5F * t, cg::less<float>()) == 0.5F * first);
  CLAIM(cg::reduce(warp, t, cg::greater<int>()) == (t | 31) &&
        cg::reduce(tile, t, cg::bit_or<int>()) == first + 7);
  CLAIM(cg::reduce(tile, t, cg::bit_and<int>()) == first &&
        cg::reduce(tile, t, cg::bit_xor<int>()) == 0);
  CLAIM(cg::inclusive_scan(tile, rank) == rank * (rank + 1) / 2 &&
        cg::exclusive_scan(tile, 2 * one) == 2 * rank);
  CLAIM(cg::inclusive_scan(tile, -t, cg::greater<int>()) == -first);
}

__global__ void use_coalesced_group(int one) {
  if (threadIdx.x % 3 != 0) return;
  const cg::coalesced_group active = cg::coalesced_threads();
  const int rank = static_cast<int>(threadIdx.x / 3) * one;
  CLAIM(active.size() == 11 && static_cast<int>(active.thread_rank()) == rank);
  CLAIM(active.shfl(threadIdx.x, 2) == 6 && active.ballot(rank % 2) == 0x2aa);
  CLAIM(active.shfl_down(rank, 1) == min(rank + 1, 10) &&
        active.shfl_up(rank, 1) == max(rank - 1, 0));
  CLAIM(cg::reduce(active, rank, cg::plus<int>()) == 55 && cg::exclusive_scan(active, one) == rank);
}

__global__ void add_index(int* x) { x[threadIdx.x] += static_cast<int>(threadIdx.x); }

}  // namespace

TEST_CASE("a false claim is noticed") {
  int line = 0;
  cb::launch({1, 1}, deny, 1);
  REQUIRE(cudaMemcpyFromSymbol(&line, false_claim, sizeof(line)) == cudaSuccess);
  CHECK(line > 0);
}

TEST_CASE("CUDA's arithmetic") { check_claims(do_arithmetic); }
TEST_CASE("CUDA's bit casts and bit tricks") { check_claims(do_bit_tricks); }
TEST_CASE("CUDA's vector types") { check_claims(use_vectors); }
TEST_CASE("CUDA's atomics") { check_claims(use_atomics); }
TEST_CASE("CUDA's shuffles and votes") { check_claims(shuffle_and_vote, {1, 64}); }
TEST_CASE("CUDA's matches and reductions") { check_claims(match_and_reduce, {1, 32}); }

TEST_CASE("cooperative groups") {
  check_claims(use_block_and_grid, {{2, 3}, {16, 4}});
  check_claims(use_tiles, {1, 64});
  check_claims(use_coalesced_group, {1, 32});
}

TEST_CASE("the runtime's calls allocate, fill, copy and free") {
  int *device = nullptr, *managed = nullptr, *pinned = nullptr;
  constexpr std::size_t bytes = 4 * sizeof(int);
  REQUIRE(cudaMalloc(&device, bytes) == cudaSuccess);
  REQUIRE(cudaMallocManaged(&managed, bytes) == cudaSuccess);
  REQUIRE(cudaMallocHost(&pinned, bytes) == cudaSuccess);
  CHECK(reinterpret_cast<std::uintptr_t>(device) % 256 == 0);
  CHECK(cudaMemset(device, 1, bytes) == cudaSuccess);
  CHECK(cudaMemcpy(managed, device, bytes, cudaMemcpyDeviceToDevice) == cudaSuccess);
  cb::launch(cb::on(nullptr), {1, 4}, add_index, managed);
  CHECK(cudaDeviceSynchronize() == cudaSuccess);
  CHECK(managed[3] == 0x01010104);
  CHECK(cudaMemcpy(pinned, managed + 2, bytes / 2, cudaMemcpyDefault) == cudaSuccess);
  CHECK(pinned[0] == 0x01010103);
  CHECK(cudaFree(device) == cudaSuccess);
  CHECK(cudaFree(managed) == cudaSuccess);
  CHECK(cudaFreeHost(pinned) == cudaSuccess);
  CHECK(cudaFree(nullptr) == cudaSuccess);
}

// `compute-sanitizer` reports a failed call, so it skips this suite.
TEST_CASE("the runtime's calls refuse bad arguments, and remember" *
          doctest::test_suite("cuda_errors")) {
  cudaGetLastError();
  char* device = nullptr;
  char host[64] = {};
  CHECK(cudaMalloc(&device, std::size_t{1} << 50) == cudaErrorMemoryAllocation);
  CHECK(cudaPeekAtLastError() == cudaErrorMemoryAllocation);
  CHECK(cudaGetLastError() == cudaErrorMemoryAllocation);
  CHECK(cudaGetLastError() == cudaSuccess);

  REQUIRE(cudaMalloc(&device, 32) == cudaSuccess);
  CHECK(cudaMemcpy(device + 1, host, 32, cudaMemcpyHostToDevice) == cudaErrorInvalidValue);
  CHECK(cudaMemcpy(host, device, 64, cudaMemcpyDeviceToHost) == cudaErrorInvalidValue);
  CHECK(cudaMemset(device, 0, 33) == cudaErrorInvalidValue);
  CHECK(cudaMemset(nullptr, 0, 1) == cudaErrorInvalidValue);
  CHECK(cudaMemcpyToSymbol(false_claim, host, 8) == cudaErrorInvalidValue);
  CHECK(cudaFree(device + 4) == cudaErrorInvalidValue);
  CHECK(cudaFree(device) == cudaSuccess);
  CHECK(cudaFree(device) == cudaErrorInvalidValue);
  CHECK(std::string(cudaGetErrorName(cudaGetLastError())) == "cudaErrorInvalidValue");
  CHECK(std::string(cudaGetErrorString(cudaErrorInvalidValue)) == "invalid argument");
  CHECK(std::string(cudaGetErrorString(cudaErrorMemoryAllocation)) == "out of memory");
  CHECK(std::string(cudaGetErrorString(cudaSuccess)) == "no error");
}
