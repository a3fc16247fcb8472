// Hopper's instructions together, in a small product. On the emulator, each of the classic mistakes
// in it must show, whatever the order of the threads.
#include "support/instructions.cuh"

using namespace testing;
TEST_SUITE_BEGIN("async_pipeline");

namespace {

enum class mistake : std::uint8_t {
  none,
  no_wait_for_loads,
  wrong_phase,
  no_wait_for_release,
  early_release,
  no_wait_for_products,
  too_few_bytes,
  too_many_bytes,
  no_init,
};

constexpr int ring_stages = 2, ring_steps = 4, ring_columns = 16;
constexpr int a_bytes = 64 * 128, b_bytes = ring_columns * 128;

struct ring {
  ptx::mbarrier full[ring_stages], empty[ring_stages];
};

/// Each block of a cluster of two has its own rows of a, and loads half of b for both.
__device__ void produce(ring& barriers, const tensor_map& a, const tensor_map& b, mistake made) {
  const int block = cb::detail::place_in_cluster().block;
  const int expected = a_bytes + (made == mistake::too_few_bytes    ? 0
                                  : made == mistake::too_many_bytes ? 2 * b_bytes
                                                                    : b_bytes);
  for (int step = 0; step < ring_steps; ++step) {
    const int stage = step % ring_stages;
    const unsigned to = shared_address(aligned_shared()) + stage * (a_bytes + b_bytes);
    if (made != mistake::no_wait_for_release)
      barriers.empty[stage].wait(step / ring_stages % 2 ^ 1);
    barriers.full[stage].arrive_expecting(expected);
    ptx::tma_load(to, a, {64 * step, 64 * block, 0}, barriers.full[stage]);
    ptx::tma_load_multicast(to + a_bytes + block * b_bytes / 2, b,
                            {64 * step, block * ring_columns / 2, 0}, barriers.full[stage], 2);
  }
}

__device__ void consume(ring& barriers, cb::tensor_view<float, 2> out, mistake made) {
  const int lane = static_cast<int>(threadIdx.x % 32), warp = static_cast<int>(threadIdx.x / 32);
  float d[ring_columns / 2] = {};
  for (int step = 0; step < ring_steps; ++step) {
    const int stage = step % ring_stages;
    const unsigned from = shared_address(aligned_shared()) + stage * (a_bytes + b_bytes);
    const auto release = [&] {
      if (lane < 2) barriers.empty[stage].arrive_in(lane);
      __syncwarp();
    };
    if (made != mistake::no_wait_for_loads)
      barriers.full[stage].wait(made == mistake::wrong_phase ? 0 : step / ring_stages % 2);
    ptx::pin<ring_columns / 2>(d);
    ptx::begin_wgmma();
    CB_UNROLL
    for (int byte = 0; byte < 128; byte += 32)
      ptx::wgmma<bf16_bits, ptx::wgmma_form{ring_columns, false, false}>(
          d, ptx::matrix_descriptor(ptx::descriptor_start(from, 0), byte, 128),
          ptx::matrix_descriptor(ptx::descriptor_start(from + a_bytes, 0), byte, 128), true);
    ptx::commit_wgmma();
    if (made == mistake::early_release) release();
    if (made != mistake::no_wait_for_products || step + 1 < ring_steps) ptx::wait_for_wgmma<0>();
    ptx::pin<ring_columns / 2>(d);
    if (made != mistake::early_release) release();
  }
  store_accumulators<ring_columns / 2>(d, out,
                                       64 * cb::detail::place_in_cluster().block + 16 * warp);
}

__global__ void __launch_bounds__(160)
    multiply_through_ring(const __grid_constant__ tensor_map a,
                          const __grid_constant__ tensor_map b, cb::tensor_view<float, 2> out,
                          mistake asked) {
  if constexpr (built_for_hopper) {
    const mistake made = cb::on_gpu ? mistake::none : asked;
    __shared__ ring barriers;
    if (threadIdx.x < ring_stages && made != mistake::no_init) {
      barriers.full[threadIdx.x].init(1);
      barriers.empty[threadIdx.x].init(2 * 4);  // the consumers' warps of both blocks
      ptx::fence_barrier_init();
    }
    __syncthreads();
    ptx::cluster_sync();
    if (threadIdx.x < 128) {
      consume(barriers, out, made);
    } else if (ptx::elect_one()) {
      produce(barriers, a, b, made);
    }
    ptx::cluster_sync();  // a block must outlast the other's arrivals
  }
}

/// "right", "wrong", or the error.
std::string outcome_of(mistake made) {
  dice die(37);
  const whole_numbers<bf16_bits> a(die, 128, 64 * ring_steps),
      b(die, ring_columns, 64 * ring_steps);
  const mirrored<float, 2> out(dense(128, ring_columns));
  try {
    cb::detail::enqueue(cb::context{}, {.name = "ring"},
                        {2, 160, ring_stages * (a_bytes + b_bytes) + swizzle_period, 2},
                        multiply_through_ring, map_of(a.device, 64),
                        map_of(b.device, ring_columns / 2), out.device, made);
  } catch (const cb::error& failure) {
    return failure.what();
  }
  for_each_point(out.host.shape(),
                 [&](const auto& at) { out.host[at] = float(a.dot(at[0], b, at[1])); });
  return out.matches() ? "right" : "wrong";
}

}  // namespace

TEST_CASE("a pipeline of TMA and wgmma multiplies, across a cluster") {
  if (runs_hopper() && has_clusters()) CHECK(outcome_of(mistake::none) == "right");
}

#if !CB_CUDA
namespace {

__global__ void read_before_copy_lands(const float* in, float* out, bool commits) {
  __shared__ __align__(16) float staged[2][4];
  for (float* const to : staged) {
    ptx::copy_async<16>(shared_address(to), in, 16);
    if (commits) ptx::commit_copies();
  }
  ptx::wait_for_copies<1>();
  out[0] = staged[0][0];
  out[1] = staged[1][0];
}

/// The second warp overwrites the box once the first has started to store it.
__global__ void overwrite_box(tensor_map to, bool waits_first, bool waits_at_all) {
  auto* const box = reinterpret_cast<int*>(aligned_shared());
  const auto wait = [&] {
    if (threadIdx.x == 0 && waits_at_all) ptx::wait_for_tma_stores<0>();
  };
  if (threadIdx.x == 0) {
    *box = 1;
    ptx::tma_store(to, {}, shared_address(box));
    ptx::commit_tma_stores();
  }
  if (waits_first) wait();
  __syncthreads();
  if (threadIdx.x == 32) *box = 2;
  wait();
}

__global__ void wait_for_absent_warpgroup() { ptx::wait_for_turn(0); }

__global__ void write_to_ended_block() {
  __shared__ ptx::mbarrier barrier;
  barrier.init(2);
  ptx::cluster_sync();
  if (blockIdx.x == 1) return;
  barrier.arrive_in(0);
  barrier.arrive_in(1);
}

__global__ void multiply_with_half_a_warp() {
  int d[4] = {};
  if (threadIdx.x < 16) ptx::mma<std::int8_t>(d, {}, {}, 0);
}

__global__ void load_matrices_from(int offset) {
  ptx::load_matrices<bf16_bits, false>(shared_address(cb::dynamic_shared<char>()) + offset);
}

}  // namespace

TEST_CASE("each mistake in a pipeline shows under every seed") {
  for (int seed = 0; seed < 3 && has_clusters(); ++seed) {
    cb::seed_emulator(seed);
    CHECK(outcome_of(mistake::none) == "right");
    for (const mistake made :
         {mistake::no_wait_for_loads, mistake::wrong_phase, mistake::no_wait_for_release,
          mistake::early_release, mistake::no_wait_for_products, mistake::too_few_bytes}) {
      INFO("mistake ", static_cast<int>(made), ", seed ", seed);
      CHECK(outcome_of(made) != "right");
    }
  }
}

TEST_CASE("a deadlock names each barrier, and what it lacks") {
  CHECK_THROWS_WITH(cb::launch({1, 128}, wait_for_absent_warpgroup),
                    doctest::Contains("for barrier 9, which has 128 of 256 threads"));
  if (!has_clusters()) return;
  const std::string said = outcome_of(mistake::too_many_bytes);
  for (const char* const part :
       {"deadlock in ring; thread 0 of block (0, 0, 0) waits in mbarrier.try_wait at ",
        "async_pipeline.cu:",
        "phase 0 of the mbarrier at byte 0 of __shared__ barriers, which lacks 0 arrivals and 2048",
        "phase 0 of the mbarrier at byte 16 of __shared__ barriers, which lacks 8 arrivals and 0"})
    CHECK_MESSAGE(said.find(part) != said.npos, said);
  CHECK(outcome_of(mistake::no_init).find("is used before its init") != said.npos);
}

TEST_CASE("cp.async lands only when its group is waited for") {
  const mirrored<float> in{3, 0, 0, 0}, out(dense(2));
  float* const seen = out.device.data();
  cb::launch({1, 1}, read_before_copy_lands, in.device.data(), seen, true);
  CHECK((seen[0] == 3 && std::isnan(seen[1])));
  cb::launch({1, 1}, read_before_copy_lands, in.device.data(), seen, false);
  CHECK((std::isnan(seen[0]) && std::isnan(seen[1])));
}

TEST_CASE("a store by TMA reads its box as late as it may") {
  const mirrored<int, 2> out(dense(1, 32));
  const auto stored = [&](bool waits_first, bool waits_at_all) {
    cb::launch({1, 64, 2 * swizzle_period}, overwrite_box, map_of(out.device, 1), waits_first,
               waits_at_all);
    return out.device(0, 0);
  };
  for (int seed = 0; seed < 8; ++seed) {
    cb::seed_emulator(seed);
    CHECK(stored(true, true) == 1);
    CHECK(stored(false, true) == 2);
  }
  CHECK_THROWS_WITH(stored(false, false), doctest::Contains("no wait for the stores by TMA"));
}

TEST_CASE("an instruction that a GPU would fail on is an error") {
  CHECK_THROWS_WITH(cb::launch({1, 32}, multiply_with_half_a_warp),
                    doctest::Contains("needs all 32 lanes"));
  CHECK_THROWS_WITH(cb::launch({1, 32, 128}, load_matrices_from, 8),
                    doctest::Contains("a misaligned address in shared memory"));
  CHECK_THROWS_WITH(cb::launch({1, 32, 128}, load_matrices_from, 128),
                    doctest::Contains("an access outside shared memory"));
  if (!has_clusters()) return;
  const auto in_pairs = [](int blocks) {
    cb::launch({.grid = blocks, .block = 1, .cluster_size = 2}, write_to_ended_block);
  };
  CHECK_THROWS_WITH(in_pairs(2), doctest::Contains("block 1 of the cluster, which has ended"));
  CHECK_THROWS_AS(in_pairs(3), cb::argument_error);
}
#endif
