// Built with -ffast-math, under which a host compiler takes every float to be finite.
#include <cb/compare.cuh>
#include <cb/histogram.cuh>
#include <cb/reduce.cuh>

#include <thrust/device_vector.h>

#include <cstdio>
#include <sstream>

namespace {

struct point {
  float x, y;
  __host__ __device__ bool operator==(const point& other) const {
    return x == other.x && y == other.y;
  }
};

template <class T>
bool idler_fails(T right) {
  thrust::device_vector<T> out(100);
  const thrust::device_vector<T> expected(100, right);
  cb::race race({.name = "nothing"}, {.seconds = 0.001});
  race.expect(out, expected, 1e-3);
  race.add("idler", [](cb::stream_view) {});
  const cb::report all{.races = {race.run()}};
  std::stringstream text;
  cb::write_json(text, all);
  return !cb::read_json(text).races[0].passed() && text.str().find(": nan") == std::string::npos &&
         text.str().find(": -nan") == std::string::npos;
}

bool finds_nan_at(int place) {
  thrust::device_vector<std::uint32_t> bits(1000, 0x3f800000);
  bits[place] = 0x7fc00000;
  const auto x = cb::view(reinterpret_cast<const float*>(bits.data().get()), 1000);
  thrust::device_vector<int> counts(1);
  cb::histogram(x, counts, 0, 2);
  const float largest = cb::max(x);
  std::uint32_t of_largest = 0;
  std::memcpy(&of_largest, &largest, sizeof(largest));
  return (of_largest & 0x7fffffff) > 0x7f800000 && cb::argmin(x).index == place && counts[0] == 999;
}

}  // namespace

int main() {
  try {
    cb::device_info();
  } catch (const cb::cuda_error& failure) {
    std::puts(failure.what());
    return 77;
  }
  const bool checks = idler_fails(1.0F) && idler_fails(point{1, 2});
  const bool reduces = finds_nan_at(0) && finds_nan_at(501) && finds_nan_at(999);
  std::printf("the race checks: %s; reductions see NaN: %s\n", checks ? "yes" : "NO",
              reduces ? "yes" : "NO");
  return checks && reduces ? 0 : 1;
}
