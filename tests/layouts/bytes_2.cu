#include "every_call.cuh"

#if __has_include(<cuda_bf16.h>)
#include <cuda_bf16.h>
#endif

TEST_CASE("every call, on elements of 2 bytes" * doctest::test_suite("layouts")) {
#if __has_include(<cuda_bf16.h>)
  testing::check_every_call<__nv_bfloat16, float>();
#else
  testing::check_every_call<std::int16_t, int>();
#endif
}
