#include "every_call.cuh"

namespace {

/// Its size divides no word's.
struct triple {
  std::uint32_t x = 0, y = 0, z = 0;

  triple() = default;
  __host__ __device__ triple(std::uint32_t first, std::uint32_t second, std::uint32_t third)
      : x(first), y(second), z(third) {}
  __host__ __device__ explicit triple(cb::index_t seed) : triple(seed, 2 * seed + 1, 100 - seed) {}

  __host__ __device__ friend triple operator+(const triple& a, const triple& b) {
    return {a.x + b.x, a.y + b.y, a.z + b.z};
  }
  __host__ __device__ friend triple operator*(const triple& a, const triple& b) {
    return {a.x * b.x, a.y * b.y, a.z * b.z};
  }
};

}  // namespace

TEST_CASE("every call, on elements of 12 bytes" * doctest::test_suite("layouts")) {
  testing::check_every_call<triple>();
}
