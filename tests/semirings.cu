#include <cb/matmul.cuh>

#include <cuda/std/complex>

#include "support/products.cuh"

using namespace testing;
TEST_SUITE_BEGIN("semirings");

namespace {

struct dual {
  float value, slope;
  __host__ __device__ friend dual operator+(dual a, dual b) {
    return {a.value + b.value, a.slope + b.slope};
  }
  __host__ __device__ friend dual operator*(dual a, dual b) {
    return {a.value * b.value, a.value * b.slope + a.slope * b.value};
  }
};

struct modulo_prime {
  static constexpr std::uint64_t prime = 1000000007;
  __host__ __device__ static std::uint32_t add(std::uint32_t a, std::uint32_t b) {
    return static_cast<std::uint32_t>((a + b) % prime);
  }
  __host__ __device__ static std::uint32_t multiply(std::uint32_t a, std::uint32_t b) {
    return static_cast<std::uint32_t>(std::uint64_t{a} * b % prime);
  }
  template <class T>
  __host__ __device__ T zero() const {
    return 0;
  }
};

struct log_add {
  __host__ __device__ double operator()(double a, double b) const {
    const double high = a < b ? b : a, low = a < b ? a : b;
    return low == -HUGE_VAL ? high : high + log1p(exp(low - high));
  }
};

/// A distance, and the k that it goes through. It has no default constructor, and `route(0, 0)`
/// isn't the zero.
struct route {
  int length, via;
  __host__ __device__ route(int distance, int k) : length(distance), via(k) {}
};

struct shorter {
  __host__ __device__ route operator()(route a, route b) const {
    return b.length < a.length ? b : a;
  }
};
struct joined {
  __host__ __device__ route operator()(route a, route b) const {
    return {a.length + b.length, a.via};
  }
};

constexpr std::tuple tiled_and_best{cb::via::tiled, cb::via::thread_tiled, cb::via::best};
constexpr coords<4> ragged{1, 37, 133, 21}, deep{1, 9, 31, 700};

/// Against the semiring's own definition, one k at a time.
template <class T, class Out = T, class Strategies, class Semiring, class Next>
void check(const Strategies& strategies, const Semiring& semiring, Next next) {
  for_each_runnable(strategies, [&](auto via) {
    for (const coords<4>& size : {ragged, deep}) {
      dice die(17);
      const operands<T, Out> f(die, size, [&] { return next(die); });
      cb::matmul(via, f.a.device, f.b.device, f.c.device, semiring);
      const auto step = [&](const Out& sum, const T& x, const T& y) {
        return semiring.add(sum, semiring.multiply(x, y));
      };
      REQUIRE(f.holds(semiring.template zero<Out>(), step, cb::detail::no_epilogue{}));
    }
  });
}

}  // namespace

static_assert(cb::semiring_like<modulo_prime, std::uint32_t> && !cb::semiring_like<cb::plus, int>);

TEST_CASE("integer infinity absorbs negative weights, and comes back exactly") {
  CHECK(cb::min_plus{}.multiply(INT32_MAX, -5) == INT32_MAX);
  CHECK(cb::max_plus{}.multiply(5, INT32_MIN) == INT32_MIN);
  const auto weight = [](dice& die) { return die.roll(-(INT32_MAX / 8 - 1), INT32_MAX / 8 - 1); };
  check<int>(tiled_and_best, cb::min_plus{},
             [&](dice& die) { return die.one_in(6) ? weight(die) : INT32_MAX; });
  check<std::int64_t>(only_best, cb::max_plus{},
                      [&](dice& die) { return die.one_in(6) ? weight(die) : INT64_MIN; });
  check<std::int8_t>(std::tuple{cb::via::tiled}, cb::min_plus{},
                     [](dice& die) { return die.one_in(6) ? die.roll(-14, 14) : 127; });
}

TEST_CASE("paths in floats and bools") {
  check<float>(std::tuple{cb::via::tiled}, cb::min_plus{},
               [](dice& die) { return die.one_in(6) ? die.real() : infinity; });
  check<double>(only_best, cb::max_min{}, [](dice& die) { return -1 - die.real(); });
  check<bool>(only_best, cb::or_and{}, [](dice& die) { return die.one_in(9); });
}

#if CB_CUDA
TEST_CASE("paths in floats, with enough of them for the largest tiles") {
  dice die(5);
  const operands<float> f(die, {cb::device_info().multiprocessors, 250, 123, 29},
                          [&] { return die.one_in(3) ? die.real() : infinity; });
  const auto seen =
      cb::explain([&] { cb::matmul(f.a.device, f.b.device, f.c.device, cb::min_plus{}); });
  CHECK(ran(seen, "matmul_register_tiled", "256x128"));
  CHECK(f.holds(
      infinity, [](float sum, float x, float y) { return std::min(sum, x + y); },
      cb::detail::no_epilogue{}));
}
#endif

TEST_CASE("a user's own numbers") {
  const auto small = [](dice& die) { return float(die.roll(1, 4)); };
  check<cuda::std::complex<double>>(only_best, cb::plus_times{}, [&](dice& die) {
    return cuda::std::complex<double>{small(die), small(die)};
  });
  check<dual>(only_best, cb::plus_times{}, [&](dice& die) { return dual{small(die), small(die)}; });
  check<std::uint32_t, std::uint32_t>(std::tuple{cb::via::tiled}, modulo_prime{}, [](dice& die) {
    return die.roll(0, modulo_prime::prime - 1);
  });
  check<std::uint64_t, std::uint32_t>(
      only_best, modulo_prime{}, [](dice& die) { return die.roll(0, modulo_prime::prime - 1); });
}

TEST_CASE("a struct carries the first best k along with the distance") {
  check<route>(
      tiled_and_best, cb::semiring(shorter{}, joined{}, route(INT32_MAX, -1)),
      [next = 0](dice& die) mutable { return route(static_cast<int>(die.roll(1, 9)), next++); });
}

TEST_CASE("numbers keep the order of k, if their addition isn't known to commute") {
  const auto latest = cb::semiring(last_nonzero{}, cb::multiplies{}, 0);
  const auto step = [&](int sum, int x, int y) { return latest.add(sum, x * y); };
  for_each_runnable(only_best, [&](auto via) {
    dice die(19);
    for (const coords<4>& size : {coords<4>{1, 3, 1, 5000}, {1, 3, 4, 2500}, {1, 9, 12, 4000}}) {
      const operands<int> f(die, size, [&] { return die.one_in(9) ? die.roll(1, 999) : 0; });
      if (size[2] == 1) {
        cb::matmul(via, cb::select(f.a.device, 0, 0),
                   cb::select(cb::select(f.b.device, 0, 0), 1, 0),
                   cb::select(cb::select(f.c.device, 0, 0), 1, 0), latest);
      } else {
        cb::matmul(via, f.a.device, f.b.device, f.c.device, latest);
      }
      CHECK(f.holds(0, step, cb::detail::no_epilogue{}));
    }
  });
}

TEST_CASE("log-sum-exp is the logarithm of the ordinary product") {
  const auto semiring = cb::semiring(
      log_add{}, [] __device__(double a, double b) -> double { return a + b; }, -HUGE_VAL);
  for_each_runnable(only_best, [&](auto via) {
    dice die(18);
    operands<double> f(die, ragged, [&] { return -die.real(); });
    cb::matmul(via, f.a.device, f.b.device, f.c.device, semiring);
    f.c.download();
    double worst = 0;
    for_each_point(f.c.host.shape(), [&](const auto& at) {
      double sum = 0;
      for (index_t l = 0; l < ragged[3]; ++l)
        sum += std::exp(f.a.host(0, at[1], l) + f.b.host(0, l, at[2]));
      worst = cb::maximum{}(worst, std::abs(f.c.host[at] - std::log(sum)));
    });
    CHECK(worst < 1e-13);
  });
}
