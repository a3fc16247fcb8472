#include <cb/reduce.cuh>

#include "support/testing.cuh"

#if CB_CUDA
#include <cuda_fp16.h>
#endif

using namespace testing;
TEST_SUITE_BEGIN("reducers");

namespace {

/// A user's reducer that needs both order and indices: the index of the last positive element, or
/// -1.
struct last_positive {
  __host__ __device__ static index_t lift(float x, index_t index) { return x > 0 ? index : -1; }
  __host__ __device__ static index_t combine(index_t a, index_t b) { return b >= 0 ? b : a; }
  __host__ __device__ static index_t finish(index_t state) { return state; }
  template <class T>
  index_t empty() const {
    return -1;
  }
};

/// A sum that also counts how many elements came by way of `accumulate`.
struct counted_sum {
  static constexpr bool commutes = true;
  struct state {
    int sum, accumulated;
  };
  __host__ __device__ static state lift(float x, index_t index) {
    return {int(x) * int(index % 3), 0};
  }
  __host__ __device__ static void accumulate(state& s, float x, index_t index) {
    s = {s.sum + lift(x, index).sum, s.accumulated + 1};
  }
  __host__ __device__ static state combine(state a, state b) {
    return {a.sum + b.sum, a.accumulated + b.accumulated};
  }
  __host__ __device__ static state finish(state s) { return s; }
};

}  // namespace

static_assert(counted_sum::commutes);  // or nvcc would call it unused
static_assert(cb::reducer_like<last_positive, float> && !cb::reducer_like<cb::plus, float>);

TEST_CASE("sums widen") {
  for_each_runnable(only_best, [](auto via) {
    const mirrored<std::uint8_t> bytes(dense(70000), [] { return 255; });
    static_assert(std::same_as<decltype(cb::sum(via, bytes.device)), std::uint64_t>);
    CHECK(cb::sum(via, cb::slice(bytes.device, 0, 0, 300)) == 300 * 255);
    CHECK(cb::sum(via, bytes.device) == 70000 * 255);
    CHECK(cb::dot(via, bytes.device, bytes.device) == std::uint64_t{70000} * 255 * 255);
    CHECK(cb::reduce(via, mirrored<float>{0.5F, 0.25F}.device, 0, cb::plus{}) == 0.75F);
    CHECK_THROWS_AS(cb::dot(via, bytes.device, cb::slice(bytes.device, 0, 0, 1)),
                    cb::argument_error);
  });
  CHECK(cb::sum(mirrored<bool>{true, false, true}.device) == 2);
#if CB_CUDA
  int next = 0;
  CHECK(cb::sum(mirrored<__half>(dense(8), [&] {
                  return next++ < 4 ? 30000.0F : -30000.0F;
                }).device) == 0.0F);
#endif
}

TEST_CASE("argmin and argmax give the first NaN, else the first extreme") {
  for_each_runnable(std::tuple{cb::via::atomic, cb::via::cub, cb::via::best}, [](auto via) {
    CHECK(cb::argmax(via, mirrored<float, 2>(dense(1, 4), [i = 0]() mutable {
                            return std::array{1, 4, 0, 4}[i++];
                          }).device) == cb::indexed<float>{4, 1});
    dice die(9);
    // Column-major, but indexed row-major.
    mirrored<float, 2> x({{90, 128}, {1, 90}}, [&] { return die.roll(0, 50); });
    x.host(70, 3) = x.host(41, 100) = x.host(42, 0) = 51;
    x.upload();
    CHECK(cb::argmax(via, x.device) == cb::indexed<float>{51, 41 * 128 + 100});
    x.host(80, 1) = x.host(79, 127) = not_a_number;
    x.upload();
    CHECK(cb::argmax(via, x.device).index == 79 * 128 + 127);
  });
  CHECK(cb::argmin(mirrored<float>(dense(10), [] { return infinity; }).device) ==
        cb::indexed<float>{infinity, 0});
}

TEST_CASE("statistics don't cancel, and come together from one pass") {
  for_each_runnable(only_best, [](auto via) {
    dice die(10);
    constexpr index_t n = 30011;
    const mirrored<float> x(dense(n), [&] { return 1e6F + 4 * die.real(); });
    double mean = 0, squares = 0;
    for (index_t i = 0; i < n; ++i) mean += x.host(i) / double{n};
    for (index_t i = 0; i < n; ++i) squares += (x.host(i) - mean) * (x.host(i) - mean);
    const auto [least, average, spread] =
        cb::reduce(via, x.device, cb::together(cb::min, cb::mean, cb::variance));
    CHECK(least == *std::min_element(x.host.data(), x.host.data() + n));
    CHECK(average == doctest::Approx(mean).epsilon(1e-6));
    CHECK(spread == doctest::Approx(squares / n).epsilon(1e-5));
  });
  const mirrored<int> small{1, 2, 3, 6};
  CHECK(cb::sample_variance(small.device) == doctest::Approx(14.0 / 3).epsilon(1e-14));
  CHECK_THROWS_AS(cb::sample_variance(cb::slice(small.device, 0, 0, 0)), cb::argument_error);
}

TEST_CASE("a user's reducer gets indices and order") {
  for_each_runnable(only_best, [](auto via) {
    const auto x = 20000.5F - cb::iota(50000);
    CHECK(cb::reduce(via, x, last_positive{}) == 20000);
    CHECK(cb::reduce(via, cb::slice(x, 0, 0, 0), last_positive{}) == -1);
  });
}

TEST_CASE("most elements go through a reducer's accumulate") {
  for_each_runnable(only_best, [](auto via) {
    const mirrored<float, 2> x(dense(600, 600), [] { return 1; });
    const auto whole = cb::reduce(via, x.device, counted_sum{});
    CHECK((whole.sum == 360000 && whole.accumulated > 180000));
    mirrored<counted_sum::state> lines(dense(600));
    for (const int axis : {0, 1}) {
      cb::reduce_axis(via, x.device, axis, lines.device, counted_sum{});
      CHECK(std::ranges::all_of(lines.values(),
                                [](auto s) { return s.sum == 600 && s.accumulated > 300; }));
    }
  });
}

TEST_CASE("logsumexp neither overflows nor trips on infinities") {
  for_each_runnable(only_best, [](auto via) {
    mirrored<float> x(dense(5000), [i = 0]() mutable { return i++ < 4000 ? -infinity : 1000; });
    const auto of = [&](index_t first, index_t last) {
      return cb::logsumexp(via, cb::slice(x.device, 0, first, last));
    };
    CHECK(of(0, 5000) == doctest::Approx(1000 + std::log(1000.0)).epsilon(1e-7));
    CHECK(of(0, 4000) == -infinity);
    CHECK(of(0, 0) == -infinity);
    x.host(7) = x.host(4500) = infinity;
    x.host(4999) = not_a_number;
    x.host(4001) = 999;
    x.upload();
    CHECK(of(4000, 4002) == doctest::Approx(1000 + std::log1p(std::exp(-1.0))).epsilon(1e-7));
    CHECK(of(0, 4999) == infinity);
    CHECK(std::isnan(of(0, 5000)));
  });
}

TEST_CASE("any and all ask whether elements are other than zero") {
  for_each_runnable(only_best, [](auto via) {
    const mirrored<float> x(dense(3000), [i = 0]() mutable { return i++ < 2999 ? 0.5F : 0; });
    const auto part = [&](index_t first, index_t last) {
      return cb::slice(x.device, 0, first, last);
    };
    CHECK((cb::any(via, x.device) && !cb::any(via, part(2999, 3000)) && !cb::any(via, part(0, 0))));
    CHECK((!cb::all(via, x.device) && cb::all(via, part(0, 2999)) && cb::all(via, part(0, 0))));
  });
}

TEST_CASE("device lambdas serve wherever a result type is needed") {
  const auto twice = [] __device__(index_t x) -> double { return 2.0 * double(x); };
  const auto less = [] __device__(double a, double b) -> double { return a - b; };
  const auto add = [] __device__(double a, double b) -> double { return a + b; };
  const auto x = cb::map(cb::pipe(twice, cb::bind_back(less, 1.0), cb::bind_front(less, 0.0)),
                         cb::iota(4));  // 1, -1, -3, -5
  for_each_runnable(
      std::tuple{cb::via::atomic, cb::via::thrust, cb::via::best},
      [x, op = cb::commutative(add)](auto via) { CHECK(cb::reduce(via, x, 0.5, op) == -7.5); });
}

TEST_CASE("large elements with no default constructor reduce exactly") {
  for_each_runnable(std::tuple{cb::via::shared_tree, cb::via::best}, [](auto via) {
    index_t next = 0;
    const mirrored<record<96>> x(dense(700), [&] { return next++; });
    CHECK(cb::reduce(via, x.device, record<96>(5), cb::plus{}) == record<96>(5 + 700 * 699 / 2));
  });
}

TEST_CASE("reduce_into overwrites, takes a zip, and checks its output") {
  const mirrored<float> x{3, 9, 1};
  mirrored<double> value(dense(1));
  mirrored<int> index(dense(1));
  cb::reduce_into(x.device, cb::zip(value.device, index.device), cb::argmax);
  CHECK(value.values() == std::vector{9.0});
  CHECK(index.values() == std::vector{1});
  cb::reduce_into(cb::slice(x.device, 0, 0, 0), value.device, cb::fold(4, cb::maximum{}));
  CHECK(value.values() == std::vector{4.0});
  const mirrored<double> two(dense(2));
  CHECK_THROWS_AS(cb::reduce_into(x.device, two.device, cb::fold(4, cb::maximum{})),
                  cb::argument_error);
  CHECK_THROWS_AS(cb::reduce_into(x.device, cb::view(reinterpret_cast<double*>(x.device.data()), 1),
                                  cb::fold(4, cb::maximum{})),
                  cb::argument_error);
}
