// The functions of reals, and the operators on integers, at the edges of their domains.
#include <cb/transform.cuh>

#include <climits>

#include "support/testing.cuh"

using namespace testing;
TEST_SUITE_BEGIN("functors");

namespace {

/// Worked out on the device.
template <class T, class Expression>
std::vector<T> results_of(const Expression& x) {
  mirrored<T> out(layout<1>{x.shape()});
  cb::copy(cb::via::grid_stride, x, out.device);
  return out.values();
}

template <class F>
void check_against(F f, double (*right)(double), std::initializer_list<float> inputs) {
  const mirrored<float> x(inputs);
  const auto singles = results_of<double>(cb::map(f, x.device));
  const auto doubles = results_of<double>(cb::map(f, x.device * 1.0));
  for (std::size_t i = 0; const float input : inputs) {
    INFO("of ", input);
    const double expected = right(input);
    CHECK(std::abs(singles[i] - expected) <= 4e-7 * std::abs(expected));
    CHECK(std::abs(doubles[i++] - expected) <= 1e-15 * std::abs(expected));
  }
}

}  // namespace

TEST_CASE("the functions of reals are C++'s") {
  check_against(cb::sin{}, std::sin, {0, 1e-20F, -2, 1000});
  check_against(cb::cos{}, std::cos, {0, -2, 1000});
  check_against(cb::erf{}, std::erf, {0, 1e-20F, -0.5F, 30});
  check_against(cb::log1p{}, std::log1p, {0, 1e-20F, -0.5F, 1e30F});
  check_against(cb::expm1{}, std::expm1, {0, 1e-20F, -200, 20});
  check_against(cb::floor{}, std::floor, {0, -0.5F, 2.5F, 1e30F});
  check_against(cb::ceil{}, std::ceil, {0, -1.5F, 2.5F, -1e30F});
  check_against(cb::round{}, std::round, {0.49999997F, -0.5F, 2.5F, 8388609});
  check_against(cb::rsqrt{}, [](double x) { return 1 / std::sqrt(x); }, {1e-40F, 2, 3e38F});

  const mirrored<float> edges{0, -0.0F, infinity, -1};
  const auto roots = results_of<float>(cb::map(cb::rsqrt{}, edges.device));
  CHECK((roots[0] == infinity && roots[1] == -infinity && roots[2] == 0 && std::isnan(roots[3])));
  CHECK(cb::floor{}(INT64_MAX - 1) == INT64_MAX - 1);
  CHECK(cb::sin{}(1) == doctest::Approx(0.8414709848));
}

TEST_CASE("clamp keeps NaN, and meets signs by value") {
  const mirrored<float> x{-infinity, 1.5F, 7, not_a_number};
  const auto within = results_of<float>(cb::map(cb::clamp{}, x.device, 1, 2));
  CHECK((within[0] == 1 && within[1] == 1.5F && within[2] == 2 && std::isnan(within[3])));
  CHECK(cb::clamp{}(-5, 0U, 9U) == 0);
  CHECK(cb::clamp{}(5, 9, 2) == 2);
}

TEST_CASE("the remainder never traps") {
  const mirrored<int> a{7, -7, 7, INT_MIN, 5}, b{3, 3, -3, -1, 0};
  CHECK(results_of<int>(a.device % b.device) == std::vector{1, -1, 1, 0, 0});
  CHECK(results_of<int>(a.device % 4U) == std::vector{3, -3, 3, 0, 1});
  CHECK(results_of<index_t>(UINT64_MAX % b.device) == std::vector<index_t>{0, 0, 0, 0, 0});
  CHECK(results_of<int>(a.device % UINT64_MAX) == std::vector{7, -7, 7, INT_MIN, 5});
  CHECK(cb::detail::modulus{}(5U, UINT_MAX) == 5);
}

TEST_CASE("bits meet by value, and masks stay masks") {
  const mirrored<int> x{12, -4};
  CHECK(results_of<index_t>(x.device & 10U) == std::vector<index_t>{8, 8});
  CHECK(results_of<index_t>(x.device | 1U) == std::vector<index_t>{13, -3});
  CHECK(results_of<double>(std::uint64_t{5} ^ x.device) == std::vector<double>{9, -7});
  const auto both = (x.device > 0) & (x.device < 20);
  static_assert(std::same_as<cb::element_t<decltype(both)>, bool>);
  CHECK(results_of<int>(both) == std::vector{1, 0});
}

TEST_CASE("a shift takes any count") {
  const mirrored<index_t> counts{0, 2, 31, 32, -1, index_t{1} << 32};
  CHECK(results_of<int>(-5 << counts.device) == std::vector{-5, -20, INT_MIN, 0, 0, 0});
  CHECK(results_of<int>(-5 >> counts.device) == std::vector{-5, -2, -1, -1, -1, -1});
  CHECK(results_of<index_t>(UINT_MAX >> counts.device) ==
        std::vector<index_t>{UINT_MAX, UINT_MAX / 4, 1, 0, 0, 0});
  CHECK(results_of<index_t>(std::uint8_t{255} << counts.device)[1] == 1020);
  CHECK(results_of<index_t>(counts.device << 30)[3] == index_t{1} << 35);
}
