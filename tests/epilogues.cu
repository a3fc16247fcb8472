#include "support/epilogues.cuh"

#include <cb/operand.cuh>

#include <thrust/device_vector.h>

using namespace testing;
TEST_SUITE_BEGIN("epilogues");

namespace {

struct add_place {
  __host__ __device__ int operator()(int sum, index_t i, index_t j) const {
    return sum + static_cast<int>(100 * i + j);
  }
};

struct scale_and_add {
  __host__ __device__ int operator()(std::int64_t sum, int scale, int x) const {
    return static_cast<int>(sum) * scale + x;
  }
};

/// Of 2 by 3 and 3 by 4, whose sums are 6.
struct small_product {
  mirrored<int, 2> a{dense(2, 3), [] { return 1; }}, b{dense(3, 4), [] { return 2; }},
      c{dense(2, 4)};
};

}  // namespace

TEST_CASE("each kind of epilogue runs once for each element, in any layout") {
  const auto check = [](auto via, const std::vector<coords<4>>& sizes) {
    for (std::size_t trial = 0; trial < 4 * sizes.size(); ++trial) {
      dice die(trial);
      fused_product<float> p(die, sizes[trial / 4], trial % 4 >= 2, trial % 4 == 1);
      p.check_all(via, p.once());
    }
  };
  // Tiles, slices of tiles, the thin kernel with and without slices, one row, and no terms.
  check(kernels_best, {{2, 68, 44, 20},
                       {1, 24, 20, 700},
                       {5, 7, 12, 3},
                       {1, 3, 5, 1100},
                       {2, 1, 72, 64},
                       {1, 4, 6, 0}});
  if constexpr (!cb::on_gpu) check(cb::via::best, {{2, 37, 70, 19}});
}

TEST_CASE("operands may be scalars, containers or expressions") {
  small_product p;
  const thrust::device_vector<int> row(4, 10);
  cb::matmul(cb::via::naive, p.a.device, p.b.device, p.c.device,
             cb::epilogue(scale_and_add{}, 2, row));
  CHECK(p.c.values() == std::vector<int>(8, 22));
  cb::matmul(cb::via::naive, p.a.device, p.b.device, p.c.device,
             cb::epilogue(scale_and_add{}, cb::iota(4) + 1, p.c.device));
  CHECK(p.c.values() == std::vector{28, 34, 40, 46, 28, 34, 40, 46});
  cb::matmul(cb::via::naive, p.a.device, p.b.device, p.c.device, cb::min_plus{},
             cb::epilogue(cb::plus{}, row));
  CHECK(p.c.values() == std::vector<int>(8, 13));
}

TEST_CASE("beside a vector, operands have the shape of the result") {
  const small_product p;
  mirrored<int> y{10, 20}, z{1, 2, 3, 4};
  cb::matmul(p.a.device, cb::select(p.b.device, 1, 0), y.device,
             cb::epilogue(cb::plus{}, y.device));
  CHECK(y.values() == std::vector{16, 26});
  cb::matmul(cb::via::naive, cb::select(p.a.device, 0, 0), p.b.device, z.device,
             cb::epilogue(cb::plus{}, z.device));
  CHECK(z.values() == std::vector{7, 8, 9, 10});
}

TEST_CASE("operands broadcast over several batch axes") {
  const mirrored<float, 4> a(dense(2, 3, 5, 2), [] { return 1; });
  const mirrored<float, 2> b(dense(2, 4), [] { return 1; });
  const mirrored<float, 3> of_head(dense(3, 1, 4), [e = 0]() mutable { return e++; });
  const mirrored<float, 4> c(dense(2, 3, 5, 4));
  cb::matmul(cb::via::naive, a.device, b.device, c.device,
             cb::epilogue(cb::plus{}, of_head.device));
  for_each_point(c.host.shape(),
                 [&](const auto& at) { c.host[at] = 2 + of_head.host(at[1], 0, at[3]); });
  CHECK(c.matches());
}

TEST_CASE("matmul_reduce takes operands of the product's shape") {
  for (const index_t columns : {4, 150}) {
    const operands<float> f({1, 5, columns, 20});
    mirrored<float, 3> bonus(dense(1, 1, columns),
                             [e = 0]() mutable { return e++ == 2 ? 1000 : 0; });
    mirrored<int, 2> best(dense(1, 5));
    cb::matmul_reduce(kernels_best, f.a.device, f.b.device, cb::zip(cb::discard, best.device),
                      cb::argmax, cb::epilogue(cb::plus{}, bonus.device));
    CHECK(best.values() == std::vector<int>(5, 2));
  }
}

TEST_CASE("a column-major output of mixed types keeps its indices") {
  operands<std::int16_t, int, std::int8_t> f({1, 70, 45, 20});
  f.c.read_by_columns();
  const auto matrix = [](const auto& x) { return cb::select(x.device, 0, 0); };
  cb::matmul(cb::via::register_tiled, matrix(f.a), matrix(f.b), matrix(f.c),
             cb::epilogue(add_place{}));
  CHECK(f.holds_product([](double sum, index_t /*batch*/, index_t i, index_t j) {
    return sum + double(100 * i + j);
  }));
}

TEST_CASE("bad operands are refused before any write") {
  const small_product p;
  const auto with = [&](const auto& operand) {
    cb::matmul(cb::via::naive, p.a.device, p.b.device, p.c.device,
               cb::epilogue(cb::plus{}, operand));
  };
  CHECK_THROWS_WITH_AS(with(p.a.device), doctest::Contains("2x3"), cb::argument_error);
  CHECK_THROWS_WITH_AS(with(cb::slice(p.c.device, 0, 0, 1)), doctest::Contains("overlap"),
                       cb::argument_error);
  CHECK_THROWS_WITH_AS(with(cb::reversed(p.c.device, 1)), doctest::Contains("overlap"),
                       cb::argument_error);
  CHECK(p.c.matches());
}
