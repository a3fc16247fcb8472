#include <cb/cb.cuh>

#include <future>
#include <sstream>

#include "support/products.cuh"

using namespace testing;
TEST_SUITE_BEGIN("explain");

namespace {

__global__ void set_to_seven(int* x) { *x = 7; }

}  // namespace

TEST_CASE("explain runs the calls, and lists their kernels in order") {
  const mirrored<float, 2> x(dense(20, 100), [] { return 1; }), y(dense(100, 20));
  float total = 0;
  const cb::explanation seen = cb::explain([&] {
    cb::transpose(cb::via::padded.threads(64), x.device, y.device);
    total = cb::sum(cb::via::shared_tree.threads(1024), y.device);
  });
  CHECK(total == 2000);
  CHECK(seen.hints.empty());
  std::ostringstream printed;
  printed << seen;
  CHECK(printed.str() ==
        "call       strategy     kernel              tile   slices  grid   block     scratch\n"
        "transpose  padded       transpose_padded    32x32  1       4x1x1  64x1x1    0 B\n"
        "sum        shared_tree  reduce_shared_tree  -      1       2x1x1  1024x1x1  8 B\n"
        "sum        shared_tree  reduce_shared_tree  -      1       1x1x1  1024x1x1  0 B\n");
}

TEST_CASE("explain names the rung that best picked, and counts its scratch") {
  const operands<float> f({1, 32, 28, 3000});
  cb::arena arena(1 << 20);
  const cb::explanation seen = cb::explain(
      [&] { cb::matmul(gpu_best.scratch_from(arena), f.a.device, f.b.device, f.c.device); });
  CHECK(f.holds_product());
  REQUIRE(seen.kernels.size() == 2);
  const cb::explanation::kernel& first = seen.kernels[0];
  CHECK(first.strategy == "register_tiled");
  CHECK(first.slices > 1);
  CHECK(first.scratch_bytes == sizeof(float) * first.slices * 32 * 28);
  CHECK(seen.kernels[1].name == "split_k_reduce");
}

TEST_CASE("explain lists your own kernels, the vendor's work and the host's") {
  mirrored<int> x{0};
  const cb::explanation seen = cb::explain([&] {
    cb::launch({1, 1}, set_to_seven, x.device.data());
    cb::add(cb::via::thrust, x.device, 1, x.device);
    cb::add(x.device, 1, x.device);
  });
  CHECK(x.values()[0] == 9);
  REQUIRE(seen.kernels.size() == 3);
  CHECK(seen.kernels[0].name == "your kernel");
  CHECK((seen.kernels[1].name == "Thrust" && seen.kernels[1].grid.count() == 0));
  CHECK(seen.kernels[2].name == (cb::on_gpu ? "copy_rows_vectorized" : "host code"));
}

TEST_CASE("a hint says what cost speed, once") {
  const mirrored<float> aligned(dense(4096), [] { return 1; }), shifted(layout<1>{{4096}, {1}, 1});
  CHECK(cb::explain([&] { cb::add(gpu_best, aligned.device, 1, aligned.device); }).hints.empty());
  const cb::explanation seen = cb::explain([&] {
    cb::copy(gpu_best, aligned.device, shifted.device);
    cb::sum(gpu_best, shifted.device);
  });
  CHECK(seen.hints.size() == 1);
  CHECK(seen.text().find("\nhint: elements were moved one at a time") != std::string::npos);
}

TEST_CASE("explain sees a pipeline's workers, but not other threads") {
  std::vector<int> samples(4096, 2);
  const mirrored<int> x{0};
  const cb::explanation seen = cb::explain([&] {
    std::async(std::launch::async, [&] { cb::fill(x.device, 1); }).get();
    cb::pipelined_transform(samples, samples, cb::square{}, {.chunk_bytes = 4096, .lanes = 2});
  });
  CHECK(samples.back() == 4);
  REQUIRE(seen.kernels.size() == 4);
  for (const auto& kernel : seen.kernels) CHECK(kernel.call == "pipelined_transform");
}

TEST_CASE("explain nests, and lets an error through") {
  const mirrored<int> x{0};
  const auto fill = [&] { cb::fill(cb::via::naive, x.device, 1); };
  const auto fail = [&] {
    fill();
    cb::copy(cb::iota(2), x.device);
  };
  const cb::explanation outer = cb::explain([&] {
    CHECK(cb::explain(fill).kernels.size() == 1);
    CHECK_THROWS_AS(cb::explain(fail), cb::argument_error);
    fill();
  });
  CHECK(outer.kernels.size() == 3);
  CHECK(cb::explain([] {}).kernels.empty());
}
