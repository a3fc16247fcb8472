#include <cb/kernel.cuh>
#include <cb/transform.cuh>

#include "support/testing.cuh"

using namespace testing;
TEST_SUITE_BEGIN("transform");

namespace {

struct weigh {
  __host__ __device__ int operator()(int a, int b) const { return 3 * a - b; }
};

struct count_visit {
  cb::tensor_view<int, 3> visits;
  __device__ void operator()(index_t i, index_t j, index_t k) const { ++visits(i, j, k); }
  __device__ void operator()(index_t j, index_t k) const { ++visits(0, j, k); }
  __device__ void operator()(index_t k) const { ++visits(0, 0, k); }
};

struct with_square {
  __host__ __device__ cuda::std::tuple<int, char, int> operator()(int x) const {
    return {x, 'x', x * x};
  }
};

struct backwards_tag : cb::kind::kernel {
  static constexpr auto name = "backwards";
};

template <class In, class Out>
__global__ void copy_backwards(In in, Out out) {
  for (const index_t i : cb::grid_stride(out.size()))
    out(out.size() - 1 - i) = in(out.size() - 1 - i);
}

}  // namespace

template <>
struct cb::rung<cb::algorithm::transform, backwards_tag> {
  template <class In, class Out>
  static void run(const cb::context& ctx, const In& in, const Out& out) {
    cb::launch(ctx, {2, 32}, copy_backwards<In, Out>, in, out);
  }
};

TEST_CASE_TEMPLATE("add is right at every size and alignment", T, std::uint8_t, float) {
  for_each_runnable(cb::transform_strategies, [](auto via) {
    dice die(3);
    for (const index_t n : {0, 1, 31, 257, 2048, 2049, 8192, 20011}) {
      for (const index_t shift : {0, 1 + static_cast<int>(n % 15)}) {
        CAPTURE(n);
        const auto any = [&] { return die.roll(0, 200); };
        const mirrored<T> a({{n}, {1}, shift}, any), b({{n}, {1}, shift / 2}, any),
            c(layout<1>{{n}, {1}, shift / 3});
        cb::add(via, a.device, b.device, c.device);
        for (index_t i = 0; i < n; ++i) c.host(i) = static_cast<T>(a.host(i) + b.host(i));
        REQUIRE(c.matches());
      }
    }
  });
}

TEST_CASE("transform takes any layouts and types, and broadcasts") {
  for_each_runnable(cb::transform_strategies, [](auto via) {
    for (int seed = 0; seed < 40; ++seed) {
      CAPTURE(seed);
      dice die(seed);
      const coords<3> shape{die.roll(1, 3), die.pick({1, 2, 7, 32, 70}),
                            die.pick({1, 3, 16, 33, 64, 130})};
      const coords<2> smaller{die.one_in(4) ? 1 : shape[1], die.one_in(4) ? 1 : shape[2]};
      const auto any = [&] { return die.roll(-99, 99); };
      const mirrored<std::int16_t, 3> a(layout<3>::random(die, shape), any);
      const mirrored<int, 2> b(layout<2>::random(die, smaller), any);
      const mirrored<float, 3> c(layout<3>::random(die, shape));
      cb::transform(via, a.device, b.device, c.device, weigh{});
      for_each_point(shape, [&](const auto& at) {
        c.host[at] = float(weigh{}(a.host[at], b.host(at[1] % smaller[0], at[2] % smaller[1])));
      });
      REQUIRE(c.matches());
    }
  });
}

TEST_CASE("a matrix plus a transposed one is right on whole tiles too") {
  for_each_runnable(only_best, [](auto via) {
    for (const index_t side : {128, 150}) {
      dice die(side);
      const auto any = [&] { return die.roll(0, 999); };
      const mirrored<float, 2> a(dense(side, 192), any), b(dense(192, side), any),
          c(dense(side, 192));
      const auto seen =
          cb::explain([&] { cb::add(via, a.device, cb::transposed(b.device), c.device); });
      if (picks_kernels(via)) CHECK(ran(seen, "copy_boxes"));
      for_each_point(c.host.shape(),
                     [&](const auto& at) { c.host[at] = a.host[at] + b.host(at[1], at[0]); });
      REQUIRE(c.matches());
    }
  });
}

TEST_CASE("fill takes a type with no default constructor") {
  for_each_runnable(cb::transform_strategies, [](auto via) {
    const mirrored<record<3>> out(dense(3000));
    cb::fill(via, out.device, record<3>(7));
    for (index_t i = 0; i < 3000; ++i) out.host(i) = record<3>(7);
    CHECK(out.matches());
  });
}

TEST_CASE("for_each_index visits each point once") {
  const auto visits_all = [](const coords<3>& shape, auto call) {
    const mirrored<int, 3> visits({shape}, [] { return 0; });
    call(count_visit{visits.device});
    for_each_point(shape, [&](const auto& at) { visits.host[at] = 1; });
    return visits.matches();
  };
  for_each_runnable(cb::transform_strategies, [&](auto via) {
    CHECK(visits_all({5, 19, 45}, [&](auto f) { cb::for_each_index(via, f, 5, 19, 45); }));
    CHECK(visits_all({5, 0, 45}, [&](auto f) { cb::for_each_index(via, f, 5, 0, 45); }));
  });
  for_each_runnable(std::tuple{cb::via::naive, cb::via::best}, [&](auto via) {
    CHECK(visits_all({1, 1, 5000}, [&](auto f) { cb::for_each_index(via, f, 5000); }));
    CHECK(visits_all({1, 70, 33}, [&](auto f) { cb::for_each_index(via, f, 70, 33); }));
  });
  // More blocks than CUDA allows along y, and along z.
  CHECK(visits_all({1, 70000, 1},
                   [](auto f) { cb::for_each_index(cb::via::naive.threads(1), f, 70000, 1); }));
  CHECK(visits_all({70000, 1, 1},
                   [](auto f) { cb::for_each_index(cb::via::naive.threads(1), f, 70000, 1, 1); }));
}

TEST_CASE("zip takes a tuple apart, and lambdas need no return type") {
  mirrored<int> x{1, 2, 3};
  mirrored<double> same(dense(3)), squares(dense(3));
  cb::transform(x.device, cb::zip(same.device, cb::discard, squares.device), with_square{});
  CHECK(same.values() == std::vector{1.0, 2.0, 3.0});
  CHECK(squares.values() == std::vector{1.0, 4.0, 9.0});
  const double half = 0.5;
  cb::transform(cb::via::grid_stride.threads(48), x.device, 10, same.device,
                [half] __device__(int a, int b) { return half * a + b; });
  CHECK(same.values() == std::vector{10.5, 11.0, 11.5});
}

TEST_CASE("an output may be an input, but may not otherwise overlap one") {
  int next = 0;
  mirrored<float, 2> a(dense(2, 2), [&] { return next++; });
  const auto line = cb::view(a.device, 4);
  CHECK_THROWS_WITH_AS(cb::add(a.device, cb::transposed(a.device), a.device),
                       "cb::add: the output, of shape 2x2, overlaps an input", cb::argument_error);
  CHECK_THROWS_AS(
      cb::add(cb::slice(line, 0, 0, 3), cb::slice(line, 0, 0, 3), cb::slice(line, 0, 1, 4)),
      cb::argument_error);
  CHECK_THROWS_AS(cb::add(a.device, cb::slice(a.device, 0, 0, 1), a.device), cb::argument_error);
  CHECK_THROWS_AS(cb::add(line, line, cb::strided(line, {4}, {0})), cb::argument_error);
  CHECK_THROWS_AS(cb::add(line, line, cb::slice(line, 0, 0, 3)), cb::argument_error);
  CHECK(a.matches());
  cb::add(a.device, a.device, a.device);
  cb::add(cb::select(a.device, 1, 0), cb::select(a.device, 1, 1), cb::select(a.device, 1, 1));
  CHECK(a.values() == std::vector<float>{0, 2, 4, 10});
}

TEST_CASE("offsets past 2^31 survive kernels that count in 32 bits") {
  const auto far_apart =
      cb::detail::leaf<cb::detail::counter, 2>({}, {5, 3}, {index_t{3} << 30, 1});
  const mirrored<index_t, 2> out(dense(5, 3));
  cb::copy(cb::via::vectorized, far_apart, out.device);
  for_each_point(far_apart.shape(),
                 [&](const auto& at) { out.host[at] = at[0] * (index_t{3} << 30) + at[1]; });
  CHECK(out.matches());
}

TEST_CASE("a user's own strategy plugs in") {
  mirrored<int> x{1, 2, 3};
  cb::add(cb::strategy<backwards_tag>{}, x.device, 10, x.device);
  CHECK(x.values() == std::vector{11, 12, 13});
  CHECK_THROWS_AS(static_cast<void>(cb::via::naive.threads(1025)), cb::argument_error);
  if (!cb::on_gpu)
    CHECK_THROWS_AS(cb::add(cb::via::cub, x.device, 10, x.device), cb::unsupported_error);
}
