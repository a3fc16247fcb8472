#include <cb/matmul.cuh>

#include "support/products.cuh"

using namespace testing;
TEST_SUITE_BEGIN("batches");

namespace {

/// Shows that it got each index, in its place.
struct stamp_axes {
  template <class... Indices>
  __host__ __device__ float operator()(float sum, Indices... indices) const {
    index_t mark = 0;
    ((mark = (3 * mark + indices) % 11), ...);
    return sum + static_cast<float>(mark);
  }
};

/// In random layouts. Each operand is broadcast along one batch axis in four.
template <class T, int Rank>
struct batched {
  mirrored<T, Rank> a, b;
  mirrored<float, Rank> c;

  batched(dice& die, const coords<Rank>& shape, index_t k)
      : a(factor(die, shape.with(Rank - 1, k)), [&] { return static_cast<int>(die.roll(-3, 3)); }),
        b(factor(die, shape.with(Rank - 2, k)), [&] { return static_cast<int>(die.roll(-3, 3)); }),
        c(layout<Rank>::random(die, shape)) {}

  static layout<Rank> factor(dice& die, coords<Rank> shape) {
    for (int axis = 0; axis < Rank - 2; ++axis)
      if (die.one_in(4)) shape[axis] = 1;
    return layout<Rank>::random(die, shape);
  }

  bool holds_product(bool stamped) const {
    const auto element = [](const auto& x, coords<Rank> at) {
      for (int axis = 0; axis < Rank - 2; ++axis) at[axis] %= x.extent(axis);
      return convert<float>(x[at]);
    };
    for_each_point(c.host.shape(), [&](const auto& at) {
      float sum = 0;
      for (index_t l = 0; l < a.host.extent(Rank - 1); ++l)
        sum += element(a.host, at.with(Rank - 1, l)) * element(b.host, at.with(Rank - 2, l));
      const auto stamp = [&](auto... indices) { return stamp_axes{}(sum, indices...); };
      c.host[at] = stamped ? std::apply(stamp, std::to_array(at.values)) : sum;
    });
    return c.matches();
  }
};

struct add_batch_and_column {
  __host__ __device__ float operator()(float sum, index_t batch, index_t j) const {
    return sum + static_cast<float>(100 * batch + j);
  }
};

}  // namespace

TEST_CASE("two batch axes take any strides, and broadcast") {
  for_each_runnable(only_best, [](auto via) {
    for (int seed = 0; seed < (cb::on_gpu ? 80 : 24); ++seed) {
      CAPTURE(seed);
      dice die(seed);
      const coords<4> shape{die.roll(1, 3), die.roll(2, 3), die.pick({3, 32, 72}),
                            die.pick({4, 40, 64})};
      const batched<fast_float, 4> f(die, shape, die.pick({0, 5, 16, 16, 80, 80}));
      cb::matmul(via, f.a.device, f.b.device, f.c.device);
      REQUIRE(f.holds_product(false));
    }
  });
}

TEST_CASE("an epilogue gets an index for each of six axes") {
  for_each_runnable(std::tuple{cb::via::tiled, cb::via::split_precision}, [](auto via) {
    for (int seed = 0; seed < 6; ++seed) {
      CAPTURE(seed);
      dice die(seed);
      const batched<float, 6> f(die, {2, 3, die.roll(1, 2), 2, 16, 9}, 7);
      cb::matmul(via, cb::map(cb::identity{}, f.a.device), f.b.device, f.c.device,
                 cb::epilogue(stamp_axes{}));
      REQUIRE(f.holds_product(true));
    }
  });
}

TEST_CASE("heads that lie between tokens, and share their keys, aren't copied") {
  constexpr index_t batch = 2, tokens = 48, heads = 3, width = 32;
  const mirrored<fast_float, 4> q(dense(batch, tokens, heads, width),
                                  [e = 0]() mutable { return e++ / width % heads; }),
      k(dense(batch, 1, width, tokens), [e = 0]() mutable { return 1 + e++ / (width * tokens); });
  const mirrored<float, 4> scores(dense(batch, heads, tokens, tokens));
  const auto seen = cb::explain(
      [&] { cb::matmul(cb::permuted(q.device, {0, 2, 1, 3}), k.device, scores.device); });
  CHECK(seen.kernels.size() == 1);
  for_each_point(scores.host.shape(),
                 [&](const auto& at) { scores.host[at] = float(width * at[1] * (1 + at[0])); });
  CHECK(scores.matches());
}

TEST_CASE("a vector may be on either side of a batch") {
  const mirrored<float> x{1, 2, 3};
  const mirrored<float, 3> matrices(dense(2, 3, 3), [e = 0]() mutable { return e++; });
  mirrored<float, 2> y(dense(2, 3));
  cb::matmul(cb::via::naive, x.device, matrices.device, y.device,
             cb::epilogue(add_batch_and_column{}));
  CHECK(y.values() == std::vector<float>{24, 31, 38, 178, 185, 192});
  cb::matmul(matrices.device, x.device, y.device);
  CHECK(y.values() == std::vector<float>{8, 26, 44, 62, 80, 98});
  cb::matmul(x.device, cb::select(matrices.device, 0, 1), cb::select(y.device, 0, 0));
  CHECK(y.values() == std::vector<float>{78, 84, 90, 62, 80, 98});
}

TEST_CASE("rows are reduced, and c is scaled, under several batch axes") {
  dice die(3);
  const batched<float, 4> f(die, {2, 3, 5, 6}, 4);
  cb::gemm(cb::via::naive, 1, f.a.device, f.b.device, 0, f.c.device);
  cb::gemm(cb::via::naive, -1, f.a.device, f.b.device, 2, f.c.device);
  REQUIRE(f.holds_product(false));
  const mirrored<float, 3> sums(layout<3>::random(die, {2, 3, 5}), [] { return 0; });
  const auto every_a = cb::detail::broadcast("test", f.a.device, coords<4>{2, 3, 5, 4});
  cb::matmul_reduce(cb::via::naive, every_a, f.b.device, sums.device, cb::sum);
  for_each_point(f.c.host.shape(),
                 [&](const auto& at) { sums.host(at[0], at[1], at[2]) += f.c.host[at]; });
  CHECK(sums.matches());
}

TEST_CASE("batches that don't broadcast are refused") {
  const mirrored<fast_float, 4> a(dense(2, 3, 4, 5)), b(dense(2, 2, 5, 4));
  const mirrored<float, 4> c(dense(2, 1, 4, 4));
  CHECK_THROWS_WITH_AS(cb::matmul(a.device, b.device, c.device),
                       "cb::matmul: a is 2x3x4x5 but b is 2x2x5x4", cb::argument_error);
  CHECK_THROWS_WITH_AS(cb::matmul(a.device, cb::slice(b.device, 1, 0, 1), c.device),
                       "cb::matmul: a is 2x3x4x5 and b is 2x1x5x4 but c is 2x1x4x4",
                       cb::argument_error);
  CHECK(c.matches());
}
