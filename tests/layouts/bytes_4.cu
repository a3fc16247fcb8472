#include "every_call.cuh"

TEST_CASE("every call, on elements of 4 bytes" * doctest::test_suite("layouts")) {
  testing::check_every_call<float>();
}
