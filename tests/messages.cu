// What cb puts into words: printed operands, and the numbers in errors.
#include <cb/histogram.cuh>

#include <iomanip>

#include "support/testing.cuh"

using namespace testing;
TEST_SUITE_BEGIN("messages");

namespace {

std::string printed(const auto&... parts) {
  std::ostringstream text;
  (text << ... << parts);
  return text.str();
}

}  // namespace

TEST_CASE("operands print as in NumPy") {
  const mirrored<float> x{1, 2.5F, -3, 4, 5, 60};
  CHECK(printed(x.device) == "[  1 2.5  -3   4   5  60]");
  CHECK(printed(cb::transposed(cb::view(x.device, 2, 3))) == "[[  1   4]\n [2.5   5]\n [ -3  60]]");
  CHECK(printed(std::fixed, std::setprecision(1), cb::view(x.device, 2) * 2) == "[2.0 5.0]");
  CHECK(printed(std::boolalpha, cb::view(x.device, 2) > 2) == "[false  true]");
  CHECK(printed(mirrored<std::uint8_t>{65, 0}.device) == "[65  0]");
  CHECK(printed(cb::reshaped(cb::iota(4), 2, 1, 2)) == "[[[0 1]]\n\n [[2 3]]]");
  CHECK(printed(cb::view(x.device, 2, 0)) == "[]");
}

TEST_CASE("long rows wrap, and large operands are shortened") {
  CHECK(printed(cb::iota(26)).ends_with("22 23\n 24 25]"));
  CHECK(printed(cb::iota(1001)) == "[   0    1    2 ...  998  999 1000]");
  CHECK(
      printed(cb::reshaped(cb::iota(2000), 1000, 2)) ==
      "[[   0    1]\n [   2    3]\n [   4    5]\n ...\n [1994 1995]\n [1996 1997]\n [1998 1999]]");
  CHECK(printed(cb::iota(index_t{1} << 50)).ends_with(" 1125899906842623]"));
}

TEST_CASE("numbers in messages keep their digits") {
  const mirrored<float> x{1};
  const mirrored<int> counts{0};
  CHECK_THROWS_WITH(cb::histogram(x.device, counts.device, 2e-7, 1e-7), doctest::Contains("2e-07"));
}
