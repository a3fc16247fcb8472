#include "every_call.cuh"

#include <cuda/std/complex>

TEST_CASE("every call, on elements of 16 bytes" * doctest::test_suite("layouts")) {
  testing::check_every_call<cuda::std::complex<double>>();
}
