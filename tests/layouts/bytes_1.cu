#include "every_call.cuh"

TEST_CASE("every call, on elements of 1 byte" * doctest::test_suite("layouts")) {
  testing::check_every_call<std::int8_t, int>();
}
