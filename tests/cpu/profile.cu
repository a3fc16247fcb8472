// Built with `cb::tracing`.
#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN
#include <cb/compare.cuh>
#include <cb/cuda_api.cuh>
#include <cb/tile.cuh>
#include <cb/transpose.cuh>

#include <doctest/doctest.h>
#include <thrust/device_vector.h>

#include <sstream>

namespace {

template <class T>
__global__ void store_strided(T* out, int first, int stride, unsigned lanes) {
  if (threadIdx.x < lanes) out[first + threadIdx.x * stride] = T{};
}

template <class T>
__global__ void stage_strided(int stride) {
  __shared__ T staged[32 * 32];
  const T value{};
  if (stride > 0 || threadIdx.x == 0) staged[threadIdx.x * stride] = value;
  __syncthreads();
  const volatile T back = staged[threadIdx.x * stride];
  static_cast<void>(&back);
}

__constant__ float factors[32];

[[gnu::noinline]] __device__ float load(const float* from) { return *from; }

/// One instruction on the host, but two on a GPU, which inlines `load`.
__global__ void load_in_branches(const float* x, float* out) {
  float own[2] = {factors[threadIdx.x], 0};
  if (threadIdx.x < 8) own[1] = load(x + threadIdx.x);
  if (threadIdx.x >= 8) own[threadIdx.x % 2] += load(x + threadIdx.x);
  out[threadIdx.x] = own[0] + own[1];
}

enum class guard : std::uint8_t { none, warp, block };

constexpr int line_of_pass = __LINE__;
__global__ void pass_on(cb::tensor_view<int, 1> out, int distance, guard by) {
  __shared__ int staged[64];
  staged[threadIdx.x] = 1;
  if (by == guard::warp) __syncwarp();
  if (by == guard::block) __syncthreads();
  out(blockIdx.x * 64 + threadIdx.x) = staged[threadIdx.x ^ distance];
}

constexpr int line_of_add = __LINE__;
__global__ void add_to_total(cb::tensor_view<int, 1> total, bool atomically) {
  if (atomically) atomicAdd(&total(0), 1);
  if (!atomically) total(0) += 1;
}

__global__ void write_own_byte(char* out) { out[threadIdx.x] = 1; }

__global__ void finish_in_last_block(int* memory, bool fences) {
  memory[2 + blockIdx.x] = 1;
  if (fences) __threadfence();
  if (atomicAdd(&memory[0], 1) == 1) memory[1] = memory[2] + memory[3];
}

constexpr int line_of_copy = __LINE__;
__global__ void copy_four(const float* from, float4* to) {
  *to = *reinterpret_cast<const float4*>(from);
}

__global__ void store_through(int* out) { *out = 1; }

template <class... Params>
cb::profile_result::kernel trace(const cb::config& shape, void (*kernel)(Params...), auto... args) {
  return cb::profile([&] { cb::launch(shape, kernel, args...); }).kernels.at(0);
}

std::string line(int number) { return "profile.cu:" + std::to_string(number); }

}  // namespace

TEST_CASE("a request costs the sectors that its lanes touch") {
  thrust::device_vector<float> memory(1 << 16);
  const auto sectors = [&]<class T>(T /*type*/, int first, int stride, unsigned lanes = 32) {
    const auto seen = trace({1, 32}, store_strided<T>, reinterpret_cast<T*>(memory.data().get()),
                            first, stride, lanes);
    CHECK(seen.global_requests == 1);
    CHECK(seen.active_lanes_per_request == lanes);
    return seen.global_sectors_per_request;
  };
  CHECK(sectors(float{}, 0, 1) == 4);
  CHECK(sectors(float{}, 1, 1) == 5);
  CHECK(sectors(float{}, 0, 2) == 8);
  CHECK(sectors(float{}, 0, 100) == 32);
  CHECK(sectors(float{}, 0, 1, 9) == 2);
  CHECK(sectors(char{}, 0, 1) == 1);
  CHECK(sectors(double{}, 0, 1) == 8);
}

TEST_CASE("a request has as many ways as it has words in one bank") {
  const auto ways = [](auto* kernel, int stride) {
    return trace({1, 32}, kernel, stride).shared_ways_per_request;
  };
  CHECK(ways(stage_strided<float>, 0) == 1);
  CHECK(ways(stage_strided<float>, 1) == 1);
  CHECK(ways(stage_strided<float>, 2) == 2);
  CHECK(ways(stage_strided<float>, 31) == 1);
  CHECK(ways(stage_strided<float>, 32) == 32);
  CHECK(ways(stage_strided<char>, 1) == 1);
  CHECK(ways(stage_strided<double>, 1) == 1);
  CHECK(ways(stage_strided<double>, 16) == 16);
}

TEST_CASE("locals, arguments and constants make no requests, and each call makes its own") {
  thrust::device_vector<float> x(32), out(32);
  const auto seen = trace({1, 32}, load_in_branches, x.data().get(), out.data().get());
  CHECK(seen.name == "load_in_branches");
  CHECK(seen.global_requests == 3);
  CHECK(seen.shared_requests == 0);
  CHECK(seen.active_lanes_per_request == 64.0 / 3);
}

TEST_CASE("the transpose ladder shows its lessons, in a race and in its report") {
  thrust::device_vector<float> in(64 * 96, 1), out(in.size());
  cb::race race({.name = "transpose"});
  race.expect(out, in);
  race.add(std::tuple{cb::via::naive, cb::via::tiled, cb::via::padded},
           [&](auto via) { cb::transpose(via, cb::view(in, 64, 96), cb::view(out, 96, 64)); });
  std::stringstream saved, table;
  cb::write_json(saved, {.races = {race.run()}});
  const cb::race_result result = cb::read_json(saved).races.at(0);
  const auto counts = [&](const char* rung) {
    return result.find(rung)->accesses.value_or(cb::access_counts{});
  };
  CHECK(counts("naive").global_sectors_per_request == (4 + 32) / 2.0);
  CHECK(counts("tiled").global_sectors_per_request == 4);
  CHECK(counts("tiled").shared_ways_per_request == (1 + 32) / 2.0);
  CHECK(counts("padded").shared_ways_per_request == 1);
  CHECK(counts("padded").shared_requests == 2 * 64 * 96 / 32);
  table << result;
  CHECK(table.str().find("16.5") != std::string::npos);
}

TEST_CASE("a missing barrier is a race, with both its lines") {
  thrust::device_vector<int> out(128);
  const auto races = [&](int distance, guard by) {
    return trace({2, 64}, pass_on, cb::view(out), distance, by).races;
  };
  CHECK(races(0, guard::none).empty());
  CHECK(races(1, guard::warp).empty());
  CHECK(races(32, guard::block).empty());
  CHECK(races(1, guard::none).size() == 1);
  const auto found = races(32, guard::warp);
  REQUIRE(found.size() == 1);
  CHECK(found[0].memory == "__shared__ staged");
  for (const auto& access : {found[0].first, found[0].second})
    CHECK(access.line.ends_with(line(line_of_pass + (access.action == "write" ? 3 : 6))));
}

TEST_CASE("a sum with no atomic is a race, and fails a contender") {
  thrust::device_vector<int> total(1), four(1, 4);
  CHECK(trace({4, 32}, add_to_total, cb::view(total), true).races.empty());
  for (const cb::config& shape : {cb::config{1, 4}, cb::config{4, 1}}) {
    const auto found = trace(shape, add_to_total, cb::view(total), false).races;
    REQUIRE(found.size() == 1);
    CHECK(found[0].memory == "global memory");
    CHECK(found[0].first.line.ends_with(line(line_of_add + 3)));
    CHECK(found[0].second.line == found[0].first.line);
    CHECK(found[0].second.thread != found[0].first.thread);
  }

  cb::race race({.name = "count"});
  race.expect(total, four);
  race.before_each([&](cb::stream_view /*stream*/) { total[0] = 0; });
  race.add("plain", {1, 4}, add_to_total, cb::view(total), false);
  CHECK(race.run().contenders.at(0).note.starts_with("a race on global memory"));
}

TEST_CASE("neighbouring bytes don't race, and nor do blocks that a fence and an atomic order") {
  thrust::device_vector<char> bytes(32);
  CHECK(trace({1, 32}, write_own_byte, bytes.data().get()).races.empty());
  for (const bool fences : {false, true}) {
    thrust::device_vector<int> memory(4);
    CHECK(trace({2, 1}, finish_in_last_block, memory.data().get(), fences).races.empty() == fences);
  }
}

TEST_CASE("a misaligned vector, or a null pointer, is an error with its line") {
  thrust::device_vector<float> from(8);
  float4 to{};
  CHECK(trace({1, 1}, copy_four, from.data().get() + 4, &to).global_requests == 2);
  const std::string wrong = line(line_of_copy + 2);
  for (const int offset : {1, 2})
    CHECK_THROWS_WITH_AS(
        cb::launch({1, 1}, copy_four, from.data().get() + offset, &to),
        doctest::Contains((wrong + ": 'const struct float4' needs a multiple of 16").c_str()),
        cb::error);
  CHECK_THROWS_WITH_AS(trace({1, 1}, store_through, nullptr),
                       doctest::Contains(line(line_of_copy + 5).c_str()), cb::error);
}

namespace {

using byte_tile = cb::tile::swizzled_matrix<std::int8_t, 16, 128>;
using byte_pipeline = cb::tile::pipeline<2, byte_tile>;

__global__ void square_through_pipeline(
    const __grid_constant__ cb::tile::source<byte_tile, cb::tensor_view<std::int8_t, 2>> x) {
  const cb::tile::roles<1> roles;
  cb::tile::allocator shared;
  byte_pipeline stages(shared, roles);
  cb::tile::accumulator<int, 16, 16> sums;
  const bool produces = roles.joins_producers();
  for (int top = 0; top < x.extent(0); top += 16) {
    if (produces) {
      stages.fill(x.at({top, 0}));
    } else {
      const auto [rows] = stages.wait();
      cb::tile::mma(sums, rows, rows.transposed());
      stages.release();
    }
  }
}

}  // namespace

TEST_CASE("a pipeline has no race, and its swizzle leaves no bank conflict") {
  thrust::device_vector<std::int8_t> x(80 * 128, 1);
  for (const int architecture : {75, 80, 90}) {
    cb::emulate_architecture(architecture);
    const auto seen = cb::profile([&] {
      cb::launch({1, 256, cb::tile::shared_bytes<byte_pipeline>}, square_through_pipeline,
                 cb::view(x, 80, 128));
    });
    INFO(seen.text());
    CHECK(seen.kernels.at(0).races.empty());
    CHECK(seen.kernels.at(0).shared_requests >= 5 * 4 * 8);  // steps, warps, and their ldmatrix
    CHECK(seen.kernels.at(0).shared_ways_per_request == 1);
  }
}
