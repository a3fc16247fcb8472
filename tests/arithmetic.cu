// Numbers of different types meet by value.
#include <cb/matmul.cuh>
#include <cb/reduce.cuh>
#include <cb/transform.cuh>

#include <thrust/complex.h>
#include <cuda/std/complex>

#include <sstream>

#include "support/testing.cuh"

using namespace testing;
TEST_SUITE_BEGIN("arithmetic");

namespace {

constexpr std::uint64_t past_signed = (std::uint64_t{1} << 63) + 6;

template <class Signed, class Unsigned>
void check_meeting() {
  const Signed a = -6;
  const Unsigned b = 2;
  const auto is = [](auto result, double right) { return static_cast<double>(result) == right; };
  CHECK((is(cb::plus{}(a, b), -4) && is(cb::minus{}(a, b), -8) && is(cb::minus{}(b, a), 8)));
  CHECK((is(cb::multiplies{}(b, a), -12) && is(cb::divides{}(a, b), -3)));
  CHECK((is(cb::minimum{}(a, b), -6) && is(cb::maximum{}(a, b), 2)));
  CHECK((is(cb::plus_times{}.multiply(a, b), -12) && is(cb::min_plus{}.multiply(a, b), -4) &&
         is(cb::max_min{}.multiply(b, a), -6)));
}

template <class T>
std::string printed(const T& value) {
  std::ostringstream text;
  text << value;
  return text.str();
}

/// The one element of (1 x k)(k x 1), where each operand repeats one value.
template <class Out, class A, class B, class... Semiring>
Out inner(auto via, A a, B b, index_t k, Semiring... semiring) {
  const mirrored<A> left{a};
  const mirrored<B> right{b};
  mirrored<Out, 2> c(dense(1, 1));
  cb::matmul(via, cb::strided(left.device, {1, k}, {0, 0}),
             cb::strided(right.device, {k, 1}, {0, 0}), c.device, semiring...);
  return c.values()[0];
}

}  // namespace

TEST_CASE_TEMPLATE("functors take signed and unsigned integers by value", Signed, std::int8_t, int,
                   std::int64_t) {
  check_meeting<Signed, std::uint8_t>();
  check_meeting<Signed, unsigned>();
  check_meeting<Signed, std::uint64_t>();
}

TEST_CASE("a uint64_t keeps its range beside a signed number") {
  const mirrored<std::uint64_t> x{past_signed, 2};
  mirrored<double> out(dense(2));
  cb::copy((x.device - 6) / 2, out.device);
  CHECK(out.values() == std::vector{0x1p62, -2.0});
  CHECK(printed(cb::sum(x.device * -1)) == "-9223372036854775816");
  CHECK(printed(cb::reduce(x.device, -1, cb::maximum{})) == printed(past_signed));
  CHECK(printed(cb::absolute{}(cb::minus{}(std::uint64_t{2}, 9))) == "7");
  CHECK(printed(cb::minus{}(std::uint64_t{2}, 2)) == "0");
}

TEST_CASE("reductions take signed and unsigned integers by value") {
  const mirrored<std::int8_t> negative{-1, -2};
  const mirrored<std::uint8_t> small{2, 3};
  const mirrored<std::uint64_t> wide{2, 3};
  for_each_runnable(std::tuple{cb::via::system_atomic, cb::via::best}, [&](auto via) {
    CHECK(printed(cb::dot(via, negative.device, small.device)) == "-8");
    CHECK(printed(cb::reduce(via, wide.device, -10, cb::plus{})) == "-5");
  });
  CHECK(printed(cb::dot(wide.device, negative.device)) == "-8");
  CHECK(printed(cb::reduce(small.device, -10, cb::minimum{})) == "-10");
  CHECK(printed(cb::reduce(negative.device, std::uint64_t{1}, cb::plus{})) == "-2");
}

TEST_CASE_TEMPLATE("the variance of complex numbers is real", Complex, cuda::std::complex<float>,
                   thrust::complex<double>) {
  const mirrored<Complex> z{Complex(1, 3), Complex(1, -3)};
  CHECK(cb::variance(z.device) == 9);
}

TEST_CASE("statistics of 64-bit integers lose nothing to their size") {
  for_each_runnable(only_best, [](auto via) {
    const auto x = 1700000000000000000 + 100 * cb::iota(10);
    CHECK(cb::variance(via, x) == doctest::Approx(82500).epsilon(1e-14));
  });
  CHECK(cb::sample_variance(mirrored<std::uint64_t>{UINT64_MAX, UINT64_MAX - 2}.device) == 2);
  CHECK(cb::mean(mirrored<std::int64_t>{INT64_MAX, 1 - INT64_MAX}.device) == 0.5);
}

TEST_CASE("the variance of a lone NaN or infinity is NaN") {
  CHECK(std::isnan(cb::variance(mirrored<float>{not_a_number}.device)));
  CHECK(std::isnan(cb::variance(mirrored<float>{infinity}.device)));
  CHECK(cb::variance(mirrored<float>{3e38F}.device) == 0);
}

TEST_CASE("integer products accumulate as wide as their output") {
  constexpr std::int16_t big = 30000;
  for_each_runnable(std::tuple{cb::via::tiled, cb::via::best}, [&](auto via) {
    CHECK(inner<std::int64_t>(via, big, big, 3) == 2700000000);
    CHECK(inner<std::int64_t>(via, big, big, 300) == 270000000000);
  });
  const auto tiled = cb::via::tiled;
  CHECK(inner<double>(tiled, big, big, 3) == 2.7e9);
  CHECK(inner<std::int64_t>(tiled, -2000000000, 2000000000, 2) == -8000000000000000000);
  CHECK(inner<double>(tiled, -1, 3U, 2) == -6);
  CHECK(inner<std::int64_t>(tiled, 100000, 100000, 3,
                            cb::semiring(cb::plus{}, cb::multiplies{}, 0)) == 30000000000);

  const mirrored<std::int16_t> x{big, big, big};
  mirrored<std::int64_t> y(dense(1));
  cb::matmul(cb::view(x.device, 1, 3), x.device, y.device);
  CHECK(y.values()[0] == 2700000000);
}
