#include "every_call.cuh"

TEST_CASE("every call, on elements of 8 bytes" * doctest::test_suite("layouts")) {
  testing::check_every_call<double>();
}
