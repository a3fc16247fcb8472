#include <cb/cublas.cuh>
#include <cb/matmul.cuh>

#include "support/products.cuh"

using namespace testing;
TEST_SUITE_BEGIN("matmul");

namespace {

/// Multiplies, and says whether it did. Only tensor cores may refuse floats, and cuBLAS a layout.
bool multiplies(auto via, const operands<float>& f) {
  try {
    cb::matmul(via, f.a.device, f.b.device, f.c.device);
    return true;
  } catch (const cb::unsupported_error&) {
    const bool for_blas =
        suits_blas(f.a.device) && suits_blas(f.b.device) && suits_blas(f.c.device);
    REQUIRE((is_one_of(via, cb::via::mma, cb::via::tensor_core) ||
             (is_one_of(via, cb::via::cublas) && !for_blas)));
    return false;
  }
}

struct add_row {
  __host__ __device__ int operator()(int sum, index_t i, index_t j) const {
    return sum + static_cast<int>(100 * i + j);
  }
};

}  // namespace

TEST_CASE("products are exact in any shape and layout") {
  for_each_runnable(cb::matmul_strategies, [](auto via) {
    const std::vector<coords<4>> sizes{{1, 1, 1, 1},      {1, 2, 4, 3},      {1, 1, 105, 107},
                                       {3, 17, 33, 9},    {1, 5, 4, 0},      {1, 0, 4, 3},
                                       {1, 130, 132, 20}, {2, 128, 128, 16}, {1, 12, 260, 40},
                                       {1, 140, 8, 35},   {1, 16, 12, 1500}};
    for (std::size_t trial = 0; trial < 3 * sizes.size(); ++trial) {
      if (is_one_of(via, cb::via::single_thread) && sizes[trial % sizes.size()].product() > 20000)
        continue;
      dice die(trial);
      const operands<float> f(die, sizes[trial % sizes.size()]);
      INFO(f.text());
      REQUIRE((multiplies(via, f) ? f.holds_product() : f.c.matches()));
    }
  });
}

TEST_CASE("each tile of register_tiled is exact, and so is split-K") {
  std::set<std::string> words;
  for (const coords<4>& size : {coords<4>{1, 132, 140, 40}, {2, 37, 29, 67}, {1, 16, 12, 300}}) {
    dice die(size.product());
    for (const bool tidy : {true, false}) {
      auto f = tidy ? operands<float>(size) : operands<float>(die, size);
      words.merge(check_every_plan(
          f, [](auto a, auto b, auto c) { cb::matmul(cb::via::register_tiled, a, b, c); }));
    }
  }
  check_that_all_ran(words, {"128x128", "64x64", "32x32", "16x256", "128x32", "128x8", "split-K"});
}

TEST_CASE("best suits its kernel to the shape") {
  const auto explained = [](const coords<4>& size) {
    const operands<float> f(size);
    cb::explanation seen =
        cb::explain([&] { cb::matmul(gpu_best, f.a.device, f.b.device, f.c.device); });
    CHECK(f.holds_product());
    return seen;
  };
  const index_t batches = 4 * cb::device_info().multiprocessors;
  CHECK(ran(explained({batches, 16, 256, 40}), "matmul_register_tiled", "16x256"));
  CHECK(ran(explained({batches, 128, 32, 64}), "matmul_register_tiled"));
  CHECK(ran_in_slices(explained({1, 32, 28, 3000}), "matmul_register_tiled"));
  CHECK(ran(explained({3, 16, 16, 64}), "matmul_thin"));
  CHECK(ran(explained({1, 300, 200, 2}), "matmul_thin"));
}

TEST_CASE("dot products, outer products and small matrices take the thin kernel") {
  for (const coords<4>& size : {coords<4>{1, 1, 1, 9001},
                                {3, 2, 7, 2048},
                                {1, 8, 5, 4100},
                                {70, 1, 1, 132},
                                {1, 52, 67, 1},
                                {33, 8, 12, 4},
                                {2, 3, 128, 37},
                                {2, 100, 2, 64}}) {
    for (int seed = 0; seed < 6; ++seed) {
      dice die(seed);
      const operands<float> f(die, size);
      INFO(f.text());
      const auto seen =
          cb::explain([&] { cb::matmul(gpu_best, f.a.device, f.b.device, f.c.device); });
      CHECK(ran(seen, "matmul_thin"));
      CHECK(f.holds_product());
    }
  }
}

TEST_CASE("one row times a matrix takes one kernel, in either layout") {
  for (int seed = 0; seed < (cb::on_gpu ? 200 : 12); ++seed) {
    dice die(seed);
    const bool by_columns = seed % 2 == 0;
    const index_t whole_vectors = die.pick({64, 72, 264, 1016}),
                  ragged = die.pick({64, 65, 101, cb::on_gpu ? 1001 : 130});
    operands<fast_float, float> f(
        {cb::on_gpu || by_columns ? die.roll(1, 3) : 1, 1, by_columns ? ragged : whole_vectors,
         by_columns ? whole_vectors : ragged},
        die);
    if (by_columns) f.b.read_by_columns();
    INFO(f.text());
    const auto seen = cb::explain([&] {
      cb::matmul(kernels_best, f.a.device, f.b.device, f.c.device, cb::epilogue(stamp{}));
    });
    CHECK((seen.kernels.size() == 1 &&
           ran(seen, by_columns ? "matmul_row_by_columns" : "matmul_row_by_rows")));
    REQUIRE(f.holds_product(stamp{}));
  }
}

TEST_CASE("gemm scales, and never reads c when beta is 0") {
  for_each_runnable(std::tuple{cb::via::tiled, cb::via::cublas, cb::via::best}, [](auto via) {
    for (const auto& [k, beta] : {std::pair{70, 3.0F}, {70, 0.0F}, {0, 3.0F}, {900, -1.0F}}) {
      dice die(k);
      const auto any = [&] { return die.roll(1, 3); };
      const mirrored<float, 2> a(dense(20, k), any), b(dense(k, 36), any);
      const mirrored<float, 2> c(
          dense(20, 36), [&, unread = beta == 0] { return unread ? not_a_number : float(any()); });
      cb::gemm(via, 2, a.device, b.device, beta, c.device);
      for_each_point(c.host.shape(), [&, depth = k, weight = beta](const auto& at) {
        float sum = 0;
        for (index_t l = 0; l < depth; ++l) sum += a.host(at[0], l) * b.host(l, at[1]);
        c.host[at] = 2 * sum + (weight == 0 ? 0 : weight * c.host[at]);
      });
      REQUIRE(c.matches());
    }
  });
}

TEST_CASE("an epilogue runs once, on whole sums of lazy operands of mixed types") {
  for_each_runnable(std::tuple{cb::via::naive, cb::via::thread_tiled, cb::via::best}, [](auto via) {
    for (const coords<4>& size : {coords<4>{2, 130, 140, 19}, {2, 20, 20, 2000}, {2, 3, 3, 0}}) {
      dice die(15);
      const operands<std::int8_t, std::int64_t> f(die, size, [&] { return die.roll(-128, 127); });
      cb::matmul(via, cb::map(cb::cast<std::int16_t>{}, f.a.device), f.b.device, f.c.device,
                 cb::epilogue(stamp{}));
      REQUIRE(f.holds_product(stamp{}));
    }
  });
}

TEST_CASE("a matrix times a vector") {
  const auto check = [](auto multiply) {
    for (const coords<4>& size :
         {coords<4>{1, 70, 1, 9}, {1, 3, 1, 5000}, {1, 300, 1, 260}, {1, 1, 1, 1}}) {
      for (int seed = 0; seed < 4; ++seed) {
        dice die(seed);
        const operands<int> f(die, size);
        const auto column = [](const auto& x) {
          return cb::select(cb::select(x.device, 0, 0), 1, 0);
        };
        multiply(cb::select(f.a.device, 0, 0), column(f.b), column(f.c));
        REQUIRE(f.holds_product([](double sum, index_t /*batch*/, index_t i, index_t /*j*/) {
          return sum + 100.0 * double(i);
        }));
      }
    }
  };
  check([](auto a, auto x, auto y) { cb::matmul(a, x, y, cb::epilogue(add_row{})); });
  check([](auto a, auto x, auto y) {
    cb::matmul(cb::via::tiled.threads(50), a, x, y, cb::epilogue(add_row{}));
  });
}

TEST_CASE("more tiles than CUDA allows in y or z") {
  for (const coords<4>& size : {coords<4>{70000, 1, 1, 1}, {1, 70000, 1, 1}}) {
    dice die(16);
    const operands<float> f(die, size);
    cb::matmul(cb::via::tiled.threads(1), f.a.device, f.b.device, f.c.device);
    CHECK(f.holds_product());
  }
}

TEST_CASE("bad products are refused before any write") {
  const mirrored<float, 2> a(dense(3, 4)), b(dense(5, 2)), c(dense(3, 3));
  CHECK_THROWS_WITH_AS(cb::matmul(a.device, b.device, c.device),
                       "cb::matmul: a is 3x4 but b is 5x2", cb::argument_error);
  CHECK_THROWS_AS(cb::matmul(a.device, cb::slice(b.device, 0, 0, 4), c.device), cb::argument_error);
  CHECK_THROWS_AS(cb::matmul(c.device, c.device, c.device), cb::argument_error);
  CHECK(c.matches());
}
